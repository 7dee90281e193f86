# The simulations of McGee et al. (2019) at full scale: 15 experiments of 10 samples, each of
# 30 M read pairs from 200,000 transcripts, with all of the paper's methods.
results: results/paper
seed: 645175
reference: {builtin: human, transcripts: 200000}

defaults:
  engine: classes # `kallisto` sends all 4.5 billion pairs through real reads instead.
  experiments: 5
  replicates: [5, 5]
  depth: 30000000
  bootstraps: 100
  fold_change: {distribution: truncated_normal, floor: 1.5, mean: 2, sd: 2}
  # As in the paper, transcripts vary independently, and spike-ins have the dispersion of
  # transcripts and enter every normalization.
  coexpression: false
  spike_ins: {fraction: 0.02, mix: [1, 1], dispersion: endogenous, set_aside: false}
  library:
    strand: forward
    fragment_length: {distribution: empirical}
    errors: {profile: illumina5}

studies:
  small: {changed_fraction: 0.05, up_fraction: 0.3, total_rna_change: [0.98, 1.02]}
  down: {changed_fraction: 0.20, up_fraction: 0.1}
  up: {changed_fraction: 0.20, up_fraction: 0.9}

methods:
  # Fig 2 and S2: each tool as usual, on the spike-ins, and with RUVg.
  - deseq2+median_ratio
  - deseq2+spike_ratio
  - deseq2+ruvg
  - edger+tmm
  - edger+spike_ratio
  - edger+ruvg
  - voom+tmm
  - voom+spike_ratio
  - sleuth+median_ratio
  - sleuth+alr
  - aldex2+clr
  - aldex2+iqlr
  - aldex2+alr
  # S3: ALDEx2's other statistics.
  - aldex2_wilcoxon+clr
  - aldex2_wilcoxon+iqlr
  - aldex2_wilcoxon+alr
  - aldex2_overlap+clr
  - aldex2_overlap+iqlr
  - aldex2_overlap+alr
  # S4: sleuth's other test and units.
  - sleuth_lrt+median_ratio
  - sleuth_lrt+alr
  - {name: sleuth_tpm+median_ratio, test: sleuth, options: {unit: tpm}}
  - {name: sleuth_lrt_tpm+median_ratio, test: sleuth_lrt, options: {unit: tpm}}
  - {name: sleuth_counts+alr, test: sleuth, normalization: alr, options: {unit: counts}}
  - {name: sleuth_lrt_counts+alr, test: sleuth_lrt, normalization: alr, options: {unit: counts}}
  # S8: the value that fills zeros. The defaults are 0.01 TPM and 0.5 counts.
  - {name: sleuth_1e-9_tpm+alr, test: sleuth, normalization: alr, options: {delta: 1.0e-9}}
  - {name: sleuth_0.001_tpm+alr, test: sleuth, normalization: alr, options: {delta: 0.001}}
  - {name: sleuth_0.1_tpm+alr, test: sleuth, normalization: alr, options: {delta: 0.1}}
  - {name: sleuth_1e-8_counts+alr, test: sleuth, normalization: alr, options: {unit: counts, delta: 1.0e-8}}
  - {name: sleuth_0.05_counts+alr, test: sleuth, normalization: alr, options: {unit: counts, delta: 0.05}}
  # Beyond the paper: our normalization, and the best that any could do.
  - voom+anchored
  - voom+oracle
