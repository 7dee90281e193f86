# How large a shift in total RNA breaks the usual methods?
results: results/shift
reference: {transcripts: 20000}
defaults: {engine: counts, experiments: 10}

studies:
  lopsided: # More and more of the expressed transcripts change, nine in ten upwards.
    up_fraction: 0.9
    sweep: {changed_fraction: [0.01, 0.02, 0.05, 0.08, 0.11, 0.14, 0.17, 0.2]}
  uniform: # Everything moves together, as in the paper's S3 Table, beside a few real changes.
    changed_fraction: 0.05
    sweep: {global_shift: [1, 1.05, 1.1, 1.25, 1.5, 2, 4]}

methods: [voom+total, voom+tmm, voom+median_ratio, voom+ideges, voom+mode, voom+spike_ratio, voom+anchored, voom+oracle]
