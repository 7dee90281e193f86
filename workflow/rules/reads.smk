# Needs true counts and an index. Makes a real quantifier's output, and keeps no reads unless asked.


rule reads:
    """Synthesis and the quantifier share a job, since a pipe between jobs fails on clusters."""
    input:
        track(
            "reads",
            simulated=f"{RESULTS}/simulate/{{name}}/{{chunk}}",
            fasta=lambda w: plan.get_reference_file(w, "transcripts.fa"),
            indexed=lambda w: plan.get_reference_file(w, plan.get_chunk(w).engine),
            tables=lambda w: plan.get_chunk(w).files,
            compiled=f"{RESULTS}/compiled/reads",
        ),
    output:
        directory(f"{RESULTS}/reads/{{name}}/{{chunk}}/{{part}}"),
    log:
        f"{LOGS}/reads/{{name}}/{{chunk}}/{{part}}.log",
    conda:
        ENVIRONMENT
    threads: sizes.count_sequencing_threads
    resources:
        **declare_resources("reads", sizes.estimate_sequencing),
    params:
        tasks=lambda w: plan.get_chunk(w).serialize_sequencing_tasks(w.part),
        quantifier=lambda w: plan.get_chunk(w).engine,
        programs=lambda w: plan.get_programs(plan.get_chunk(w).engine, quantifies=True),
    script:
        f"{SCRIPTS}/reads.py"
