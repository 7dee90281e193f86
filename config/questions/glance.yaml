# The README's figure: four of the panel's scenarios in real counts, at one of its settings.
results: results/glance

defaults:
  engine: counts
  experiments: 40
  spike_ins: {dosing_error: 0.1}
  tested_changed_fraction: 0.1
  thinning: # 11 mice of one strain (Bottomly et al. 2011).
    counts: downloads/bottomly2011/bottomly_count_table.tsv
    samples: [
      SRX033472, SRX033473, SRX033474, SRX033475, SRX033491, SRX033484,
      SRX033492, SRX033485, SRX033493, SRX033486, SRX033494]

studies:
  few_genes_change: {}
  most_genes_rise: {tested_changed_fraction: 0.7, up_fraction: 0.9}
  all_genes_double: {global_shift: 2}
  unequal_spike_in: {spike_ins: {dosing_bias: 1.5}}

methods: [voom+tmm, voom+median_ratio, voom+spike_ratio, voom+anchored, voom+oracle]

downloads:
  bottomly2011/bottomly_count_table.tsv:
    url: https://raw.githubusercontent.com/STAT540-UBC/STAT540-UBC.github.io/8091a081bd7423144c527d3ce83f37e91252f3b3/examples/bottomly/data/bottomly_count_table.tsv
    sha256: 0a806262af4379fabde0819c80cedc367421b0da18afbdfa0ec0670cb81362e8
