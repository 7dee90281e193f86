# The smallest complete run, for the Snakemake workflow catalog: snakemake --directory .test
reference: {transcripts: 600}
studies:
  up: {engine: counts, replicates: 3, changed_fraction: 0.15, up_fraction: 0.9}
methods: [voom+tmm, voom+anchored]
