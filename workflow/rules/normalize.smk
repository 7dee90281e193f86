# Needs comparisons. Makes the scales of custom methods. Only `oracle` is handed the true one.


rule normalize:
    """Built-in methods normalize in their `differential` job, which saves starting another."""
    input:
        track(
            "normalize",
            comparisons=f"{RESULTS}/quantify/{{name}}/{{chunk}}.h5",
            scripts=lambda w: list_user_files(plan.get_methods(w).normalizations),
            compiled=lambda w: list_compile_markers(plan.get_methods(w).normalizations),
        ),
    output:
        directory(f"{RESULTS}/normalize/{{name}}/{{chunk}}/{{group}}"),
    log:
        f"{LOGS}/normalize/{{name}}/{{chunk}}/{{group}}.log",
    conda:
        ENVIRONMENT
    resources:
        **declare_resources("normalize", sizes.estimate_normalizing),
    params:
        methods=lambda w: plan.get_methods(w).params,
        modules=lambda w: list_modules(plan.get_methods(w).normalizations),
    script:
        f"{SCRIPTS}/normalize.py"
