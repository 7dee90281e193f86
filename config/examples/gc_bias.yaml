# GC bias that is confounded with the group, and a normalization that corrects it by offsets.
results: results/gc_bias
defaults: {engine: counts, experiments: 20, replicates: 4, changed_fraction: 0.1}

studies:
  confounded: {gc_bias: [1, 1, 1, 1, 7, 7, 7, 7]}
  unbiased: {}

custom:
  normalizations:
    gc_offsets:
      function: "{examples}/gc_offsets.py:fit_gc_offsets"
      uses_controls: false
      description: a robust spline in GC content, for each sample

methods: [voom+tmm, voom+oracle, voom+gc_offsets, deseq2+median_ratio, deseq2+gc_offsets]
