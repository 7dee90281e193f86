"""`benchmark` against the workflow."""

import pytest

from spikebench import benchmark
from spikebench.io.tsv import write_tsv
from tests.helpers import TINY_CONFIG, run_workflow


@pytest.mark.filterwarnings("error::FutureWarning")
def test_benchmark_tables_equal_workflow_tables(tmp_path):
    config = TINY_CONFIG | {
        "studies": {
            "swept": {"experiments": 2, "sweep": {"global_shift": [1, 2]}},
            "classes": {
                "engine": "classes",
                "reference": {"transcripts": 300},
                "methods": ["sleuth+alr"],
            },
        },
        "methods": ["voom+tmm", "voom+anchored"],
    }
    run_workflow(tmp_path, config, "results/scores.tsv")
    result = benchmark(progress=False, **config)
    for name in ("scores", "summary", "differences", "accuracy", "experiments", "planning"):
        write_tsv(getattr(result, name), tmp_path / "actual.tsv")
        assert (tmp_path / "actual.tsv").read_text() == (
            tmp_path / f"results/{name}.tsv"
        ).read_text()
