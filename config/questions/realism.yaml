# Do simulated counts look like real ones? A baseline is fitted to 11 mice of one strain and 10 of
# another (Bottomly et al. 2011), and experiments of that size are simulated from it.
results: results/realism
reference: {dataset: bottomly}

datasets:
  bottomly:
    samples: config/samples/bottomly.tsv
    counts: downloads/bottomly2011/bottomly_count_table.tsv
    design: ~strain

studies:
  like_bottomly: # The depth and its variation are those of results/realism/baseline/bottomly.yaml.
    engine: counts
    experiments: 10
    replicates: [10, 11]
    changed_fraction: 0
    depth: 4904164
    depth_variation: 0.33
    spike_ins: {fraction: 0}

methods: [voom+tmm]

downloads:
  bottomly2011/bottomly_count_table.tsv:
    url: https://raw.githubusercontent.com/STAT540-UBC/STAT540-UBC.github.io/8091a081bd7423144c527d3ce83f37e91252f3b3/examples/bottomly/data/bottomly_count_table.tsv
    sha256: 0a806262af4379fabde0819c80cedc367421b0da18afbdfa0ec0670cb81362e8
