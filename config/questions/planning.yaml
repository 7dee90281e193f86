# Which replicates, depth and spike-in fraction reach a sensitivity at q < 0.05?
# For your own system, `spikebench plan` answers this from a pilot's counts.
results: results/planning
reference: {transcripts: 20000} # Or {baseline: baseline.tsv}. This tenth needs a tenth of the depth.
target_sensitivity: 0.5

studies:
  plan:
    engine: counts
    experiments: 5
    changed_fraction: 0.1
    up_fraction: 0.9
    eligible_tpm: 0.2 # Depth matters only if rare transcripts can change.
    spike_ins: {dosing_error: 0.15}
    sweep:
      replicates: [3, 5, 8, 12]
      depth: [500000, 3000000]
      spike_ins.fraction: [0.001, 0.02]

methods: [voom+spike_ratio, voom+anchored]
