# Nitrogen-starved fission yeast (Marguerat et al. 2012), in which nearly every gene decreases: the
# paper's Fig 6 and Table 1, from its authors' own kallisto runs.
results: results/yeast

datasets:
  opt3: &yeast # Against a gene whose copies per cell were measured to be constant.
    samples: config/samples/yeast.tsv
    path: downloads/marguerat2012/kallisto/{run}
    contrast: [condition, starved, control]
    controls: [SPCC1840.12.1]
    spike_ins: none # As in the paper, every row enters the normalization.
    truth:
      table: downloads/marguerat2012/table_S2.csv
      id: Systematic.name
      first: [MM1.tot.cpc_ex, MM2.tot.cpc_ex]
      second: [MN1.tot.cpc_ex, MN2.tot.cpc_ex]
  most_stable: # Against the transcript with the most stable proportion, which decreases with the rest.
    <<: *yeast
    controls: stable
    methods: [deseq2+spike_ratio, edger+spike_ratio, voom+spike_ratio, sleuth+alr, aldex2_overlap+alr]

methods:
  - deseq2+median_ratio
  - deseq2+spike_ratio
  - deseq2+ruvg
  - edger+tmm
  - edger+spike_ratio
  - edger+ruvg
  - voom+tmm
  - voom+spike_ratio
  - voom+anchored
  - sleuth+median_ratio
  - sleuth+alr
  - aldex2+alr
  - aldex2_overlap+iqlr
  - aldex2_overlap+alr

downloads:
  marguerat2012/kallisto/{}/abundance.h5:
    url: https://raw.githubusercontent.com/warrenmcg/yeastStarvationData/f14f5eb407289c8322e15eb338709e038225560e/inst/extdata/{}/abundance.h5
    each:
      ERR135906: f96f50fa9772193a7d692ab8071b90ce49e1531ca86197748b0416ac13ee9bed
      ERR135907: 7d6b4d5aff6aa7680aac3feb823441e293a0e3691903f06223fc62fb7884db0b
      ERR135908: d75579ba64688ae8e5cf0329c837f8b186da29b098d5ebf8fc174c0677b5e6e0
      ERR135909: 2608996965765dfe9af368a90ca3ce3d687e392750feb0b65e1df1f762142c8b
  marguerat2012/table_S2.csv:
    url: https://raw.githubusercontent.com/tpq/propr/60bd9dad10ebddf03fb3b4c473453934e4586509/data-raw/data/RNA.seq.csv
    sha256: d7b3fd559d93e16ef806537fd5343fa6f2da6be8a0c9421349585ec64e645bd5
