"""Tests that the last coefficient of each design is the requested effect."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from formulaic import model_matrix

from spikebench.cli.dataset_options import escape_levels
from spikebench.config.base import validate_section
from spikebench.config.datasets import Dataset
from spikebench.core.errors import InputError
from spikebench.datasets.formulas import build_design, build_designs
from spikebench.datasets.resampling import draw_comparisons

FACTORIAL = pd.DataFrame(
    product("123", ["WT", "KO", "het"], ["control", "paused", "woken"]),
    columns=["batch", "genotype", "treatment"],
).iloc[:-1]
FACTORIAL = FACTORIAL.assign(group=FACTORIAL["genotype"] + "_" + FACTORIAL["treatment"])
VALUES = np.random.default_rng(1).normal(size=len(FACTORIAL))
PAUSED = ["treatment", "paused", "control"]
INTERACTION = [*PAUSED, "genotype", "KO", "WT"]


def create_designs(samples=FACTORIAL, **keys):
    return build_designs(samples, validate_section(Dataset, {"samples": "s.csv", **keys}))


def fit_effects(actual_designs, values=VALUES):
    for design in actual_designs:
        assert np.linalg.matrix_rank(design.matrix) == design.matrix.shape[1]
        assert (design.matrix[:, 0] == 1).all()
    return {design.name: np.linalg.lstsq(design.matrix, values)[0][-1] for design in actual_designs}


def compute_expected_effects(covariates):
    matrix = model_matrix(f"0 + group {covariates}", FACTORIAL)
    fit = dict(zip(matrix.columns, np.linalg.lstsq(matrix, VALUES)[0], strict=True))
    return [fit[f"group[{g}_paused]"] - fit[f"group[{g}_control]"] for g in ("WT", "KO", "het")]


@pytest.mark.parametrize(
    ("keys", "covariates"),
    [
        ({}, ""),
        ({"design": "~genotype*treatment"}, ""),
        ({"design": "~batch + treatment*genotype"}, "+ batch"),
        ({"design": "~batch + genotype + genotype:treatment"}, "+ batch"),
        ({"design": "~batch + treatment"}, "+ batch"),
    ],
)
def test_factorial_design_tests_each_level_and_interaction(keys, covariates):
    actual_designs = create_designs(contrast=PAUSED, interaction=INTERACTION, **keys)
    wild_type, knockout, het = compute_expected_effects(covariates)
    assert fit_effects(actual_designs) == pytest.approx(
        {
            "paused_vs_control_in_WT": wild_type,
            "paused_vs_control_in_KO": knockout,
            "paused_vs_control_in_het": het,
            "paused_vs_control_in_KO_vs_WT": knockout - wild_type,
        }
    )
    combined_matrix = np.column_stack([design.matrix for design in actual_designs])
    assert np.linalg.matrix_rank(combined_matrix) == actual_designs[0].matrix.shape[1]
    assert [design.has_covariates for design in actual_designs] == [bool(covariates)] * 3 + [True]
    assert {design.smallest_group for design in actual_designs} == {2}
    assert actual_designs[1].groups == ("KO control", "KO paused")


@pytest.mark.parametrize("keys", [{}, {"design": "~group"}])
def test_interaction_combines_with_contrasts_of_group_column(keys):
    pairs = [["group", f"{g}_paused", f"{g}_control"] for g in ("WT", "KO")]
    actual_designs = create_designs(contrast=pairs, interaction=INTERACTION, **keys)
    wild_type, knockout, _ = compute_expected_effects("")
    assert list(fit_effects(actual_designs).values()) == pytest.approx(
        [wild_type, knockout, knockout - wild_type]
    )


def test_interaction_accepts_animals_nested_in_genotype():
    samples = FACTORIAL.assign(animal=FACTORIAL["genotype"] + FACTORIAL["batch"])
    values = samples["animal"].factorize()[0] + 3.0 * (samples["group"] == "KO_paused")
    actual_designs = create_designs(
        samples, design="~animal + genotype*treatment", interaction=INTERACTION
    )
    assert list(fit_effects(actual_designs, values).values()) == pytest.approx([3])


TIME_COURSE = pd.DataFrame(product("ab", ["WT", "KO"], ["0", "3", "6", "24"]), columns=list("rsx"))


@pytest.mark.parametrize("formula", ["~x", "~s + x", "~r + numeric(x)"])
def test_trend_is_slope_per_unit(formula):
    (design,) = create_designs(TIME_COURSE, design=formula)
    assert fit_effects([design], 7 - 0.25 * TIME_COURSE["x"].astype(float)) == pytest.approx(
        {"x_trend": -0.25}
    )
    assert (design.kind, design.groups, design.has_covariates) == ("trend", ("0", "24"), True)


def test_trend_is_fitted_in_each_level():
    values = TIME_COURSE["x"].astype(float) * np.where(TIME_COURSE["s"] == "KO", 2, -1)
    assert fit_effects(create_designs(TIME_COURSE, design="~s*x"), values) == pytest.approx(
        {"x_trend_in_WT": -1, "x_trend_in_KO": 2}
    )


def test_contrasts_with_the_same_levels_get_different_names():
    samples = pd.DataFrame(product("12", ["no", "yes"], ["no", "yes"]), columns=list("rab"))
    source = Dataset(samples="s", contrast=[("a", "yes", "no"), ("b", "yes", "no")])
    assert [draw.name for draw in draw_comparisons(samples, source, 0)] == [
        "a_yes_vs_no",
        "b_yes_vs_no",
    ]


SAMPLES = pd.DataFrame(
    {
        "condition": list("AABBCC"),
        "batch": list("121212"),
        "lab": list("xxyyzz"),
        "age": ["31", "45", "27", "60", "38", "52"],
        "odd": list("AAAAAB"),
        "code": list("112233"),
        "typo": ["31", "about 45", "27", "60", "38", "52"],
        "same": list("xxxxxx"),
    }
)
B_OVER_A = ("condition", "B", "A")


def test_contrast_compares_any_two_levels_with_covariates():
    design = build_design(SAMPLES, "~ batch + age + condition", ("Condition", "a", "C"))
    values = SAMPLES["condition"].map({"A": 5, "B": 2, "C": 0}) + SAMPLES["age"].astype(float)
    assert fit_effects([design], values) == pytest.approx({"A_vs_C": 5})


@pytest.mark.parametrize(
    ("formula", "contrast", "message"),
    [
        ("~condition", None, "a contrast must name two"),
        ("~code", None, "labels or a measurement"),
        ("~lab + condition", B_OVER_A, "confounded with 'lab'"),
        ("~lab*condition", B_OVER_A, "confounded with 'lab'"),
        ("~same + condition", B_OVER_A, "constant or confounded"),
        ("~age*condition", B_OVER_A, "depends on the number 'age'"),
        ("~typo + condition", B_OVER_A, "sample '1' has no number in 'typo'"),
        ("~odd", None, "group 'B' has no replicates"),
        ("~conditon", None, "did you mean 'condition'"),
        ("~batch", B_OVER_A, "must contain the tested column"),
        ("~condition", ("condition", "D", "A"), "no level 'D'"),
        ("~np.log(age) + condition", B_OVER_A, "may name columns but not compute"),
    ],
)
def test_invalid_design_error_names_cause(formula, contrast, message):
    with pytest.raises(InputError, match=message):
        build_design(SAMPLES, formula, contrast)


@pytest.mark.parametrize(
    "missing_value", ["NA", "n/a", "#N/A", "NaN", "NULL", "-", "?", "unknown", ""]
)
@pytest.mark.parametrize("formula", ["~sex + condition", "~factor(sex) + condition"])
def test_missing_covariate_value_is_rejected(missing_value, formula):
    samples = pd.DataFrame({"condition": list("AAABBB"), "sex": [*"FMFMF", missing_value]})
    with pytest.raises(InputError, match=r"sample '5' has .* column 'sex'"):
        build_design(samples, formula)


@pytest.mark.parametrize("batches", ["1 2 1 2 1.0 2", "a b a b A b", "a b a b a. b"])
def test_near_duplicate_levels_are_rejected(batches):
    samples = pd.DataFrame({"condition": list("AAABBB"), "batch": batches.split()})
    with pytest.raises(InputError, match="differ only in case or spelling"):
        build_design(samples, "~batch + condition")


def test_compared_level_may_be_named_na():
    assert build_design(pd.DataFrame({"condition": ["NA", "NA", "x", "x"]})).name == "x_vs_NA"


def test_numeric_patient_ids_are_categorical():
    numbers = list("11223344556")
    samples = pd.DataFrame({"condition": list("ABABABABABA"), "PatientID": numbers, "x": numbers})
    assert build_design(samples, "~PatientID + condition").matrix.shape[1] == 7
    assert build_design(samples, "~factor(x) + condition").matrix.shape[1] == 7
    assert build_design(samples, "~numeric(x) + condition").matrix.shape[1] == 3
    with pytest.raises(InputError, match=r"write factor\(x\) or numeric\(x\)"):
        build_design(samples, "~x + condition")


def test_escape_levels_handles_leading_dash():
    argv = escape_levels(["--contrast", "medium", "+his", "-his", "--out", "-"])
    assert argv == ["--contrast", " medium", " +his", " -his", "--out", "-"]


SINGLE_SAMPLE_CELL = FACTORIAL[(FACTORIAL["group"] != "KO_paused") | (FACTORIAL["batch"] == "1")]


@pytest.mark.parametrize(
    "keys",
    [
        {"design": "~genotype*treatment", "contrast": PAUSED},
        {"design": "~group", "contrast": ["group", "KO_paused", "KO_control"]},
    ],
)
def test_factorial_design_accepts_single_sample_cell(keys):
    values = VALUES[SINGLE_SAMPLE_CELL.index]
    means = pd.Series(values).groupby(SINGLE_SAMPLE_CELL["group"].to_numpy()).mean()
    knockout, wild_type = (
        means[f"{name}_paused"] - means[f"{name}_control"] for name in ("KO", "WT")
    )
    actual = fit_effects(
        create_designs(SINGLE_SAMPLE_CELL, interaction=INTERACTION, **keys), values
    )
    assert actual.pop("paused_vs_control_in_KO_vs_WT") == pytest.approx(knockout - wild_type)
    assert pytest.approx(knockout) in list(actual.values())


def test_factorial_design_rejects_zero_residual_degrees_of_freedom():
    with pytest.raises(
        InputError, match="9 coefficients for 9 samples, which leaves no replicates"
    ):
        create_designs(FACTORIAL[FACTORIAL["batch"] == "1"], interaction=INTERACTION)
