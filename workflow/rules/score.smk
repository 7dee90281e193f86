# Needs results and, for simulations, the truth. Makes scores.tsv and the other tables.


rule score:
    """FDR, sensitivity and the error of each scale, for one chunk."""
    input:
        track(
            "score",
            simulated=f"{RESULTS}/simulate/{{name}}/{{chunk}}",
            comparisons=f"{RESULTS}/quantify/{{name}}/{{chunk}}.h5",
            results=plan.list_result_directories,
        ),
    output:
        directory(f"{RESULTS}/score/{{name}}/{{chunk}}"),
    log:
        f"{LOGS}/score/{{name}}/{{chunk}}.log",
    wildcard_constraints:
        chunk=r"\d+",
    conda:
        ENVIRONMENT
    resources:
        **declare_resources("score", sizes.estimate_scoring),
    params:
        study=lambda w: plan.get_chunk(w).study,
        tasks=lambda w: plan.get_chunk(w).serialize_tasks(ScoringTask),
        methods=lambda w: plan.get_methods(w).params,
    script:
        f"{SCRIPTS}/score.py"


rule score_dataset:
    """Calls and diagnostics, or the scores of resampling. It also writes datasets/NAME/."""
    input:
        track(
            "score_dataset",
            comparisons=f"{RESULTS}/quantify/{{name}}/real.h5",
            results=plan.list_result_directories,
            truth=lambda w: get_dataset(w).config.truth_files,
            quantified=list_quantified_samples,
        ),
    output:
        directory(f"{RESULTS}/score/{{name}}/real"),
    log:
        f"{LOGS}/score/{{name}}/real.log",
    conda:
        ENVIRONMENT
    resources:
        **declare_resources(
            "normalize", lambda w: sizes.estimate_comparisons(w, loads_kernels=True)
        ),
    params:
        dataset=lambda w: get_dataset(w).name,
        truth=lambda w: get_dataset(w).truth,
        samples=lambda w: list(read_sample_files(w).lanes),
        is_null=lambda w: get_dataset(w).is_null,
        methods=lambda w: plan.get_methods(w).params,
    script:
        f"{SCRIPTS}/score_dataset.py"


rule icobra:
    """Any experiment's table can be asked for by name. `all` makes each study's first."""
    input:
        track(
            "icobra",
            simulated=lambda w: get_chunk_path("simulate", w),
            comparisons=lambda w: f"{get_chunk_path('quantify', w)}.h5",
            results=lambda w: plan.list_result_directories(plan.find_chunk_wildcards(w)),
        ),
    output:
        f"{RESULTS}/icobra/{{name}}/{{experiment}}.tsv",
    log:
        f"{LOGS}/icobra/{{name}}/{{experiment}}.log",
    conda:
        ENVIRONMENT
    resources:
        **declare_resources(
            "score",
            lambda w: sizes.estimate_comparisons(plan.find_chunk_wildcards(w), bootstraps=0),
        ),
    script:
        f"{SCRIPTS}/icobra.py"


rule summarize:
    """Means and intervals over experiments."""
    input:
        track(
            "summarize",
            scores=lambda w: [f"{plan.results}/score/{path}" for path in plan.chunk_paths],
        ),
    output:
        tables=directory(f"{RESULTS}/summary"),
        public=[
            report(f"{RESULTS}/{table}", caption="../report/table.rst", category="Tables")
            for table in plan.public_tables
        ],
    log:
        f"{LOGS}/summarize.log",
    conda:
        ENVIRONMENT
    resources:
        **declare_resources("summary", sizes.estimate_summary),
    params:
        target_sensitivity=plan.config.target_sensitivity,
    script:
        f"{SCRIPTS}/summarize.py"
