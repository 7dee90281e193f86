# Does the spike-ins' dispersion change which normalization to use? The paper's rule, beside the
# value of public data.
results: results/spike_in_dispersion
reference: {transcripts: 6000}

defaults:
  engine: counts
  experiments: 20
  sweep: {spike_ins.dispersion: [endogenous, measured]}

studies:
  few: {tested_changed_fraction: 0.1}
  most_up: {tested_changed_fraction: 0.7, up_fraction: 0.9}

methods: [voom+alr, voom+spike_ratio, voom+spike_poisson, voom+ruvg, voom+anchored, voom+oracle]
