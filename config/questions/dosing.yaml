# How much dosing error do the spike-in methods tolerate? Also other errors of a real dose.
results: results/dosing
reference: {transcripts: 20000}
defaults: {engine: counts, experiments: 10, changed_fraction: 0.2, up_fraction: 0.9}

studies:
  error: # Each sample's dose has a random error.
    sweep: {spike_ins.dosing_error: [0, 0.05, 0.1, 0.25, 0.5]}
  bias: # The second group gets more. No method can distinguish that from a real shift.
    spike_ins: {dosing_error: 0.1}
    sweep: {spike_ins.dosing_bias: [1, 1.1, 1.25, 1.5, 2]}
  recovery: # Each spike-in is lost to a different degree in each sample.
    sweep: {spike_ins.recovery_noise: [0, 0.25, 0.5, 1]}
  per_total_rna: # Dosed per microgram, so that a change in rRNA becomes a bias (S4 to S6 Tables).
    changed_fraction: 0.05
    up_fraction: 0.3
    spike_ins: {added: per_total_rna}
    sweep: {rrna.change: [0.5, 0.75, 1, 1.5, 2]}

methods: [voom+tmm, voom+spike_poisson, voom+alr, voom+spike_ratio, voom+anchored, voom+oracle]
