# How near does `anchored` come to the true scale in the paper's three studies, when each sample's
# dose is 25% off? tests/verification/test_anchored.py runs this config.
results: results/anchored
seed: 90817263
reference: {transcripts: 20000}
defaults:
  engine: counts
  experiments: 100
  spike_ins: {dosing_error: 0.25}
  sweep: {replicates: [3, 5]}

studies:
  small: {changed_fraction: 0.05, up_fraction: 0.3, total_rna_change: [0.98, 1.02]}
  down: {changed_fraction: 0.2, up_fraction: 0.1}
  up: {changed_fraction: 0.2, up_fraction: 0.9}

methods: [voom+spike_ratio, voom+anchored, voom+oracle]
