# Needs comparisons. Makes each method's scale, and its table of fold changes and p-values.


rule differential:
    """One tool's methods, which share its start-up and often their computation."""
    input:
        track(
            "differential",
            comparisons=f"{RESULTS}/quantify/{{name}}/{{chunk}}.h5",
            scales=plan.get_scale_directory,
            scripts=lambda w: list_user_files(plan.get_methods(w).specs),
            tables=plan.list_imported_tables,
            compiled=lambda w: list_compile_markers(plan.get_methods(w).specs),
        ),
    output:
        directory(f"{RESULTS}/differential/{{name}}/{{chunk}}/{{group}}"),
    log:
        f"{LOGS}/differential/{{name}}/{{chunk}}/{{group}}.log",
    conda:
        ENVIRONMENT
    resources:
        **declare_resources("test", sizes.estimate_testing),
    params:
        methods=lambda w: plan.get_methods(w).params,
        modules=lambda w: list_modules(plan.get_methods(w).specs),
    script:
        f"{SCRIPTS}/differential.py"
