"""Null resampling within one level of a column."""

import pandas as pd
import pytest

from spikebench.config.datasets import Dataset
from spikebench.core.errors import InputError
from spikebench.datasets.resampling import draw_comparisons

SAMPLES = pd.DataFrame({"lab": list("a" * 18 + "b" * 6 + "c" * 5)}).rename(index=str)


def draw_within_lab(size):
    resampling = {"kind": "null", "within": "lab", "draws": 200, "size": size}
    return draw_comparisons(SAMPLES, Dataset(samples="samples.tsv", resampling=resampling), 1)


def test_null_draw_within_a_column_uses_one_level_in_proportion_to_its_size():
    labs = pd.Series(["".join(set(SAMPLES["lab"][draw.samples])) for draw in draw_within_lab(3)])
    fractions = labs.value_counts(normalize=True).to_dict()
    assert fractions == pytest.approx({"a": 0.75, "b": 0.25}, abs=0.08)


def test_null_draw_within_a_column_rejects_small_levels():
    with pytest.raises(InputError, match="'lab' has 18 samples; expected at least 20"):
        draw_within_lab(10)
