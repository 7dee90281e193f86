# Needs the summary. Makes the figures and the page.


rule report:
    """The page, and figures/. The previews are the copies that `snakemake --report` shows."""
    input:
        track("report", tables=f"{RESULTS}/summary"),
    output:
        page=report(f"{RESULTS}/report.html", caption="../report/page.rst", category="Report"),
        previews=report(
            directory(f"{RESULTS}/report"),
            patterns=["{figure}.png"],
            caption="../report/figure.rst",
            category="Figures",
            labels={"figure": "{figure}"},
        ),
        text=f"{RESULTS}/summary.txt",
    log:
        f"{LOGS}/report.log",
    conda:
        ENVIRONMENT
    resources:
        **declare_resources("report", sizes.estimate_summary),
    params:
        resolved=plan.config.to_resolved_dict(),
    script:
        f"{SCRIPTS}/report.py"


rule publish:
    """Make each figure and each table of a dataset a target, though the data decide which exist."""
    input:
        get_publishing_output,
    output:
        update(f"{RESULTS}/{{file}}"),
    log:
        local(".snakemake/spikebench/publish/{file}.log"),
    wildcard_constraints:
        file=workflow_run.get_published_pattern(),
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        "test -e {output:q} || (echo spikebench: error: the results have no {output:q}; exit 1) >&2"
