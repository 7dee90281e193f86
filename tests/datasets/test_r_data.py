"""Count tables that R saved."""

import shutil
import subprocess

import pytest

from spikebench.core.errors import InputError
from spikebench.datasets.count_tables import read_count_frame

MATRIX = "matrix(c(1, 20.5, 300, 4, 50, 600), 3, dimnames = list(c('a', 'b', 'c'), c('s1', 's2')))"

pytestmark = pytest.mark.skipif(not shutil.which("Rscript"), reason="needs Rscript on PATH")


def run_r(statement, path):
    script = f"x <- {MATRIX}; path <- commandArgs(TRUE); {statement}"
    subprocess.run(["Rscript", "--default-packages=base", "-e", script, path], check=True)


@pytest.mark.parametrize(
    ("name", "statement"),
    [
        ("counts.RData", "note <- 'text'; save(x, note, file = path)"),
        ("counts.rda", "x <- as.data.frame(x); save(x, file = path, compress = 'xz')"),
        ("counts.rds", "saveRDS(data.frame(id = rownames(x), x, row.names = NULL), path)"),
    ],
)
def test_read_count_frame_reads_what_r_saved(tmp_path, name, statement):
    run_r(statement, tmp_path / name)
    assert read_count_frame(tmp_path / name, ["s2", "s1"]).to_dict() == {
        "s2": {"a": 4, "b": 50, "c": 600},
        "s1": {"a": 1, "b": 20.5, "c": 300},
    }


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("y <- x; save(x, y, file = path)", "found 2 among the objects 'x'"),
        ("x <- unname(x); save(x, file = path)", "'x' has no row names"),
        ("writeLines('id,s1', path)", "not a readable R data file"),
    ],
)
def test_read_count_frame_rejects_unusable_r_data(tmp_path, statement, message):
    run_r(statement, tmp_path / "counts.RData")
    with pytest.raises(InputError, match=message):
        read_count_frame(tmp_path / "counts.RData", None)
