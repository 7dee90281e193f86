# The paper from its own raw inputs: Gencode v25 and the reads of 58 Finnish women, which give the
# baseline of the simulations and the null resampling, and Bottomly's reads on Gencode M12.
# It fetches a few hundred GB. Give it after paper.yaml, whose studies and methods it keeps:
#   snakemake --configfile config/paper.yaml config/paper_inputs.yaml
results: results/paper_inputs

reference:
  builtin: null
  transcripts: null
  dataset: finnish_transcripts
  fasta: downloads/gencode.v25.transcripts.fa.gz
  ercc_fasta: downloads/ERCC92.fa

datasets:
  finnish_transcripts: &finnish
    samples: config/samples/finnish.tsv
    fastq: ["downloads/geuvadis/{sample}_1.fastq.gz", "downloads/geuvadis/{sample}_2.fastq.gz"]
    fasta: downloads/gencode.v25.transcripts.fa.gz
    bootstraps: 30
    controls: stable
    resampling: {kind: "null", draws: 20, size: 3, within: lab}
    methods: &methods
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
      - sleuth+median_ratio
      - sleuth+alr
      - sleuth_lrt+median_ratio
      - sleuth_lrt+alr
  finnish_genes: # From the same kallisto runs.
    <<: *finnish
    fastq: null
    path: results/paper_inputs/quantify/finnish_transcripts/samples/{sample}
    genes: downloads/gencode.v25.transcripts.fa.gz
  bottomly:
    samples: config/samples/bottomly.tsv
    fastq: downloads/bottomly/{run}.fastq.gz
    fasta: downloads/gencode.vM12.transcripts.fa.gz
    # As the authors ran it: seqtk trimfq -e 33, then kallisto quant --single -l 300 -s 20.
    library: {trim_end: 33, overhang: false, fragment_length: {mean: 300, sd: 20}}
    bootstraps: 100
    design: ~strain
    controls: stable
    resampling: {kind: self_consistency, splits: config/samples/bottomly_splits.tsv}
    methods: *methods

downloads:
  gencode.v25.transcripts.fa.gz:
    url: https://ftp.ebi.ac.uk/pub/databases/gencode/Gencode_human/release_25/gencode.v25.transcripts.fa.gz
  gencode.vM12.transcripts.fa.gz:
    url: https://ftp.ebi.ac.uk/pub/databases/gencode/Gencode_mouse/release_M12/gencode.vM12.transcripts.fa.gz
  ERCC92.fa:
    url: https://raw.githubusercontent.com/DeplanckeLab/SmartSeq2/c900ecfa2d827f2bd10a77128a6dd9424a60ba57/ERCC92.fa
    sha256: 63b160d0132cda620a56c8bac8ada0828792e7e7ac3ab7fe5876b7602a0245f8
  geuvadis/{}_1.fastq.gz:
    url: https://ftp.sra.ebi.ac.uk/vol1/fastq/ERR188/{}/{}_1.fastq.gz
    each: &runs [
      ERR188190, ERR188445, ERR188163, ERR188187, ERR188180, ERR188248, ERR188304, ERR188146,
      ERR188267, ERR188117, ERR188238, ERR188250, ERR188264, ERR188326, ERR188318, ERR188263,
      ERR188266, ERR188083, ERR188240, ERR188432, ERR188123, ERR188023, ERR188300, ERR188046,
      ERR188255, ERR188113, ERR188418, ERR188417, ERR188341, ERR188296, ERR188056, ERR188294,
      ERR188127, ERR188098, ERR188321, ERR188141, ERR188473, ERR188168, ERR188075, ERR188031,
      ERR188340, ERR188029, ERR188241, ERR188175, ERR188215, ERR188480, ERR188303, ERR188395,
      ERR188358, ERR188198, ERR188299, ERR188025, ERR188472, ERR188330, ERR188314, ERR188280,
      ERR188102, ERR188043]
  geuvadis/{}_2.fastq.gz:
    url: https://ftp.sra.ebi.ac.uk/vol1/fastq/ERR188/{}/{}_2.fastq.gz
    each: *runs
  bottomly/{}.fastq.gz:
    url: https://ftp.sra.ebi.ac.uk/vol1/fastq/SRR099/{}/{}.fastq.gz
    each: [
      SRR099223, SRR099224, SRR099225, SRR099226, SRR099227, SRR099228, SRR099229, SRR099230,
      SRR099231, SRR099232, SRR099233, SRR099234, SRR099235, SRR099236, SRR099237, SRR099238,
      SRR099239, SRR099240, SRR099241, SRR099242, SRR099243]
