"""An output directory replaces and deletes only the files that its writer wrote."""

import logging
import shutil

import pytest

from spikebench.core.errors import InputError
from spikebench.io.files import write_text
from spikebench.io.output_directory import open_output_directory


def write_outputs(directory, *names, inputs=(), planned_names=None, content="ours"):
    planned_names = names if planned_names is None else planned_names
    with open_output_directory(directory, "analyze", planned_names, inputs) as output:
        for name in names:
            write_text(f"{content}: {name}", output.staging / name)


def list_names(directory):
    names = (str(path.relative_to(directory)) for path in directory.rglob("*"))
    return {name for name in names if not name.startswith(".spikebench")}


def test_obsolete_outputs_are_deleted_and_user_files_are_kept_in_a_copy(tmp_path):
    names = "a.tsv", "edited.tsv", "input.tsv", "B_vs_A/b.tsv", "C_vs_A/c.tsv"
    write_outputs(tmp_path / "out", *names)
    shutil.copytree(tmp_path / "out", out := tmp_path / "copy", copy_function=shutil.copyfile)
    (out / "C_vs_A/notes.txt").write_text("mine")
    (out / "edited.tsv").write_text("mine")
    write_outputs(out, "a.tsv", inputs=[out / "input.tsv"])
    assert list_names(out) == {"a.tsv", "edited.tsv", "input.tsv", "C_vs_A", "C_vs_A/notes.txt"}


def test_replaced_and_deleted_outputs_are_logged(tmp_path, caplog):
    write_outputs(tmp_path, "report.html", "voom.tsv")
    with caplog.at_level(logging.INFO, "spikebench"):
        write_outputs(tmp_path, "report.html", "deseq2.tsv")
    assert "replaced 1 of the previous run's files" in caplog.text
    assert "deleted 'voom.tsv'" in caplog.text


@pytest.mark.parametrize("planned_names", [None, []], ids=["planned", "unplanned"])
def test_user_file_is_never_replaced(tmp_path, planned_names):
    (tmp_path / "a.tsv").write_text("mine")
    with pytest.raises(InputError, match=r"a\.tsv: is not an earlier result"):
        write_outputs(tmp_path, "a.tsv", planned_names=planned_names)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_modified_output_and_input_are_rejected(tmp_path):
    write_outputs(tmp_path, "a.tsv", "quantified/s1/abundance.tsv")
    with pytest.raises(InputError, match="is an input"):
        write_outputs(tmp_path, planned_names=["quantified"], inputs=[tmp_path / "quantified/s1"])
    (tmp_path / "a.tsv").write_text("ours: b.tsv")
    with pytest.raises(InputError, match="was changed"):
        write_outputs(tmp_path, "a.tsv")


def test_failed_run_leaves_previous_outputs_unchanged(tmp_path):
    write_outputs(tmp_path, "shift.tsv", "report.html")
    with pytest.raises(OSError) as raised, open_output_directory(tmp_path, "analyze") as output:
        write_text("new", output.staging / "shift.tsv")
        raise OSError(27, "File too large", str(output.staging / "report.html"))
    assert raised.value.filename == str(tmp_path / "report.html")
    assert list_names(tmp_path) == {"shift.tsv", "report.html"}
    assert (tmp_path / "shift.tsv").read_text() == "ours: shift.tsv"


def test_outputs_in_symlinked_subdirectory_are_replaced(tmp_path):
    (tmp_path / "scratch").mkdir()
    (out := tmp_path / "out").mkdir()
    (out / "figures").symlink_to("../scratch")
    write_outputs(out, "figures/old.png")
    write_outputs(out, "figures/ma.png")
    write_outputs(out, "figures/ma.png", content="new")
    assert [path.read_text() for path in (tmp_path / "scratch").iterdir()] == [
        "new: figures/ma.png"
    ]


def test_concurrent_run_is_rejected(tmp_path):
    with open_output_directory(tmp_path, "plan"), pytest.raises(InputError, match="another run"):
        write_outputs(tmp_path, "a.tsv")
