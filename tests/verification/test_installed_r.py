"""Comparisons with the installed R, on real data and on designs that the stored outputs lack."""

import subprocess

import numpy as np
import pandas as pd
import pytest

from spikebench import analyze
from spikebench.core.count_data import passes_filter
from spikebench.core.installation import RESOURCES
from tests.helpers import ROOT, compute_log10_errors, read


def load_bottomly(data_directory):
    strains = (
        read(data_directory / "bottomly2011/bottomly_phenodata.tsv")
        .groupby("strain")
        .head(3)
        .sort_values("strain")
    )
    return read(data_directory / "bottomly2011/bottomly_count_table.tsv.gz", index_col=0)[
        strains["sample.id"]
    ]


def load_yeast(data_directory):
    files = sorted(data_directory.glob("marguerat2012/kallisto/*/abundance.tsv"))
    return pd.DataFrame({path.parent.name: read(path, index_col=0)["est_counts"] for path in files})


def simulate_outliers(data_directory):
    """Simulate 8 v 8 with outliers, which DESeq2 replaces, and features absent from one group."""
    rng = np.random.default_rng(0)
    means = rng.lognormal(3.5, 1.8, (3000, 1)) * rng.lognormal(0, 0.3, 16)
    means[:50, :8] = 0
    means[50:150, 3] *= 40
    return pd.DataFrame(rng.poisson(means * rng.gamma(6, 1 / 6, means.shape))).add_prefix("s")


def simulate_large_groups(data_directory):
    """Simulate 60 v 60, the size from which the dispersion optimizer's steps differ from R's."""
    rng = np.random.default_rng(1)
    means = rng.lognormal(3.5, 1.8, (1500, 1)) * rng.lognormal(0, 0.3, 120)
    means[:150, 60:] *= 1.5
    shapes = rng.lognormal(2, 1.5, (1500, 1))
    return pd.DataFrame(rng.poisson(means * rng.gamma(shapes, 1 / shapes, means.shape))).add_prefix(
        "s"
    )


DEFAULT_NORMALIZATIONS = {
    "deseq2": "median_ratio",
    "voom": "tmm",
    "edger": "tmm",
    "edger_ql": "tmm",
}
MAX_LOG10_ERRORS = {  # As docs/methods.md states them: without and with covariates.
    "deseq2": (3e-4, 3e-4),
    "voom": (1e-7, 1e-7),
    "edger": (1e-4, 5e-4),
    "edger_ql": (1e-6, 5e-4),
}


@pytest.mark.parametrize(
    ("load", "covariate"),
    [
        (load_bottomly, ""),
        (load_yeast, ""),
        (simulate_outliers, ""),
        (simulate_large_groups, ""),
        (load_bottomly, "_batch"),
        (simulate_outliers, "_paired"),
    ],
)
@pytest.mark.parametrize("test", DEFAULT_NORMALIZATIONS)
def test_pvalues_match_r(shared, rscript, tmp_path, load, covariate, test):
    legacy = test == "edger_ql"
    if (
        rscript("cat(packageVersion('edgeR') >= '4')", packages=["DESeq2", "edgeR"]) == "TRUE"
        and legacy
    ):
        pytest.skip("needs edgeR 3")
    counts = load(shared / "data").rename(index=lambda name: f"t{name}")
    group_size = counts.shape[1] // 2
    counts = counts[passes_filter(counts.to_numpy(), group_size)].round().astype(int)
    counts.to_csv(tmp_path / "counts.tsv", sep="\t")
    command = ["Rscript", ROOT / "tests/peers.R", test + covariate, "counts.tsv", "r.tsv"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    batches = [f"b{n if covariate == '_paired' else n % 2}" for n in range(group_size)] * 2
    samples = pd.DataFrame(
        {"condition": ["A"] * group_size + ["B"] * group_size, "batch": batches}, counts.columns
    )
    options = {"legacy": True} if legacy else {}
    method = {"test": test, "normalization": DEFAULT_NORMALIZATIONS[test], "options": options}
    design = "~batch + condition" if covariate else "~condition"
    (actual,) = analyze(counts, samples, [method], design=design, spike_ins="none").results.values()
    expected = read(tmp_path / "r.tsv").loc[actual.index]
    # Below this, R's p-values lose precision.
    errors = compute_log10_errors(
        actual["pvalue"].clip(lower=1e-300), expected["pvalue"].clip(lower=1e-300)
    )
    percentile_99 = errors.quantile(0.99, interpolation="higher")
    agreement = np.mean((actual["qvalue"] < 0.05) == (expected["qvalue"] < 0.05))
    print(
        f"{load.__name__}{covariate} {test}: 99% within {percentile_99:.1e}, "
        f"all within {errors.max():.1e}, same calls {agreement:.2%}"
    )
    assert errors.max() < (
        0.02
        if (load, test) == (simulate_large_groups, "deseq2")
        else MAX_LOG10_ERRORS[test][bool(covariate)]
    )
    assert agreement == 1


def test_deseq2_histograms_match_r(rscript):
    output = rscript(
        "for (df in 1:3) { set.seed(2); for (v in seq(0, 8, length = 200)) {"
        " x <- log(rchisq(1e4, df)) + rnorm(1e4, 0, sqrt(v)) - log(df);"
        " cat(hist(x[abs(x) < 10], -20:20 / 2, plot = FALSE)$counts, '') } }"
    )
    assert np.array_equal(
        np.array(output.split(), int), np.loadtxt(RESOURCES / "deseq2_histograms.txt").ravel()
    )
