"""Methods on the kallisto output that the R tools were given, bootstraps included."""

from functools import cache

import h5py
import pandas as pd

from spikebench.config.datasets import Dataset
from spikebench.core.estimates import Estimates
from spikebench.pipelines.analysis import run_analysis, select_methods
from tests.helpers import R_OUTPUTS, read_r_input

INPUT_DIRECTORY = R_OUTPUTS / "input"


@cache
def read_estimates():
    with h5py.File(INPUT_DIRECTORY / "kallisto.h5") as file:
        ids = pd.Index(file["ids"].asstr()[:])
        lengths = file["lengths"][:].astype(float)
        parts = (file[name][:] for name in ("counts", "effective_lengths", "bootstraps"))
        return [
            Estimates(ids, counts, lengths, effective, bootstraps.copy)
            for counts, effective, bootstraps in zip(*parts, strict=True)
        ]


def analyze_r_kallisto(test, normalization, design="~condition", **options):
    """Run one method with sleuth's filter, which selected the features for every R tool."""
    dataset = Dataset(
        samples=INPUT_DIRECTORY / "samples.tsv",
        path="{sample}",
        controls=INPUT_DIRECTORY / "controls.txt",
        spike_ins="none",
        design=design,
    )
    methods = select_methods([{"test": test, "normalization": normalization, "options": options}])
    (table,) = run_analysis(
        read_estimates(), read_r_input()[1], dataset, methods, 0
    ).results.values()
    return table[table.index.isin(read_r_input()[0].index) | table["pvalue"].notna()].sort_index()
