# The paper on its own population: the transcript counts of 58 Finnish women, as the sleuth paper
# (Pimentel et al. 2017) quantified them on Ensembl 80. They give the baseline of the simulations,
# which run on the real sequences, and the null resampling of Fig 5. The table has no bootstraps, so
# sleuth is absent from the null study. Give this file after paper.yaml, whose studies it keeps:
#   spikebench run --configfile config/paper.yaml config/paper_finnish.yaml
results: results/paper_finnish

reference:
  builtin: null
  transcripts: null
  dataset: finnish_transcripts
  fasta: &cdna downloads/Homo_sapiens.GRCh38.80.cdna.all.fa.gz
  intersect: true

datasets:
  finnish_transcripts: &finnish
    samples: config/samples/finnish.tsv
    sample_column: individual
    counts: downloads/fin_females.RData
    fasta: *cdna # The baseline takes its lengths from it.
    library: {fragment_length: {mean: 200}} # As kallisto measures in GEUVADIS reads.
    controls: stable
    spike_ins: none # As in the paper, every row enters the normalization.
    resampling: {kind: "null", draws: 20, size: 3, within: lab}
    methods:
      - deseq2+median_ratio
      - deseq2+spike_ratio
      - deseq2+ruvg
      - edger+tmm
      - edger+spike_ratio
      - edger+ruvg
      - voom+tmm
      - voom+spike_ratio
      - aldex2+iqlr
      - aldex2_wilcoxon+iqlr
      - aldex2_overlap+iqlr
  finnish_genes:
    <<: *finnish
    genes: *cdna

downloads:
  fin_females.RData:
    url: https://raw.githubusercontent.com/pachterlab/sleuth_paper_analysis/d5b0de506ffe907c552b20c60c14bca2e3a78a1c/geuvadis/results/fin_females.RData
    sha256: 37df208ac7be07231dea1ac5a3d74b720fd0eaea67b26e79869f416d6094c43f
  Homo_sapiens.GRCh38.80.cdna.all.fa.gz:
    url: https://ftp.ensembl.org/pub/release-80/fasta/homo_sapiens/cdna/Homo_sapiens.GRCh38.cdna.all.fa.gz
