# Needs the reference. Makes each experiment's copies per cell and true counts.


rule simulate:
    """One chunk of experiments."""
    input:
        track(
            "simulate",
            reference=lambda w: plan.get_reference_file(w, "transcripts.parquet"),
            tables=lambda w: plan.get_chunk(w).files,
        ),
    output:
        directory(f"{RESULTS}/simulate/{{name}}/{{chunk}}"),
    log:
        f"{LOGS}/simulate/{{name}}/{{chunk}}.log",
    wildcard_constraints:
        chunk=r"\d+",
    conda:
        ENVIRONMENT
    resources:
        **declare_resources("simulate", sizes.estimate_comparisons),
    params:
        tasks=lambda w: plan.get_chunk(w).serialize_tasks(SimulationTask),
    script:
        f"{SCRIPTS}/simulate.py"
