"""Time gene-level studies, export and imported results through each interface that has them."""

from functools import partial

import yaml

import spikebench
from tests.speed.timing import Timing, time_call, time_spikebench

SIZES = {"small": 20_000, "large": 200_000}
EXPERIMENT_COUNT = 5


def measure_stage(size, directory):
    study = {"engine": "counts", "experiments": EXPERIMENT_COUNT, "changed_fraction": 0.2}
    config = {"reference": {"transcripts": SIZES[size]}, "methods": ["voom+tmm"]}
    label = f"{EXPERIMENT_COUNT} experiments of {SIZES[size]:,} transcripts"

    def time_config(*arguments, **settings):
        (directory / "c.yaml").write_text(yaml.safe_dump(config | settings))
        return time_spikebench(*arguments, "--configfile", "c.yaml", cwd=directory)

    run = partial(spikebench.benchmark, progress=False)
    for level in ("gene", "transcript"):
        config["studies"] = {"a": study | {"feature_level": level}}
        job = f"{level} level, {label}"
        yield Timing(job, "Python", time_call(partial(run, **config)))
        yield Timing(job, "workflow", time_config("run", "--cores", 2, results=level))

    config["results"] = "transcript"
    yield Timing(f"export, {label}", "command line", time_config("export", "--out", "exported"))
    benchmark = run(**config)
    experiments = [benchmark.get_experiment("a", index + 1) for index in range(EXPERIMENT_COUNT)]
    cost = time_call(lambda: [item.write(directory / str(item.seed)) for item in experiments])
    yield Timing(f"export, {label}", "Python", cost)

    for number, experiment in enumerate(experiments, 1):
        experiment.results["voom+tmm"].dropna().to_csv(directory / f"{number}.tsv", sep="\t")
    table = {"table": f"{directory}/{{experiment}}.tsv", "uses_controls": False}
    config |= {"custom": {"tests": {"imported": table}}, "methods": ["imported+tmm"]}
    yield Timing(f"import, {label}", "Python", time_call(partial(run, **config)))
    yield Timing(f"import, {label}", "workflow", time_config("run", "--cores", 2))
