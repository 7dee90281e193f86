# Made by spikebench.config.schema from the typed config.
$schema: https://json-schema.org/draft/2020-12/schema
additionalProperties: false
properties:
  seed: {default: 645175, description: All randomness derives from it and from names., minimum: 0, type: integer}
  results: {default: results, description: The folder for everything that is generated., format: path,
    type: string}
  reference:
    $ref: '#/$defs/Reference'
    default: {builtin: human, transcripts: 3000, baseline: null, dataset: null, fasta: null, intersect: false,
      spike_ins: ercc, foreign_transcripts: 2000, ercc_fasta: null}
  defaults:
    additionalProperties: true
    default: {}
    description: Settings for every study.
    type: object
    $ref: '#/$defs/Study'
  studies:
    anyOf:
    - additionalProperties:
        anyOf:
        - {$ref: '#/$defs/Study'}
        - {type: 'null'}
      type: object
    - {type: 'null'}
    default: null
    description: Settings by study name. By default small, down and up, unless there are `datasets`.
  scenarios:
    anyOf:
    - items: {type: string}
      type: array
    - {const: all, type: string}
    default: []
    description: 'Simulated scenarios of the shipped panel.yaml, by name or `all`. Each becomes a study,
      and

      the panel''s `seed` and `reference` become the defaults.'
  methods:
    anyOf:
    - items: {$ref: '#/$defs/MethodEntry'}
      maxItems: 200
      minItems: 1
      type: array
    - {type: 'null'}
    default: null
    description: '`<test>+<normalization>`, or a section with options. By default all five tools, each
      with its

      usual and its compositional normalization, as far as the data allow.'
  custom:
    $ref: '#/$defs/Custom'
    default:
      tests: {}
      normalizations: {}
  datasets:
    additionalProperties: {$ref: '#/$defs/Dataset'}
    default: {}
    description: Real data, by name.
    type: object
  downloads:
    additionalProperties: {$ref: '#/$defs/Download'}
    default: {}
    description: Files to fetch, by their name in `fetching.folder`.
    type: object
  fetching:
    $ref: '#/$defs/Fetching'
    default: {folder: downloads, mirror: null, retries: 3}
  target_sensitivity: {default: 0.8, description: The planning table lists the settings of a sweep that
      reach it at q < 0.05., exclusiveMinimum: 0, maximum: 1, type: number}
  programs:
    $ref: '#/$defs/Programs'
    default: {kallisto: null, salmon: salmon, kallisto_bootstraps: false}
  custom_rules:
    default: []
    description: Snakemake files of your own, included after the workflow's.
    items: {format: path, type: string}
    type: array
title: Config
type: object
$defs:
  BatchEffect:
    additionalProperties: false
    properties:
      fraction: {default: 0, description: The share of transcripts that differ between batches., maximum: 1,
        minimum: 0, type: number}
      sd: {default: 0.5, description: Of the natural logarithm of such a difference., maximum: 2, minimum: 0,
        type: number}
      batches: {default: 2, description: Each group's samples are dealt to them in turn., minimum: 2,
        type: integer}
      assignments:
        anyOf:
        - items: {exclusiveMinimum: 0, type: integer}
          type: array
        - {type: 'null'}
        default: null
        description: 'In place of `batches`: each sample''s batch number, the first group''s samples first.
          Unequal

          proportions confound the batch with the group.'
      in_design: {default: true, description: Whether methods are told of the batches., type: boolean}
    title: BatchEffect
    type: object
  Custom:
    additionalProperties: false
    properties:
      tests:
        additionalProperties: {$ref: '#/$defs/CustomMethod'}
        default: {}
        description: Your own tests, by name.
        type: object
      normalizations:
        additionalProperties: {$ref: '#/$defs/CustomMethod'}
        default: {}
        description: Your own normalizations, by name.
        type: object
    title: Custom
    type: object
  CustomMethod:
    additionalProperties: false
    properties:
      command:
        default: null
        description: A program and its arguments, with placeholders such as `{counts}` and `{out}`. No
          shell.
        anyOf:
        - anyOf:
          - items: {type: string}
            minItems: 1
            type: array
          - {type: 'null'}
        - {type: string}
      function:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
        description: 'In place of `command`: a Python function, as `file.py:name`.'
      table:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: 'In place of `command`: the results of a test that ran elsewhere, as a path with
          `{study}`,

          `{experiment}` and optionally `{normalization}`.'
      uses_controls:
        anyOf:
        - {type: boolean}
        - {type: 'null'}
        default: null
        description: 'Whether the method takes the scale from the controls. If `false`, it gets the data
          without

          them. If it is not given, the report says nothing about what the method needs.'
      description:
        anyOf:
        - {maxLength: 1000, type: string}
        - {type: 'null'}
        default: null
        description: A phrase that describes the method in the report.
      timeout: {default: 3600, description: Seconds that a command or a function may take for one experiment
          before it fails., exclusiveMinimum: 0, type: number}
      depends_on:
        default: []
        description: Further files or folders. Editing one runs the method again.
        anyOf:
        - items: {format: path, type: string}
          type: array
        - {type: string}
    title: CustomMethod
    type: object
  Dataset:
    additionalProperties: false
    description: Where a real dataset is, and what to compare in it.
    properties:
      samples: {description: 'The sample table: `sample`, covariates, and `path` or `fastq_1` unless `counts`
          is given.

          It may be left out with an h5ad file, or for null resampling of all of a table''s columns.',
        format: path, type: string}
      sample_column:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
        description: Its column of names, if that is not `sample`.
      keep:
        additionalProperties:
          items: {type: string}
          type: array
        default: {}
        description: Use only the samples that have one of these values in each of these columns.
        type: object
      sum_by:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
        description: 'A column of the sample table. Rows with the same value in it are technical replicates,
          which

          are summed into one sample of that name.'
      counts:
        anyOf:
        - {format: path, type: string}
        - {type: 'null'}
        default: null
        description: A count table, an h5ad file, or a matrix or data frame in an RData or rds file.
      delimiter:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
        description: 'The count table''s delimiter: one character, or `tab`. By default it is inferred.'
      decimal:
        anyOf:
        - enum: [., ',']
          type: string
        - {type: 'null'}
        default: null
        description: 'The decimal separator of the count table, and of the sample table''s ambiguous numbers.
          By

          default it is inferred.'
      id_column:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
        description: The count table's column of feature IDs. By default it is inferred.
      assume_counts: {default: false, description: Accept values that look normalized as counts., type: boolean}
      path:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
        description: 'In place of a column `path`: a pattern such as `quant/{sample}`, filled from the
          table.'
      fastq:
        default: null
        description: 'In place of the columns `fastq_1` and `fastq_2`: one or two such patterns.'
        anyOf:
        - anyOf:
          - items: {type: string}
            maxItems: 2
            minItems: 1
            type: array
          - {type: 'null'}
        - {type: string}
      fasta:
        default: []
        description: 'The transcripts, spike-ins included, against which FASTQ files are quantified. With

          `counts`, a baseline takes their lengths from it.'
        anyOf:
        - items: {format: path, type: string}
          type: array
        - {type: string}
      quantifier:
        default: kallisto
        description: For FASTQ files.
        enum: [kallisto, salmon]
        type: string
      bootstraps: {default: 30, description: For FASTQ files., maximum: 1000, minimum: 0, type: integer}
      library:
        $ref: '#/$defs/FastqLibrary'
        default:
          paired: true
          strand: unstranded
          read_length: 100
          fragment_length: {distribution: normal, mean: 250.0, sd: 25.0, table: null}
          errors: {profile: uniform, rate: 0.005}
          positional_bias: none
          min_aligned_fraction: 0.05
          trim_end: 0
          overhang: true
        description: 'For FASTQ files: the `strand` and, of single reads, the `fragment_length`.'
      spike_in_counts:
        anyOf:
        - {format: path, type: string}
        - {type: 'null'}
        default: null
        description: A count table of the spike-ins, if they are not with the rest.
      spike_ins:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
        description: 'A regular expression for the IDs of the rows that were added from outside, such
          as `^FBgn`.

          By default ERCC, SIRV and Sequins are found by name. With `none`, no row is set aside.'
      controls:
        anyOf:
        - {const: stable, type: string}
        - {format: path, type: string}
        - items: {type: string}
          type: array
        - {type: 'null'}
        default: null
        description: 'A list of IDs or a file of them. `stable` takes the most stable feature of all the
          samples.

          By default the spike-ins.'
      genes:
        anyOf:
        - {format: path, type: string}
        - {type: 'null'}
        default: null
        description: A transcript-to-gene map, or a Gencode or Ensembl FASTA file. With it, genes are
          tested.
      tag_counts: {default: false, description: 'The library gives one tag for each molecule, as 3'' sequencing
          does, so that counts are not

          corrected for the lengths of a gene''s isoforms.', type: boolean}
      design: {default: ~condition, description: A formula of the sample table's columns., type: string}
      contrast:
        anyOf:
        - maxItems: 3
          minItems: 3
          prefixItems:
          - {type: string}
          - {type: string}
          - {type: string}
          type: array
        - items:
            maxItems: 3
            minItems: 3
            prefixItems:
            - {type: string}
            - {type: string}
            - {type: string}
            type: array
          type: array
        - {type: 'null'}
        default: null
        description: 'The column, its second level and its first; or a list of several such. By default
          the

          design''s last column: its two levels in alphabetical order, or its trend if it is numeric.'
      interaction:
        anyOf:
        - maxItems: 6
          minItems: 6
          prefixItems:
          - {type: string}
          - {type: string}
          - {type: string}
          - {type: string}
          - {type: string}
          - {type: string}
          type: array
        - items:
            maxItems: 6
            minItems: 6
            prefixItems:
            - {type: string}
            - {type: string}
            - {type: string}
            - {type: string}
            - {type: string}
            - {type: string}
            type: array
          type: array
        - {type: 'null'}
        default: null
        description: '`[COLUMN, B, A, OTHER, D, C]` tests (B over A in D) over (B over A in C); or a list
          of

          several such.'
      fold_threshold: {default: 1, description: 'Test for a change of more than this many-fold, up or
          down.', maximum: 1000, minimum: 1, type: number}
      filter:
        $ref: '#/$defs/Filter'
        default: {min_count: 5.0, min_share: null}
      resampling:
        anyOf:
        - {$ref: '#/$defs/Resampling'}
        - {type: 'null'}
        default: null
      truth:
        anyOf:
        - {$ref: '#/$defs/Truth'}
        - {type: 'null'}
        default: null
      methods:
        anyOf:
        - items: {$ref: '#/$defs/MethodEntry'}
          minItems: 1
          type: array
        - {type: 'null'}
        default: null
        description: Replaces the top-level `methods` for this dataset.
    title: Dataset
    type: object
  Download:
    additionalProperties: false
    properties:
      url: {description: Where the file is., pattern: '^(https?|ftp)://', type: string}
      sha256:
        anyOf:
        - {pattern: '^[0-9a-fA-F]{64}$', type: string}
        - {type: 'null'}
        default: null
        description: Its checksum, if known.
      each:
        anyOf:
        - items: {type: string}
          type: array
        - additionalProperties: {pattern: '^[0-9a-fA-F]{64}$', type: string}
          type: object
        - {type: 'null'}
        default: null
        description: 'Names that fill `{}` in the key and the address, to list many files at once. As
          a mapping,

          each has its checksum.'
    required: [url]
    title: Download
    type: object
  Errors:
    additionalProperties: false
    properties:
      profile:
        anyOf:
        - enum: [uniform, illumina4, illumina5]
          type: string
        - items: {maximum: 0.75, minimum: 0, type: number}
          type: array
        default: uniform
        description: '`uniform`, one of polyester''s two Illumina profiles, or rates from the first base
          to the

          last, which are stretched to the read length.'
        minLength: 1
      rate: {default: 0.005, description: 'Substitutions per base, for `uniform`.', maximum: 0.75, minimum: 0,
        type: number}
    title: Errors
    type: object
  FastqLibrary:
    additionalProperties: false
    description: That of a user's own reads.
    properties:
      paired: {default: true, description: Paired or single reads., type: boolean}
      strand:
        default: unstranded
        description: '`forward`: the first read is the sense strand. `reverse`: the antisense one, as
          in dUTP.'
        enum: [unstranded, forward, reverse]
        type: string
      read_length: {default: 100, description: Bases. A shorter fragment gives a shorter read., maximum: 50000,
        minimum: 1, type: integer}
      fragment_length:
        $ref: '#/$defs/FragmentLength'
        default: {distribution: normal, mean: 250.0, sd: 25.0, table: null}
      errors:
        $ref: '#/$defs/Errors'
        default: {profile: uniform, rate: 0.005}
      positional_bias:
        default: none
        description: polyester's coverage after fragmenting RNA (`rnaf`) or cDNA (`cdnaf`).
        enum: [none, rnaf, cdnaf]
        type: string
      min_aligned_fraction: {default: 0.05, description: A sample is rejected if a smaller fraction of
          its reads aligns., maximum: 1, minimum: 0, type: number}
      trim_end: {default: 0, description: Bases to cut from the end of every read before it is quantified.,
        minimum: 0, type: integer}
      overhang: {default: true, description: 'For single reads and kallisto: count a read even if a fragment
          of the mean length would hang

          over the end of its transcript. Without this, as kallisto does by itself, a transcript that
          is

          shorter than that gets no reads, and kallisto makes its own bootstraps.', type: boolean}
    title: FastqLibrary
    type: object
  Fetching:
    additionalProperties: false
    properties:
      folder: {default: downloads, description: Where downloads go. Refer to one by its path there., format: path,
        type: string}
      mirror:
        anyOf:
        - {format: path, type: string}
        - {type: 'null'}
        default: null
        description: A folder with files of the same names, or with `.gz` added, used in place of the
          network.
      retries: {default: 3, description: Further attempts at a download that fails., maximum: 20, minimum: 0,
        type: integer}
    title: Fetching
    type: object
  Filter:
    additionalProperties: false
    properties:
      min_count: {default: 5, description: A feature is tested if it has this many estimated counts ...,
        minimum: 0, type: number}
      min_share:
        anyOf:
        - {maximum: 1, minimum: 0, type: number}
        - {type: 'null'}
        default: null
        description: '... in this share of the samples. By default in as many as the smallest group has.'
    title: Filter
    type: object
  FoldChange:
    additionalProperties: false
    properties:
      distribution:
        default: truncated_normal
        description: Of the size of a change. A fall is the reciprocal of a drawn size.
        enum: [truncated_normal, uniform, discrete]
        type: string
      floor: {default: 1.5, description: The smallest change of `truncated_normal` and `uniform`., maximum: 1000.0,
        minimum: 1, type: number}
      ceiling: {default: 3, description: The largest change of `uniform`., exclusiveMinimum: 1, maximum: 1000.0,
        type: number}
      mean: {default: 2, description: 'Of the normal distribution, before truncation.', maximum: 1000.0,
        minimum: 0.001, type: number}
      sd: {default: 2, description: Of that normal distribution., exclusiveMinimum: 0, maximum: 1000.0,
        type: number}
      values:
        default: [2]
        description: The sizes of `discrete`.
        items: {exclusiveMinimum: 1, maximum: 1000.0, type: number}
        minItems: 1
        type: array
      weights:
        anyOf:
        - items: {exclusiveMinimum: 0, type: number}
          type: array
        - {type: 'null'}
        default: null
        description: How often each of `values` is drawn. By default equally.
      table:
        anyOf:
        - {format: path, type: string}
        - {type: 'null'}
        default: null
        description: 'A table of `target_id` and `log2fc` for the tested features. It replaces the drawn
          changes;

          a feature that it does not list is unchanged.'
    title: FoldChange
    type: object
  FragmentLength:
    additionalProperties: false
    properties:
      distribution:
        default: normal
        description: '`empirical` is polyester''s, which the paper used. `table` reads `table`.'
        enum: [normal, empirical, table]
        type: string
      mean: {default: 250, description: 'Bases, for `normal`.', maximum: 50000, minimum: 1, type: number}
      sd: {default: 25, description: 'Bases, for `normal`.', maximum: 10000, minimum: 0, type: number}
      table:
        anyOf:
        - {format: path, type: string}
        - {type: 'null'}
        default: null
        description: A table of `length` and, optionally, `weight`.
    title: FragmentLength
    type: object
  Library:
    additionalProperties: false
    properties:
      paired: {default: true, description: Paired or single reads., type: boolean}
      strand:
        default: unstranded
        description: '`forward`: the first read is the sense strand. `reverse`: the antisense one, as
          in dUTP.'
        enum: [unstranded, forward, reverse]
        type: string
      read_length: {default: 100, description: Bases. A shorter fragment gives a shorter read., maximum: 50000,
        minimum: 1, type: integer}
      fragment_length:
        $ref: '#/$defs/FragmentLength'
        default: {distribution: normal, mean: 250.0, sd: 25.0, table: null}
      errors:
        $ref: '#/$defs/Errors'
        default: {profile: uniform, rate: 0.005}
      positional_bias:
        default: none
        description: polyester's coverage after fragmenting RNA (`rnaf`) or cDNA (`cdnaf`).
        enum: [none, rnaf, cdnaf]
        type: string
    title: Library
    type: object
  MethodEntry:
    anyOf:
    - {type: string}
    - additionalProperties: false
      properties:
        test: {description: A built-in or custom test., type: string}
        normalization:
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
          description: 'A built-in or custom normalization. By default the test''s usual one or, on real
            data with

            controls, `anchored`.'
        name:
          anyOf:
          - {type: string}
          - {type: 'null'}
          default: null
          description: What the results call it. By default `<test>+<normalization>`.
        options:
          additionalProperties: true
          default: {}
          description: Each goes to the test or the normalization, whichever has it.
          type: object
        sweep:
          additionalProperties:
            items: {}
            minItems: 1
            type: array
          default: {}
          description: Lists of values by option. Each combination is a method of its own.
          type: object
      required: [test]
      title: MethodEntry
      type: object
  Outliers:
    additionalProperties: false
    properties:
      fraction: {default: 0, description: The share of transcripts with an outlier in one sample., maximum: 1,
        minimum: 0, type: number}
      fold: {default: 10, description: Multiplies that sample's expected count., maximum: 1000.0, minimum: 0.001,
        type: number}
    title: Outliers
    type: object
  Programs:
    additionalProperties: false
    properties:
      kallisto:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
        description: 'A path, or a name on PATH. By default the build that its makers ship in kb-python
          or, where

          that does not start, `kallisto` on PATH.'
      salmon: {default: salmon, description: 'A path, or a name on PATH.', type: string}
      kallisto_bootstraps: {default: false, description: 'Let kallisto estimate and bootstrap real reads
          itself, which is many times slower. By default

          it aligns them, and spikebench runs the same algorithm on its equivalence classes.', type: boolean}
    title: Programs
    type: object
  Reference:
    additionalProperties: false
    properties:
      builtin: {const: human, default: human, description: The generated transcriptome. It is used unless
          `baseline` or `dataset` is given., type: string}
      transcripts:
        anyOf:
        - {maximum: 200000, minimum: 100, type: integer}
        - {type: 'null'}
        default: null
        description: 'Size of the built-in transcriptome, by default 3,000. Of your own baseline, whole
          genes are

          sampled up to this many transcripts; by default all are used.'
      baseline:
        anyOf:
        - {format: path, type: string}
        - {type: 'null'}
        default: null
        description: Your own table of `target_id`, `tpm` and `dispersion`, as `spikebench baseline` writes.
      dataset:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
        description: 'In place of `baseline`: one of the `datasets`, from which it is made.'
      fasta:
        anyOf:
        - {format: path, type: string}
        - {type: 'null'}
        default: null
        description: The sequences of your own transcripts. The `counts` engine can do without.
      intersect: {default: false, description: 'Leave out the sequences of `fasta` that the baseline does
          not list. By default they are

          transcripts without expression.', type: boolean}
      spike_ins:
        default: ercc
        description: 'What is added to each sample: a kit, or the RNA of another species.'
        enum: [ercc, sirv, sequins, foreign]
        type: string
      foreign_transcripts: {default: 2000, description: Size of that species' transcriptome., maximum: 200000,
        minimum: 100, type: integer}
      ercc_fasta:
        anyOf:
        - {format: path, type: string}
        - {type: 'null'}
        default: null
        description: The real ERCC sequences. Without them, random ones of the right lengths stand in.
    title: Reference
    type: object
  Resampling:
    additionalProperties: false
    properties:
      kind:
        description: '`null` (in quotes) draws two groups from samples that do not differ. `self_consistency`

          tests a few samples of each group, and takes the result on the rest as the truth.'
        enum: ['null', self_consistency]
        type: string
      draws: {default: 20, description: How often., maximum: 1000, minimum: 1, type: integer}
      size: {default: 3, description: Samples drawn for each group., minimum: 2, type: integer}
      strata:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
        description: 'For `null`: a column, such as the lab. Both groups get the same mix of its levels.'
      within:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
        description: 'For `null`, in place of `strata`: each draw takes all its samples from one level
          of this

          column, chosen in proportion to its size.'
      splits:
        anyOf:
        - {format: path, type: string}
        - {type: 'null'}
        default: null
        description: 'For `self_consistency`: a table of `draw` and `sample` that lists the few, instead
          of

          drawing them.'
    required: [kind]
    title: Resampling
    type: object
  Rrna:
    additionalProperties: false
    properties:
      share: {default: 0.8, description: 'Of the first group''s RNA, by mass. It is never sequenced, and
          matters to `per_total_rna`.', exclusiveMaximum: 1, minimum: 0, type: number}
      change: {default: 1, description: Multiplies the rRNA of the second group., maximum: 1000.0, minimum: 0.001,
        type: number}
      variation: {default: 0, description: Scatter of its logarithm between samples., maximum: 2, minimum: 0,
        type: number}
    title: Rrna
    type: object
  SpikeIns:
    additionalProperties: false
    properties:
      fraction: {default: 0.02, description: Their share of the first group's molecules. 0 adds none.,
        maximum: 0.9, minimum: 0, type: number}
      mix:
        default: [1, 1]
        description: Which of the kit's first two mixes each group gets.
        maxItems: 2
        minItems: 2
        prefixItems:
        - enum: [1, 2]
          type: integer
        - enum: [1, 2]
          type: integer
        type: array
      added:
        default: per_cell
        description: The same amount for each cell, or for each microgram of RNA, rRNA included.
        enum: [per_cell, per_total_rna]
        type: string
      dosing_error:
        default: [0, 0]
        description: 'Standard deviation of the natural logarithm of a sample''s dose, in the first and
          the second

          group. One number means both.'
        anyOf:
        - maxItems: 2
          minItems: 2
          prefixItems:
          - {maximum: 2, minimum: 0, type: number}
          - {maximum: 2, minimum: 0, type: number}
          type: array
        - {type: number}
      dosing_bias: {default: 1, description: Multiplies the dose of the second group., maximum: 1000.0,
        minimum: 0.001, type: number}
      recovery_sd: {default: 0, description: 'Scatter of the log recovery between spike-ins, the same
          in every sample.', maximum: 2, minimum: 0, type: number}
      recovery_noise: {default: 0, description: 'The same, drawn anew for each sample.', maximum: 2, minimum: 0,
        type: number}
      group_recovery_sd: {default: 0, description: 'Standard deviation, over spike-ins, of the natural
          logarithm of the second group''s recovery

          over the first''s, as between library batches.', maximum: 2, minimum: 0, type: number}
      dispersion:
        anyOf:
        - enum: [measured, endogenous]
          type: string
        - {maximum: 100, minimum: 0, type: number}
        default: measured
        description: 'Their negative binomial dispersion. `measured` is the baseline''s, if it has one
          for them, or

          else 0.01, as in public data. `endogenous` is that of transcripts of similar TPM, as in the

          paper.'
      set_aside: {default: true, description: 'The usual normalizations, and the tests after them, leave
          the controls out. The paper''s

          did not.', type: boolean}
    title: SpikeIns
    type: object
  Study:
    additionalProperties: false
    properties:
      replicates:
        default: [5, 5]
        description: Samples in the first and the second group. One number means both.
        anyOf:
        - maxItems: 2
          minItems: 2
          prefixItems:
          - {maximum: 500, minimum: 2, type: integer}
          - {maximum: 500, minimum: 2, type: integer}
          type: array
        - {type: integer}
      depth:
        anyOf:
        - {maximum: 2000000000, minimum: 1000, type: integer}
        - {type: 'null'}
        default: null
        description: Reads, or pairs, in a sample. By default 150 for each transcript, as in the paper.
      depth_variation: {default: 0.025, description: Scatter of the log depth within each group., maximum: 2,
        minimum: 0, type: number}
      relative_depths:
        anyOf:
        - items: {maximum: 1000.0, minimum: 0.001, type: number}
          type: array
        - {type: 'null'}
        default: null
        description: A multiplier of the depth for each sample, the first group's first.
      feature_level:
        default: transcript
        description: The features for which changes are drawn, and which are tested and scored.
        enum: [transcript, gene]
        type: string
      changed_fraction: {default: 0.05, description: The fraction of all features that change. They are
          drawn among the eligible ones., maximum: 1, minimum: 0, type: number}
      eligible_tpm: {default: 1, description: The lowest baseline TPM of a feature that may change., minimum: 0,
        type: number}
      tested_changed_fraction:
        anyOf:
        - {maximum: 1, minimum: 0, type: number}
        - {type: 'null'}
        default: null
        description: 'In place of those two: the chance that a feature changes, whatever its expression.
          It is

          then about the share of the tested features that change.'
      up_fraction: {default: 0.5, description: The share of the changes that are rises., maximum: 1, minimum: 0,
        type: number}
      fold_change:
        $ref: '#/$defs/FoldChange'
        default:
          distribution: truncated_normal
          floor: 1.5
          ceiling: 3.0
          mean: 2.0
          sd: 2.0
          values: [2.0]
          weights: null
          table: null
      isoform_switch_fraction: {default: 0, description: 'The fraction of multi-isoform genes whose two
          major isoforms exchange their copies in the

          second group, at a constant gene total.', maximum: 1, minimum: 0, type: number}
      global_shift: {default: 1, description: 'Multiplies every endogenous transcript in the second group,
          but for reference genes.', maximum: 1000.0, minimum: 0.001, type: number}
      total_rna_change:
        anyOf:
        - maxItems: 2
          minItems: 2
          prefixItems:
          - {exclusiveMinimum: 0, type: number}
          - {exclusiveMinimum: 0, type: number}
          type: array
        - {type: 'null'}
        default: null
        description: Changes are drawn again, up to 2,000 times, until the total's change is in this range.
      dispersion_scale: {default: 1, description: Multiplies the baseline's dispersions. 0 gives Poisson
          counts., maximum: 100, minimum: 0, type: number}
      coexpression: {default: true, description: 'Features vary together between replicates, as the baseline''s
          loadings describe. Without it

          they are independent, as in the paper.', type: boolean}
      spike_ins:
        $ref: '#/$defs/SpikeIns'
        default:
          fraction: 0.02
          mix: [1, 1]
          added: per_cell
          dosing_error: [0.0, 0.0]
          dosing_bias: 1.0
          recovery_sd: 0.0
          recovery_noise: 0.0
          group_recovery_sd: 0.0
          dispersion: measured
          set_aside: true
      rrna:
        $ref: '#/$defs/Rrna'
        default: {share: 0.8, change: 1.0, variation: 0.0}
      reference_genes: {default: 0, description: 'Use this many well-expressed transcripts, held constant,
          as controls instead of spike-ins.', maximum: 1000, minimum: 0, type: integer}
      gc_bias:
        anyOf:
        - enum: [none, random]
          type: string
        - items: {maximum: 7, minimum: 0, type: integer}
          type: array
        default: none
        description: 'One of polyester''s seven curves for each sample: at random, or listed (0 is no
          bias).'
      batch_effect:
        $ref: '#/$defs/BatchEffect'
        default: {fraction: 0.0, sd: 0.5, batches: 2, assignments: null, in_design: true}
      outliers:
        $ref: '#/$defs/Outliers'
        default: {fraction: 0.0, fold: 10.0}
      thinning:
        $ref: '#/$defs/Thinning'
        default: {counts: null, samples: null, features: null, spike_ins: null, spike_in_counts: null,
          keep_spike_ins: false}
      engine:
        default: kallisto
        description: What turns true counts into estimates. With `thinning` it is `counts`.
        enum: [kallisto, salmon, classes, counts]
        type: string
      bootstraps: {default: 10, description: For each sample. The `counts` engine has none., maximum: 1000,
        minimum: 0, type: integer}
      library:
        $ref: '#/$defs/Library'
        default:
          paired: true
          strand: unstranded
          read_length: 100
          fragment_length: {distribution: normal, mean: 250.0, sd: 25.0, table: null}
          errors: {profile: uniform, rate: 0.005}
          positional_bias: none
      keep_reads: {default: false, description: Write the reads of `kallisto` and `salmon` to disk as
          well., type: boolean}
      filter:
        $ref: '#/$defs/Filter'
        default: {min_count: 5.0, min_share: null}
      experiments: {default: 1, description: 'Independent repeats, of each point of a sweep.', maximum: 20000,
        minimum: 1, type: integer}
      methods:
        anyOf:
        - items: {$ref: '#/$defs/MethodEntry'}
          maxItems: 200
          minItems: 1
          type: array
        - {type: 'null'}
        default: null
        description: Replaces the top-level `methods` for this study.
      reference:
        anyOf:
        - {$ref: '#/$defs/Reference'}
        - {type: 'null'}
        default: null
        description: Replaces the top-level `reference` for this study.
      sweep:
        additionalProperties:
          items: {}
          type: array
        default: {}
        description: Lists of values by dotted key. The study is their cross product.
        type: object
    title: Study
    type: object
  Thinning:
    additionalProperties: false
    properties:
      counts:
        anyOf:
        - {format: path, type: string}
        - {type: 'null'}
        default: null
        description: 'A real count table of samples that do not differ. Changes are thinned into it, in
          place of

          the reference and the negative binomial.'
      samples:
        anyOf:
        - items: {type: string}
          type: array
        - {type: 'null'}
        default: null
        description: The columns to draw the groups from. By default all that hold counts.
      features:
        anyOf:
        - {minimum: 100, type: integer}
        - {type: 'null'}
        default: null
        description: For speed, use only this many of the expressed features, spread evenly over expression.
      spike_ins:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
        description: A regular expression for the table's own spike-ins, if they are not of a kit.
      spike_in_counts:
        anyOf:
        - {format: path, type: string}
        - {type: 'null'}
        default: null
        description: Their table, if they have their own.
      keep_spike_ins: {default: false, description: 'Use those, with the dosing error that they really
          had, in place of simulated ones.', type: boolean}
    title: Thinning
    type: object
  Truth:
    additionalProperties: false
    description: 'What really changed: a `table` with `id`, `first` and `second`, or a `global_shift`.'
    properties:
      table:
        anyOf:
        - {format: path, type: string}
        - {type: 'null'}
        default: null
        description: Copies per cell, measured by other means.
      id: {default: '', description: Its column of IDs., type: string}
      first:
        default: []
        description: Its columns for the first group.
        items: {type: string}
        type: array
      second:
        default: []
        description: Its columns for the second group.
        items: {type: string}
        type: array
      genes:
        anyOf:
        - {format: path, type: string}
        - {type: 'null'}
        default: null
        description: A transcript-to-gene map, if the table lists genes and transcripts are tested.
      global_shift:
        anyOf:
        - {exclusiveMinimum: 0, type: number}
        - {type: 'null'}
        default: null
        description: 'The designed fold change of every endogenous feature, as when known amounts of one
          RNA were

          compared.'
    title: Truth
    type: object
