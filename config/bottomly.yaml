# Self-consistency on two mouse strains (Bottomly et al. 2011): the paper's Fig 4 and S6, on its own
# 20 splits of 3 v 3 against the rest. These are ReCount's gene counts, so sleuth cannot run;
# bottomly_transcripts.yaml has transcripts, and paper_inputs.yaml starts from the reads.
# For your own data, drop `splits` and they are drawn.
results: results/bottomly

datasets:
  bottomly:
    samples: config/samples/bottomly.tsv
    counts: downloads/bottomly2011/bottomly_count_table.tsv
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
  bottomly2011/bottomly_count_table.tsv:
    url: https://raw.githubusercontent.com/STAT540-UBC/STAT540-UBC.github.io/8091a081bd7423144c527d3ce83f37e91252f3b3/examples/bottomly/data/bottomly_count_table.tsv
    sha256: 0a806262af4379fabde0819c80cedc367421b0da18afbdfa0ec0670cb81362e8
