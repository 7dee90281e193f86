"""The spike-ins' shift beside RNA per cell that was measured without sequencing."""

from itertools import combinations

import numpy as np
import pytest

from spikebench import analyze
from tests.helpers import read
from tests.verification.shipped_configs import read_documented_table


def test_shift_intervals_cover_the_measured_rna_per_cell(shared):
    directory = shared / "data/demendoza2022_zf_dnmt3a"
    counts = read(directory / "ZF_Counts_table.tsv.gz")
    samples = read(directory / "samples.tsv", index_col=0)
    levels = (
        np.log2(samples["rna_ng"] / samples["cells"]).groupby(samples["group"], sort=False).mean()
    )
    pairs = list(combinations(levels.index, 2))
    contrasts = [("group", second, first) for first, second in pairs]
    shifts = analyze(counts, samples, "voom", design="~group", contrast=contrasts).shift
    shifts["measured"] = [levels[second] - levels[first] for first, second in pairs]
    print(shifts.round(2).to_string(), shifts["log2_shift"].corr(shifts["measured"]))
    assert shifts["measured"].between(shifts["low"], shifts["high"]).all()
    magnitudes = shifts[["measured", "log2_shift", "low", "high"]].abs().to_numpy()
    for row, expected in enumerate(
        read_documented_table("reproduction", "| Against WT_noDox").values()
    ):
        assert magnitudes[row] == pytest.approx(expected, abs=0.0051)
