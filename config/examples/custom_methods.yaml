# Your own methods beside the built-in ones. docs/own-methods.md describes what they get.
# {examples} is the shipped copy of this directory; give your own scripts by their paths.
results: results/custom_methods
defaults: {engine: classes, experiments: 2}

custom:
  tests:
    welch:
      command: "{python} {examples}/welch.py {counts} {design} {size_factors} {out}"
    r_deseq2: # Without R and DESeq2, it is reported as failed and the others stand.
      command: "Rscript {examples}/deseq2.R {counts} {design} {size_factors} {out}"
    r_voom:
      command: "Rscript {examples}/voom.R {counts} {design} {size_factors} {out}"
      uses_controls: false
      description: limma-voom in R
    r_bootstrap_t:
      command: "Rscript {examples}/bootstrap_t.R {estimates} {bootstraps} {design} {size_factors} {out}"
  normalizations:
    control_median:
      command: "{python} {examples}/control_median.py {counts} {controls} {out}"
      uses_controls: true
      description: the median count of the controls
    trimmed:
      function: "{examples}/trimmed.py:trimmed"
      uses_controls: false

methods:
  - welch+spike_ratio
  - r_deseq2+spike_ratio
  - r_voom+spike_ratio
  - r_bootstrap_t+spike_ratio
  - deseq2+spike_ratio
  - voom+control_median
  - {test: voom, normalization: trimmed, sweep: {trim: [0.1, 0.4]}}
