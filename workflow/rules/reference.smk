# Needs `reference`. Makes the transcripts and spike-ins, and the kernels that later jobs load.


rule reference:
    """Abundances, dispersions and lengths."""
    input:
        track(
            "reference",
            files=lambda w: plan.references[w.reference].files,
            baseline=lambda w: plan.references[w.reference].baseline,
        ),
    output:
        f"{RESULTS}/{{reference}}/transcripts.parquet",
    log:
        f"{LOGS}/{{reference}}/transcripts.log",
    conda:
        ENVIRONMENT
    resources:
        **declare_resources("reference", sizes.estimate_reference),
    params:
        reference=lambda w: plan.references[w.reference].settings,
        seed=plan.config.seed,
    script:
        f"{SCRIPTS}/reference.py"


rule sequences:
    """The FASTA file that reads are drawn from."""
    input:
        track(
            "sequences",
            files=lambda w: plan.references[w.reference].files,
            baseline=lambda w: plan.references[w.reference].baseline,
            table=f"{RESULTS}/{{reference}}/transcripts.parquet",
        ),
    output:
        f"{RESULTS}/{{reference}}/transcripts.fa",
    log:
        f"{LOGS}/{{reference}}/sequences.log",
    conda:
        ENVIRONMENT
    resources:
        **declare_resources("sequences", sizes.estimate_reference),
    params:
        reference=lambda w: plan.references[w.reference].settings,
        seed=plan.config.seed,
    script:
        f"{SCRIPTS}/sequences.py"


rule compile:
    """Compile once, not in every job. The output is a marker; numba keeps the code."""
    input:
        track("compile"),
    output:
        f"{RESULTS}/compiled/{{family}}",
    log:
        f"{LOGS}/compiled/{{family}}.log",
    conda:
        ENVIRONMENT
    resources:
        **declare_resources("compile"),
    script:
        f"{SCRIPTS}/compile.py"
