# The paper's Fig 4 and S6 at transcript level: bottomly.yaml's 20 splits, on salmon's estimates from
# the Oshlack lab. They have no bootstraps, so sleuth cannot run. Transcripts are numbered; the
# source's ref/mm9_tx_lookup.txt.gz names them.
results: results/bottomly_transcripts

datasets:
  bottomly_transcripts:
    samples: config/samples/bottomly.tsv
    path: downloads/bottomly_transcripts/{run}/quant.sf
    design: ~strain
    controls: stable
    spike_ins: none # As in the paper, every row enters the normalization.
    resampling: {kind: self_consistency, splits: config/samples/bottomly_splits.tsv}

methods:
  - deseq2+median_ratio
  - deseq2+spike_ratio
  - deseq2+ruvg
  - edger+tmm
  - edger+spike_ratio
  - edger+ruvg
  - voom+tmm
  - voom+spike_ratio
  - aldex2+iqlr
  - aldex2_wilcoxon+iqlr
  - aldex2_overlap+iqlr

downloads:
  bottomly_transcripts/{}/quant.sf:
    url: https://raw.githubusercontent.com/Oshlack/ec-dtu-paper/4b5d552a888f27a679eb5411aad9799fe0f782ff/data/bottomly/tx_counts/{}_quant.sf
    each:
      SRR099223: ade0592acd2816a8c9fcc4d8b005cde152cb1896b9ef931cd64039098ededa9b
      SRR099224: 9e247c60a4508cbe2e11f99dafef0156eaaf3447121c16df8807226b48a25bf6
      SRR099225: c17697ab42e691a056e4a2c797ff433b18c86f44cbac664315882c66f78422e2
      SRR099226: 9ba66da2148226bdd9e990bcf4ce076808a558219c8f51bec1f5c13dcc090143
      SRR099227: 3a3c3641e64be899727c508182c5f71349acad6100b6a18038626ecb12f93ef1
      SRR099228: 2b9ae7da439cbdf6cfd74dd607b49a2d77bbecd49c7f3a22c3ce33fdd382e670
      SRR099229: 9dd4092797e169c8dffb82146dca4c43129beca35ccb687039732e88b176d84d
      SRR099230: 2cafb358b279b1172461ae75e78492873485ae337a86d4b37d0a39fd6608d12c
      SRR099231: a8ec0698478083b6b557094622ca6dd0dfb4aa7a6c8ccf6e21fe839bcde16609
      SRR099232: 491e283996b7bb67c8b8701d3f24034f992beaef1c87618f6036b4c7cc705a2a
      SRR099233: 07eb18c80639a457267003c7e0327c6009ece9a12714b54a539c248870d55807
      SRR099234: 1548d8cccf64ec3b0376b8222c90ab0fe85bee4061815ee4506c211bcd1d9bf3
      SRR099235: cab039f6248fbda7a5596566478e82f02e50f032f3ef269c7c8378a37552c1ef
      SRR099236: 3f3118299926ea17a51ef923787e99d90cce23c9039ae84bcf79782e72d9abb6
      SRR099237: 2ac1da9d8815566b4a2ddc1b7ebc394ca8c7204f09d6a9698fd26a3b0ceb010c
      SRR099238: 166717a3abd2ed733930411416bc2ac52a0d6b90b06f72da22813bf23f096a17
      SRR099239: f931685ec64c860926d4fe6ff3e7b35e883bec43c96a8fc001b9806d880814c6
      SRR099240: 987cbf8feeb97f649f2211de454e9531db0fc1672d22edcbcd46aef5977ffcac
      SRR099241: 91fb766cf64ec660c5c921593aecdb0627d72dc0cfbc74a721e231892dcf84ee
      SRR099242: 4517d4f53e7851a3ac3add1d53d539a8be67552bb2d7227b177c70a30138e391
      SRR099243: 0c36b7715ddbed52ec1476c30f39947b8fb97180a52d078c28b37172b0e2b5a5
