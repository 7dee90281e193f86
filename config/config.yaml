# The default run: the paper's three studies at 1/67 of their size, ten times each.
# config/README.md explains every key. All have defaults, so your own config can be much shorter.
seed: 645175

# A sample of the full 200,000, with the same fraction expressed and the same reads per transcript.
reference: {builtin: human, transcripts: 3000}

defaults: # Any key here can be set in a study.
  experiments: 10
  replicates: [5, 5]
  engine: classes # kallisto's estimates without making reads. Or kallisto, salmon or counts.
  bootstraps: 10
  fold_change: {distribution: truncated_normal, floor: 1.5, mean: 2, sd: 2}
  spike_ins: {fraction: 0.02, mix: [1, 1], dosing_error: 0}

studies:
  small: {changed_fraction: 0.05, up_fraction: 0.3, total_rna_change: [0.98, 1.02]}
  # In so small a reference one abundant transcript can swing the total, so it is kept near the
  # paper's. At full size no range is needed.
  down: {changed_fraction: 0.20, up_fraction: 0.1, total_rna_change: [0.6, 0.75]}
  up: &up {changed_fraction: 0.20, up_fraction: 0.9, total_rna_change: [2.5, 3.1]}
  # As a check, one more of those through synthesized reads and kallisto itself.
  up_from_reads: {<<: *up, engine: kallisto, experiments: 1}

# <test>+<normalization>: each tool with its usual normalization, and with the spike-ins.
methods:
  - deseq2+median_ratio
  - deseq2+spike_ratio
  - edger+tmm
  - edger+spike_ratio
  - voom+tmm
  - voom+spike_ratio
  - voom+anchored
  - sleuth+median_ratio
  - sleuth+alr
  - aldex2+clr
  - aldex2+alr
