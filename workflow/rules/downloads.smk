# Needs the network, or `fetching.mirror`. Makes the files of `downloads`.


rule fetch:
    """Only download: for clusters whose compute nodes are offline."""
    input:
        local(list(map(str, plan.config.files_to_fetch))),
    localrule: True


rule download:
    """Fetch one file, and check it."""
    output:
        local(f"{plan.config.fetching.folder}/{{file}}"),
    log:
        f"{LOGS}/downloads/{{file}}.log",
    wildcard_constraints:
        file=plan.download_pattern,
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **declare_resources("download"),
    params:
        download=plan.get_download,
        fetching=plan.config.fetching.model_dump(mode="json"),
    script:
        f"{SCRIPTS}/fetch.py"
