# Needs the files of `datasets`. Makes comparisons, and baselines, from real data.


checkpoint list_files:
    """Check a sample table, and list the files that it names."""
    input:
        track("list_files", samples=lambda w: get_dataset(w).config.samples),
    output:
        f"{RESULTS}/quantify/{{name}}/files.json",
    log:
        f"{LOGS}/quantify/{{name}}/files.log",
    conda:
        ENVIRONMENT
    resources:
        **declare_resources("small"),
    params:
        dataset=lambda w: get_dataset(w).sample_settings,
        pending_paths=lambda w: list(map(str, plan.list_pending_paths(w.name))),
    script:
        f"{SCRIPTS}/list_files.py"


rule index_dataset:
    """The index against which a dataset's FASTQ files are quantified."""
    input:
        track("index_dataset", fasta=lambda w: get_dataset(w).config.fasta),
    output:
        directory(f"{RESULTS}/quantify/{{name}}/index"),
    log:
        f"{LOGS}/quantify/{{name}}/index.log",
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        **declare_resources("index", sizes.estimate_comparisons),
    params:
        quantifier=lambda w: get_dataset(w).config.quantifier,
        programs=lambda w: plan.get_programs(get_dataset(w).config.quantifier),
    script:
        f"{SCRIPTS}/index.py"


rule quantify_fastq:
    """One real sample, with all its lanes."""
    input:
        track(
            "quantify_fastq",
            reads=lambda w: sum(read_sample_files(w).get_reads(w.sample)["lanes"], []),
            tables=lambda w: get_dataset(w).config.library.fragment_length.table,
            indexed=f"{RESULTS}/quantify/{{name}}/index",
        ),
    output:
        directory(f"{RESULTS}/quantify/{{name}}/samples/{{sample}}"),
    log:
        f"{LOGS}/quantify/{{name}}/samples/{{sample}}.log",
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        **declare_resources("fastq"),
    params:
        sample=lambda w: read_sample_files(w).get_reads(w.sample),
        library=lambda w: get_dataset(w).config.library.model_dump(mode="json"),
        bootstraps=lambda w: get_dataset(w).config.bootstraps,
        seed=lambda w: derive_seed(get_dataset(w).seed, w.sample),
        quantifier=lambda w: get_dataset(w).config.quantifier,
        programs=lambda w: plan.get_programs(get_dataset(w).config.quantifier, quantifies=True),
    script:
        f"{SCRIPTS}/quantify_fastq.py"


rule load:
    """Join, check and filter the counts, and draw the comparisons."""
    input:
        track("load", files=list_dataset_files, quantified=list_quantified_samples),
    output:
        f"{RESULTS}/quantify/{{name}}/{{chunk}}.h5",
    log:
        f"{LOGS}/quantify/{{name}}/{{chunk}}.log",
    wildcard_constraints:
        chunk="real",
    conda:
        ENVIRONMENT
    resources:
        **declare_resources("comparisons", sizes.estimate_comparisons),
    params:
        dataset=lambda w: get_dataset(w).settings,
        seed=lambda w: get_dataset(w).seed,
        needs=lambda w: get_dataset(w).needs,
    script:
        f"{SCRIPTS}/load.py"


rule baseline:
    """Abundances and dispersions to simulate from."""
    input:
        track("baseline", files=list_dataset_files, quantified=list_quantified_samples),
    output:
        table=f"{RESULTS}/baseline/{{name}}.tsv",
        settings=f"{RESULTS}/baseline/{{name}}.yaml",
    log:
        f"{LOGS}/baseline/{{name}}.log",
    wildcard_constraints:
        name=match_any(plan.datasets),
    conda:
        ENVIRONMENT
    resources:
        **declare_resources("comparisons", sizes.estimate_comparisons),
    params:
        dataset=lambda w: get_dataset(w).settings,
        # The settings name the table, so a move changes them.
        table=lambda w: f"{plan.results}/baseline/{w.name}.tsv",
    script:
        f"{SCRIPTS}/baseline.py"
