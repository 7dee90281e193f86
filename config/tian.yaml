# Real data with a known truth. Tian et al. (2019) put 3.75, 7.5, 15 or 30 pg of the same RNA into
# wells with equal amounts of ERCC, so every gene changes by the ratio of the amounts.
results: results/tian

datasets:
  twofold: &wells
    samples: downloads/rnamix_tian2019/RNAmix_sortseq.metadata.csv.gz
    sample_column: cell_name
    counts: downloads/rnamix_tian2019/RNAmix_sortseq.count.csv.gz
    design: ~factor(mix) + mRNA_amount # `mix` is the blend of three cell lines.
    contrast: [mRNA_amount, "30", "15"]
    truth: {global_shift: 2}
  fourfold: {<<: *wells, contrast: [mRNA_amount, "30", "7.5"], truth: {global_shift: 4}}
  eightfold: {<<: *wells, contrast: [mRNA_amount, "30", "3.75"], truth: {global_shift: 8}}

methods: [voom+tmm, voom+deconvolution, voom+spike_poisson, voom+alr, voom+anchored]

downloads:
  rnamix_tian2019/RNAmix_sortseq.{}.csv.gz:
    url: https://raw.githubusercontent.com/LuyiTian/sc_mixology/7d00ffb0bd043467f365a9358d7312f294f13c9f/data/csv/RNAmix_sortseq.{}.csv.gz
    each:
      count: 81a2c15fc0fc1216328fa348ad3375b0b2faa604fce9811330b78a190cdfd3d0
      metadata: 1ea8edd24736c3efdf7dec102e42b01b75df18a811084cfcfd2ea5c87b89fead
