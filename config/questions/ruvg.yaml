# Why does RUVg fail, with the same spike-ins that serve the other methods? The larger the shift,
# the more its factor of unwanted variation is the group itself.
results: results/ruvg
reference: {transcripts: 20000}
defaults: {engine: counts, experiments: 5, up_fraction: 0.9, spike_ins: {dosing_error: 0.1}}

studies:
  shift:
    sweep: {changed_fraction: [0.01, 0.02, 0.05, 0.1, 0.15, 0.2]}

methods:
  - deseq2+spike_ratio
  - deseq2+ruvg
  - voom+spike_ratio
  - voom+ruvg
  - {name: voom+ruvg_scaled, test: voom, normalization: ruvg, options: {library_scaling: true}}
