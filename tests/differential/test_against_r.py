"""The tests against stored results of R. Each tolerance is the one that docs/methods.md states."""

import numpy as np
import pytest
from scipy.stats import norm

from spikebench.differential.aldex3 import sum_instance_tests
from tests.differential.r_kallisto import analyze_r_kallisto
from tests.helpers import analyze_r_input, compute_log10_errors, read_r_input, read_r_output

NORMALIZATIONS_BY_PREFIX = {"tmm": "tmm", "controls": "spike_ratio", "ruvg": "ruvg"}
BATCH = {"design": "~batch + condition"}
INTERACTION = {
    "design": "~batch * condition",
    "interaction": ("condition", "B", "A", "batch", "b2", "b1"),
}
THRESHOLD = {"fold_threshold": 1.5}


def run_method(method, options=None, **settings):
    test, normalization = method.split("+")
    entry = {"test": test, "normalization": normalization, "options": options or {}}
    (table,) = analyze_r_input(entry, **settings).results.values()
    return table


def assert_agrees(actual, file, tolerance):
    r_results = read_r_output(file).rename(columns={"P.Value": "PValue"})
    assert compute_log10_errors(actual["pvalue"], r_results["PValue"]).max() < tolerance
    assert (actual["log2fc"] - r_results["logFC"]).abs().max(skipna=False) < 1e-3


def assert_as_close_as_two_seeds(actual, file, columns, max_ratio):
    first, second = (read_r_output(f"{file}_seed{seed}") for seed in (1, 2))
    for column, name in columns.items():
        distance = np.mean(
            [np.abs(actual[column] - seed[name]).to_numpy() for seed in (first, second)]
        )
        assert distance <= max_ratio * (first[name] - second[name]).abs().mean(), name


@pytest.mark.parametrize(
    ("file", "normalization", "settings"),
    [
        ("deseq2/default", "median_ratio", {}),
        ("deseq2/controls", "spike_ratio", {}),
        ("deseq2/ruvg", "ruvg", {}),
        ("deseq2/batch", "median_ratio", BATCH),
        ("deseq2_more/controls_interaction", "spike_ratio", INTERACTION),
    ],
)
def test_deseq2_matches_r(file, normalization, settings):
    actual = run_method(f"deseq2+{normalization}", **settings)
    r_results = read_r_output(file)
    assert compute_log10_errors(actual["pvalue"], r_results["pvalue"]).max() < 3e-4
    assert (actual["qvalue"] < 0.05).equals(r_results["padj"] < 0.05)
    assert actual[["log2fc", "se"]].to_numpy() == pytest.approx(
        r_results[["log2FoldChange", "lfcSE"]].to_numpy(), abs=0.01
    )


def test_deseq2_threshold_matches_r():
    """The stored p-values follow the rule before 1.44, so today's is applied to R's estimates."""
    r_results = read_r_output("deseq2_more/controls_threshold")
    size, se = r_results["log2FoldChange"].abs(), r_results["lfcSE"]
    expected = sum(norm.sf((size + edge) / se) for edge in (-np.log2(1.5), np.log2(1.5)))
    actual = run_method("deseq2+spike_ratio", **THRESHOLD)
    assert compute_log10_errors(actual["pvalue"], 0 * r_results["pvalue"] + expected).max() < 3e-4


@pytest.mark.parametrize("prefix", NORMALIZATIONS_BY_PREFIX)
@pytest.mark.parametrize(
    ("test", "options", "file", "tolerance"),
    [
        ("edger", {}, "edger/{}_paper", 1e-4),
        ("edger_ql", {"legacy": True}, "edger/{}_qlf", 1e-6),
        ("voom", {}, "voom/{}", 1e-7),
    ],
)
def test_edger_3_and_voom_match_r(test, options, file, tolerance, prefix):
    assert_agrees(
        run_method(f"{test}+{NORMALIZATIONS_BY_PREFIX[prefix]}", options),
        file.format(prefix),
        tolerance,
    )


@pytest.mark.parametrize(
    ("method", "settings", "file", "tolerance"),
    [
        ("edger_ql+tmm", {}, "edger4/tmm_qlf", 1e-6),
        ("edger_ql+spike_ratio", {}, "edger4/controls_qlf", 1e-6),
        ("edger_ql+tmm", BATCH, "edger4/tmm_batch_qlf", 1e-6),
        ("edger_ql+tmm", INTERACTION, "edger4/tmm_interaction_qlf", 1e-6),
        ("edger_ql+spike_ratio", INTERACTION, "edger4/controls_interaction_qlf", 1e-6),
        ("edger_ql+tmm", THRESHOLD, "edger4/tmm_treat", 1e-6),
        ("edger_ql+spike_ratio", THRESHOLD, "edger4/controls_treat", 1e-6),
        ("voom+tmm", THRESHOLD, "limma/tmm_treat", 1e-7),
        ("voom+spike_ratio", INTERACTION, "limma/controls_interaction", 1e-7),
    ],
)
def test_edger_4_thresholds_and_interactions_match_r(method, settings, file, tolerance):
    assert_agrees(run_method(method, **settings), file, tolerance)


@pytest.mark.parametrize(
    ("normalization", "options", "file"),
    [
        ("tmm", {}, "tmm_divided_qlf"),
        ("spike_ratio", {}, "controls_divided_qlf"),
        ("tmm", BATCH, "tmm_divided_batch_qlf"),
        ("tmm", {"legacy": True}, "tmm_divided_legacy"),
    ],
)
def test_edger_divided_matches_r(normalization, options, file):
    actual = analyze_r_kallisto("edger_divided", normalization, **options)
    assert_agrees(actual, f"edger4/{file}", 1e-6)


@pytest.mark.parametrize(
    ("file", "normalization", "options"),
    [
        ("default", "median_ratio", {}),
        ("batch", "median_ratio", BATCH),
        ("alr_tpm", "alr", {}),
        ("alr_counts_multiplicative", "alr", {"unit": "counts"}),
        ("alr_counts_additive", "alr", {"unit": "counts", "imputation": "additive"}),
        ("alr_tpm_best", "stable_feature", {}),
        ("clr_tpm", "clr", {}),
        ("alr_tpm_transform_fixed", "alr", {"denominator_variance": True}),
    ],
)
def test_sleuth_matches_r(file, normalization, options):
    r_results = read_r_output(f"sleuth/{file}")
    for test, column in (("sleuth", "wald_pval"), ("sleuth_lrt", "lrt_pval")):
        actual = analyze_r_kallisto(test, normalization, **options)
        assert compute_log10_errors(actual["pvalue"], r_results[column]).max() < 2e-5
    changes = actual["log2fc"][r_results.index].to_numpy() * np.log(2)
    assert changes == pytest.approx(r_results["b"].to_numpy(), abs=1e-5)


@pytest.mark.parametrize(
    ("file", "normalization"), [("default", "median_ratio"), ("controls", "spike_ratio")]
)
def test_swish_matches_r(file, normalization):
    actual = analyze_r_kallisto("swish", normalization)
    columns = {name: name for name in ("stat", "pvalue", "qvalue")}
    assert_as_close_as_two_seeds(actual, f"swish/{file}", columns, 1.2)
    r_results = read_r_output(f"swish/{file}_seed1")
    assert actual["log2fc"].to_numpy() == pytest.approx(r_results["log2FC"].to_numpy(), abs=1e-5)
    assert actual["pvalue"].min() == pytest.approx(r_results["pvalue"].min())


@pytest.mark.parametrize(
    ("file", "method", "options", "settings", "max_ratio"),
    [
        ("tss_gamma0.5", "aldex3+total", {}, {}, 1.5),
        ("controls_sd0.1_batch", "aldex3+spike_ratio", {"scale_sd": 0.1}, BATCH, 1.2),
    ],
)
def test_aldex3_matches_r(file, method, options, settings, max_ratio):
    """The draws of an unknown shift move all features together, so two seeds show them poorly."""
    columns = {"log2fc": "estimate", "se": "std.error", "pvalue": "p.val", "qvalue": "p.val.adj"}
    assert_as_close_as_two_seeds(
        run_method(method, options, **settings), f"aldex3/{file}", columns, max_ratio
    )


@pytest.mark.parametrize(
    ("errors", "test"), [("HC3", "t.HC3"), ("HC0", "t.HC0"), ("classical", "t")]
)
def test_aldex3_matches_r_on_fixed_instances(errors, test):
    instances, samples = read_r_output("aldex2/fixed_instances"), read_r_input()[1]
    logs = np.array([instance[samples.index].T for _, instance in instances.groupby("instance")])
    matrix = np.column_stack([np.ones(len(samples)), samples["condition"] == "B"])
    log2fc, se, *tails = sum_instance_tests(logs, matrix, errors) / len(logs)
    actual = np.column_stack([log2fc, se, np.minimum(*tails[:2]), np.minimum(*tails[2:])])
    r_results = (
        read_r_output("aldex3/fixed_instances_results").loc["condition"].query("test == @test")
    )
    assert actual == pytest.approx(r_results.iloc[:, 2:].to_numpy(), rel=1e-4)


@pytest.mark.parametrize(
    ("file", "normalization"),
    [("v1.10_clr", "clr"), ("v1.10_iqlr", "iqlr"), ("v1.10_controls", "alr")],
)
def test_aldex2_matches_r_within_monte_carlo_error(file, normalization):
    first, second = (read_r_output(f"aldex2/{file}_seed{seed}") for seed in (1, 2))
    welch, rank = (run_method(f"{test}+{normalization}") for test in ("aldex2", "aldex2_wilcoxon"))
    columns = {
        "we.ep": welch["pvalue"],
        "we.eBH": welch["qvalue"],
        "wi.ep": rank["pvalue"],
        "diff.btw": welch["log2fc"],
        "effect": welch["effect"],
        "overlap": welch["overlap"],
    }
    for name, values in columns.items():
        distance = np.mean([(values - seed[name]).abs().mean() for seed in (first, second)])
        # Over 1,329 features, the ratio of two such distances varies by about 5%.
        assert distance < 1.2 * (first[name] - second[name]).abs().mean(), name
    assert rank["pvalue"].min() == pytest.approx(2 / 252)


def test_aldex2_matches_r_with_scale_uncertainty():
    actual = run_method("aldex2+clr", {"gamma": 0.5})
    first, second = (read_r_output(f"aldex2/v1.35_gamma0.5_seed{seed}")["we.ep"] for seed in (1, 2))
    assert (actual["pvalue"] - (first + second) / 2).abs().mean() < (first - second).abs().mean()
