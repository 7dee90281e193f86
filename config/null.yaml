# Null resampling: the paper's Fig 5. Groups of 3 are drawn 20 times from untreated human cell
# lines, so every call is false. paper_finnish.yaml does this on the paper's own 58 samples. Of the
# further populations here, the first has inferential replicates, so that sleuth can run.
results: results/null

datasets:
  geuvadis6_transcripts: &geuvadis6 # Six Tuscan women, with 5 Gibbs samples each.
    samples: downloads/geuvadis6/samples.txt
    sample_column: run
    path: downloads/geuvadis6/salmon_gibbs/{run}
    controls: stable
    spike_ins: none # As in the paper, every row enters the normalization.
    resampling: {kind: "null", draws: 20, size: 3, strata: center}
  geuvadis6_genes:
    <<: *geuvadis6
    genes: downloads/tool_outputs/rsem/ERR188088.isoforms.results.gz # Read as a map only.
  ceu_chr19_transcripts: &ceu # 91 people, chromosome 19.
    counts: downloads/geuvadis_ceu_chr19/TrQuantCount_CEU_chr19.tsv
    controls: stable
    spike_ins: none # As in the paper, every row enters the normalization.
    resampling: {kind: "null"}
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
  ceu_chr19_genes:
    <<: *ceu
    genes: downloads/geuvadis_ceu_chr19/TrQuantCount_CEU_chr19.tsv
  hapmap_genes: # 41 people (Cheung et al. 2010).
    <<: *ceu
    counts: downloads/hapmap_lcl/cheung.counts.tsv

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
  - sleuth+median_ratio
  - sleuth+alr
  - sleuth_lrt+median_ratio
  - sleuth_lrt+alr

downloads:
  geuvadis6/samples.txt:
    url: https://raw.githubusercontent.com/bioc/tximportData/4ffea7ad87885dce6205925b185ff4facd8705d3/inst/extdata/samples.txt
    sha256: 3eb30ae2972882bc4a234443b3f39f3db53db260d6a172105f0a6ed7e8567f6e
  geuvadis6/salmon_gibbs/{}/aux_info/bootstrap/bootstraps.gz:
    url: https://raw.githubusercontent.com/bioc/tximportData/4ffea7ad87885dce6205925b185ff4facd8705d3/inst/extdata/salmon_gibbs/{}/aux_info/bootstrap/bootstraps.gz
    each:
      ERR188021: 48ff5167b19baf3393926f7a123dabda8c7143482546d77046609edb289d28d1
      ERR188088: 3ecf3284ebabb397f77dc89230db8b57a6050dceb6eb2e3cf665a19ba837abcb
      ERR188288: cf3eddaf4bf2d696560efc4664848329fc32fcda49f11ae6efc0eee6f03934fd
      ERR188297: 3da80946e19057cf1f8e8f7b2ef7bb98ab946e55e5ab4c926922329afee1f336
      ERR188329: 4af140045ee6c88dd25f896eeb2b22607eb3aea0e7b7ad197a507faab485ff81
      ERR188356: 14c084c4709a9b0a483b931cab8d2952907f3614a2ebf3cc9aa427226ced07d3
  geuvadis6/salmon_gibbs/{}/aux_info/bootstrap/names.tsv.gz:
    url: https://raw.githubusercontent.com/bioc/tximportData/4ffea7ad87885dce6205925b185ff4facd8705d3/inst/extdata/salmon_gibbs/{}/aux_info/bootstrap/names.tsv.gz
    each:
      ERR188021: 382646951e5bab0e9304b869fbacbe1b8746f42553a2d43c6c7a9284a050c8d7
      ERR188088: 382646951e5bab0e9304b869fbacbe1b8746f42553a2d43c6c7a9284a050c8d7
      ERR188288: 382646951e5bab0e9304b869fbacbe1b8746f42553a2d43c6c7a9284a050c8d7
      ERR188297: 382646951e5bab0e9304b869fbacbe1b8746f42553a2d43c6c7a9284a050c8d7
      ERR188329: 382646951e5bab0e9304b869fbacbe1b8746f42553a2d43c6c7a9284a050c8d7
      ERR188356: 382646951e5bab0e9304b869fbacbe1b8746f42553a2d43c6c7a9284a050c8d7
  geuvadis6/salmon_gibbs/{}/aux_info/meta_info.json:
    url: https://raw.githubusercontent.com/bioc/tximportData/4ffea7ad87885dce6205925b185ff4facd8705d3/inst/extdata/salmon_gibbs/{}/aux_info/meta_info.json
    each:
      ERR188021: 35838c12a1a77b582e476a2485af3a7f6048d92c99a1eb0e702fd91751da007c
      ERR188088: 961609f34f27f5fc4195d19c7afd5371588b5af232fe90541ed243f723fd135f
      ERR188288: f9efd9d945f2c06ec5a54ce1436fc8d2390afae46d9d068631199f017a78095a
      ERR188297: 284378fb50208b6737cda87ee8e71ea75a4b70c62954eda0475736e7a01dc101
      ERR188329: da60fba8f85c16757935b7048b4d1f96cd90d34bc34c6afe414b85d2fa4add36
      ERR188356: 82cb286756f02985d6ab9d6bde44b073709f108d13aaac652d777306775cf347
  geuvadis6/salmon_gibbs/{}/quant.sf.gz:
    url: https://raw.githubusercontent.com/bioc/tximportData/4ffea7ad87885dce6205925b185ff4facd8705d3/inst/extdata/salmon_gibbs/{}/quant.sf.gz
    each:
      ERR188021: b3614af0544fe2cd365f5da3b52e0cd0dd69fc876e48e1d362d5646426bb420f
      ERR188088: 1be3dd1cb1d08776a5e35f192eba21358eed068f1e9d7d0ce1fa0be8707a4393
      ERR188288: 0ffa41dc879c11c19efa39a9ea6669beeb8f2794f5b81fc55687082d0fed82d4
      ERR188297: 193c053457762d0866ee09d8004603db14ec555e40a9d711e165b7baab0d4124
      ERR188329: 79c44221a948cd1fb2e978cd377428297c7e57daae65b0369e526b3d6c5afdcd
      ERR188356: 9dc66169411807e571c378a19f43a74c7d4e1d0daf6101340d7bc5bdc56d2e71
  tool_outputs/rsem/ERR188088.isoforms.results.gz:
    url: https://raw.githubusercontent.com/bioc/tximportData/4ffea7ad87885dce6205925b185ff4facd8705d3/inst/extdata/rsem/ERR188088/ERR188088.isoforms.results.gz
    sha256: 9d421ae9ff4c6d43a49614caea83910249d39bac13e4d4d6ba1ff579ee6eb088
  geuvadis_ceu_chr19/TrQuantCount_CEU_chr19.tsv:
    url: https://raw.githubusercontent.com/gosianow/GeuvadisTranscriptExpr/57c98fa80581f9fe47e830f8c5da9b35daf9c803/inst/extdata/TrQuantCount_CEU_chr19.tsv
    sha256: 247a9588503cb131a405cafe8f02f00e74647f0a943c862f7e421962016f2155
  hapmap_lcl/cheung.counts.tsv:
    url: https://bowtie-bio.sourceforge.net/recount/countTables/cheung_count_table.txt
