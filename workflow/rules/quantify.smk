# Needs true counts, and what the engine works from. Makes the comparisons that methods see.


rule index:
    """A quantifier's index of the reference."""
    input:
        track("index", fasta=lambda w: [plan.results / w.reference / "transcripts.fa"]),
    output:
        directory(f"{RESULTS}/{{reference}}/{{quantifier}}"),
    log:
        f"{LOGS}/{{reference}}/{{quantifier}}.log",
    wildcard_constraints:
        quantifier="kallisto|salmon",
    conda:
        ENVIRONMENT
    threads: sizes.count_index_threads
    resources:
        **declare_resources("index", sizes.estimate_reference),
    params:
        quantifier=lambda w: w.quantifier,
        programs=lambda w: plan.get_programs(w.quantifier),
    script:
        f"{SCRIPTS}/index.py"


rule calibrate:
    """Once for each reference and read model. Its sequences stay out of the results."""
    input:
        track(
            "calibrate",
            files=lambda w: plan.calibrations[w.key].reference.files,
            baseline=lambda w: plan.calibrations[w.key].reference.baseline,
            table=lambda w: plan.get_reference_file(w, "transcripts.parquet"),
            tables=lambda w: plan.calibrations[w.key].library.fragment_length.table,
        ),
    output:
        f"{RESULTS}/quantify/calibration-{{key}}.npz",
    log:
        f"{LOGS}/quantify/calibration-{{key}}.log",
    conda:
        ENVIRONMENT
    resources:
        **declare_resources("calibrate", sizes.estimate_calibration),
    params:
        reference=lambda w: plan.calibrations[w.key].reference.settings,
        library=lambda w: plan.calibrations[w.key].library.model_dump(mode="json"),
        depth=lambda w: plan.calibrations[w.key].depth,
        seed=plan.config.seed,
    script:
        f"{SCRIPTS}/calibrate.py"


rule quantify:
    """Estimates, summed to genes if asked, and filtered."""
    input:
        track(
            "quantify",
            simulated=f"{RESULTS}/simulate/{{name}}/{{chunk}}",
            reference=lambda w: plan.get_reference_file(w, "transcripts.parquet"),
            tables=lambda w: plan.get_chunk(w).files,
            engine=plan.list_engine_inputs,
            compiled=lambda w: (
                plan.list_compile_markers("classes") if plan.get_chunk(w).calibration else []
            ),
        ),
    output:
        f"{RESULTS}/quantify/{{name}}/{{chunk}}.h5",
    log:
        f"{LOGS}/quantify/{{name}}/{{chunk}}.log",
    wildcard_constraints:
        chunk=r"\d+",
    conda:
        ENVIRONMENT
    resources:
        **declare_resources("comparisons", sizes.estimate_comparisons),
    params:
        tasks=lambda w: plan.get_chunk(w).serialize_tasks(QuantificationTask),
    script:
        f"{SCRIPTS}/quantify.py"
