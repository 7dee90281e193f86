# Which method, when? Each scenario runs at 3 v 3 and 5 v 5 with three dosing errors, unless it has
# its own sweep, on the built-in reference and on real counts. Which features change has nothing to
# do with their expression. The scenarios were fixed before any method was run on them.
results: results/panel
seed: 70412263
reference: {transcripts: 6000}

defaults:
  engine: counts
  experiments: 20
  sweep: {replicates: [3, 5], spike_ins.dosing_error: [0, 0.1, 0.25]}

studies:
  nothing: &nothing {tested_changed_fraction: 0}
  few: &few {tested_changed_fraction: 0.1}
  lopsided: &lopsided {tested_changed_fraction: 0.3, up_fraction: 0.9}
  most_up: &most_up {tested_changed_fraction: 0.7, up_fraction: 0.9}
  most_down: &most_down {tested_changed_fraction: 0.7, up_fraction: 0.1}
  weak: &weak
    <<: *lopsided
    fold_change: {distribution: uniform, floor: 1.1, ceiling: 1.5}
  amplified_1.5: &amplified_15
    tested_changed_fraction: 0.7
    up_fraction: 1
    fold_change: {distribution: discrete, values: [1.5]}
  amplified_2: &amplified_2
    <<: *amplified_15
    fold_change: {distribution: discrete, values: [2]}
  uniform_1.3: &uniform_13 {<<: *few, global_shift: 1.3}
  uniform_2: &uniform_2 {<<: *few, global_shift: 2}
  uniform_0.5: &uniform_05 {<<: *few, global_shift: 0.5}
  biased_dose: &biased_dose {<<: *few, spike_ins: {dosing_bias: 1.5}}
  unequal_dosing: &unequal_dosing
    <<: *few
    spike_ins: {dosing_error: [0.05, 0.4]}
    sweep: {replicates: [[8, 3], [3, 8]]}
  # Each group's libraries are prepared apart, as at two sites of SEQC.
  library_batch: &library_batch {<<: *few, spike_ins: {group_recovery_sd: 0.2, dosing_bias: 1.5}}
  # Genes are changed and tested, and isoforms switch. Thinning has no isoforms to switch.
  isoform_switching: {<<: *lopsided, feature_level: gene, isoform_switch_fraction: 0.3}

  # The same changes, thinned into the real counts of 11 mice of one strain (Bottomly et al. 2011).
  nothing_thinned:
    <<: *nothing
    thinning: &mice
      counts: downloads/bottomly2011/bottomly_count_table.tsv
      features: 3000
      samples: [
        SRX033472, SRX033473, SRX033474, SRX033475, SRX033491, SRX033484,
        SRX033492, SRX033485, SRX033493, SRX033486, SRX033494]
  few_thinned: {<<: *few, thinning: *mice}
  lopsided_thinned: {<<: *lopsided, thinning: *mice}
  most_up_thinned: {<<: *most_up, thinning: *mice}
  most_down_thinned: {<<: *most_down, thinning: *mice}
  weak_thinned: {<<: *weak, thinning: *mice}
  amplified_1.5_thinned: {<<: *amplified_15, thinning: *mice}
  amplified_2_thinned: {<<: *amplified_2, thinning: *mice}
  uniform_1.3_thinned: {<<: *uniform_13, thinning: *mice}
  uniform_2_thinned: {<<: *uniform_2, thinning: *mice}
  uniform_0.5_thinned: {<<: *uniform_05, thinning: *mice}
  biased_dose_thinned: {<<: *biased_dose, thinning: *mice}
  unequal_dosing_thinned: {<<: *unequal_dosing, thinning: *mice}
  library_batch_thinned: {<<: *library_batch, thinning: *mice}

  # The other tests, on a part of the panel.
  nothing_by_test:
    <<: [*nothing, &by_test {
      thinning: *mice,
      spike_ins: {dosing_error: 0.1},
      sweep: {replicates: [3, 5]},
      methods: [deseq2+anchored, edger+anchored, edger_ql+anchored, voom+anchored]}]
  few_by_test: {<<: [*few, *by_test]}
  lopsided_by_test: {<<: [*lopsided, *by_test]}
  most_up_by_test: {<<: [*most_up, *by_test]}

  # The tests that need bootstraps, on a smaller part.
  few_with_bootstraps:
    <<: [*few, &with_bootstraps {
      reference: {transcripts: 3000},
      engine: classes,
      bootstraps: 20,
      spike_ins: {dosing_error: 0.1},
      sweep: {},
      methods: [
        sleuth+median_ratio, sleuth+anchored, edger_divided+anchored, swish+anchored,
        voom+anchored]}]
  most_up_with_bootstraps: {<<: [*most_up, *with_bootstraps]}

methods: [
  # From the endogenous features.
  voom+total, voom+upper_quartile, voom+tmm, voom+median_ratio, voom+poscounts, voom+quantile,
  voom+deconvolution, voom+ideges, voom+mode, voom+clr, voom+iqlr, voom+stable_feature,
  # From the spike-ins.
  voom+alr, voom+spike_ratio, voom+spike_poisson, voom+ruvg, voom+anchored,
  # The true scale, which only a simulation has.
  voom+oracle]

downloads:
  bottomly2011/bottomly_count_table.tsv:
    url: https://raw.githubusercontent.com/STAT540-UBC/STAT540-UBC.github.io/8091a081bd7423144c527d3ce83f37e91252f3b3/examples/bottomly/data/bottomly_count_table.tsv
    sha256: 0a806262af4379fabde0819c80cedc367421b0da18afbdfa0ec0670cb81362e8
