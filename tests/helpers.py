"""Small datasets and workflow runners for use in several test modules."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import yaml

import spikebench
from spikebench.core.comparison import Comparison
from spikebench.core.count_data import Bootstraps, CountData, compute_rates
from spikebench.core.data_properties import DataProperties
from spikebench.datasets.formulas import build_design
from spikebench.methods.catalog import NORMALIZATIONS
from spikebench.methods.loading import load_function
from spikebench.methods.runner import normalize, run_methods
from spikebench.methods.selection import MethodList, Step

ROOT = Path(__file__).parents[1]
R_OUTPUTS = ROOT / "tests" / "r_outputs"
TINY_CONFIG = {
    "reference": {"transcripts": 600},
    "defaults": {"engine": "counts", "replicates": 3},
    "studies": {"up": {"changed_fraction": 0.15, "up_fraction": 0.9}},
    "methods": ["voom+total", "voom+alr"],
}


def read(path, **options):
    """Read the TSV file `path`, passing `options` to `pandas.read_csv`."""
    return pd.read_csv(path, sep="\t", **options)


def read_r_output(name, root=R_OUTPUTS):
    """Read the stored R output `name` from `root`."""
    return read(root / "expected" / f"{name}.tsv.gz", index_col=0)


def read_r_input():
    """Return the counts, samples and control IDs from which the stored R outputs were computed."""
    directory = R_OUTPUTS / "input"
    tables = (read(directory / name, index_col=0) for name in ("counts.tsv.gz", "samples.tsv"))
    return *tables, (directory / "controls.txt").read_text().split()


def analyze_r_input(method, **options):
    """Analyze the input of the stored R outputs with `method`, without filtering."""
    counts, samples, controls = read_r_input()
    return spikebench.analyze(
        counts, samples, [method], controls=controls, spike_ins="none", min_count=0, **options
    )


def compute_log10_errors(actual, expected):
    """Return the absolute log10 ratios of two series of p-values, or infinity where one is NaN."""
    actual, expected = actual.align(expected)
    errors = np.abs(np.log10(actual / expected)).mask(actual == expected, 0)
    return errors[actual.notna() | expected.notna()].fillna(np.inf)


def create_toy_data(seed=0, features=400, replicates=4):
    """Simulate negative binomial counts with bootstraps. The first 12 features are controls."""
    rng, sample_count = np.random.default_rng(seed), 2 * replicates
    means = rng.lognormal(5, 1.3, (features, 1)) * rng.lognormal(0, 0.2, sample_count)
    means[-features // 5 :, replicates:] *= 3
    counts = rng.poisson(means * rng.gamma(12, 1 / 12, means.shape)) + 1.0
    names = pd.Index([f"t{n:03d}" for n in range(features)])
    conditions = {
        "condition": ["A"] * replicates + ["B"] * replicates,
        "batch": ["x", "y"] * replicates,
    }
    samples = pd.DataFrame(conditions, [f"s{n}" for n in range(sample_count)])
    lengths = np.tile(rng.uniform(400, 3000, (features, 1)), sample_count)
    bootstrap_counts = [
        rng.poisson(counts[:, [n]], (features, 12)).astype(np.float32) for n in range(sample_count)
    ]
    return CountData(
        names,
        samples,
        counts,
        lengths[:, 0],
        lengths,
        compute_rates(counts, lengths).sum(axis=0),
        tuple(
            Bootstraps(
                replicate_counts, compute_rates(replicate_counts, lengths[:, :1]).sum(axis=0)
            )
            for replicate_counts in bootstrap_counts
        ),
        spike_ins=names[:12],
        controls=pd.DataFrame(1.0, names[:12], samples.index),
    )


def compute_outcomes(
    data, entries, formula="~condition", contrast=None, custom=None, true_scale=None
):
    """Run the methods `entries` on `data`, and return their outcomes by method name."""
    methods = MethodList(entries=entries, custom=custom or {}).resolve(DataProperties(truth=True))
    design = build_design(data.samples, formula, contrast)
    (run,) = run_methods(
        methods, [Comparison("test", data, design, 1, true_scale=true_scale, draw=1)]
    )
    return run.results


def compute_builtin_scale(name, data, design=None):
    """Run the built-in normalization `name` on `data`."""
    spec = NORMALIZATIONS[name]
    return normalize(Step(spec, load_function(spec), {}), Comparison("test", data, design, 1))


def compute_result_table(data, method, **options):
    """Run `method` on `data`, and return its result table indexed by `target_id`."""
    (outcome,) = compute_outcomes(data, [method], **options).values()
    assert not outcome.error
    return outcome.value.to_frame(data.features).set_index("target_id")


def wait_for_exit(pid):
    """Return whether process `pid` exits within a minute. A kill takes effect asynchronously."""
    for _ in range(600):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.1)
    return False


def build_workflow_command(directory, config, *arguments, root=ROOT, cores=2):
    """Write `config` to `directory`, and return the Snakemake command that runs it."""
    Path(directory, "test.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    prefix = [sys.executable, "-m", "snakemake", "-s", root / "workflow" / "Snakefile"]
    return list(map(str, [*prefix, *arguments, "--cores", cores, "--configfile", "test.yaml"]))


def run_workflow(directory, config, *arguments, succeeds=True, env=None, **options):
    """Run `config` in `directory`, assert the exit status, and return stdout with stderr."""
    command = build_workflow_command(directory, config, *arguments, **options)
    process = subprocess.run(
        command,
        cwd=directory,
        env=env,
        text=True,
        timeout=1800,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert (process.returncode == 0) == succeeds, process.stdout[-4000:]
    return process.stdout
