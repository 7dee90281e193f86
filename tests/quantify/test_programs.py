"""Tests of the real quantifiers on synthesized reads."""

import json
import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from spikebench.config import programs
from spikebench.config.library import FastqLibrary, Library
from spikebench.config.programs import Programs
from spikebench.core.errors import ToolError
from spikebench.datasets.quantifications import read_estimates
from spikebench.io.fasta import Sequences
from spikebench.quantify.classes.calibration import calibrate
from spikebench.quantify.classes.engine import quantify_counts
from spikebench.quantify.fastq import quantify_lanes
from spikebench.quantify.index import get_or_build_index
from spikebench.quantify.runner import quantify_sample
from spikebench.quantify.streamed import quantify_simulated_reads
from spikebench.quantify.trimming import trim_reads
from spikebench.reads.output import write_fastq
from spikebench.reads.synthesis import synthesize_reads
from spikebench.reference.splicing import draw_random_bases
from tests.quantify.quantifiers import locate_quantifier

COUNTS = np.array([3000, 0, 1500, 6000, 800])
PROGRAMS = [("kallisto", None), ("kallisto", "kallisto"), ("salmon", "salmon")]


@pytest.fixture(scope="module")
def sequences():
    """Five transcripts, of which the last two have the same first half."""
    bases = draw_random_bases(10_000, 0.5, np.random.default_rng(0))
    bases[8000:9000] = bases[6000:7000]
    return Sequences(pd.Index(list("abcde")), bases, np.full(5, 2000))


@pytest.fixture(scope="module")
def build_index(sequences, tmp_path_factory):
    @cache
    def build(name, path):
        if path and not shutil.which(path):
            pytest.skip(f"needs {path} on PATH")
        directory = tmp_path_factory.mktemp(name)
        quantifier = locate_quantifier(name, path)
        with (directory / "t.fa").open("wb") as file:
            sequences.write(file)
        return quantifier, get_or_build_index(quantifier, [directory / "t.fa"])

    return build


@pytest.mark.parametrize("program", PROGRAMS, ids=str)
@pytest.mark.parametrize(
    ("paired", "strand"), [(True, "unstranded"), (True, "reverse"), (False, "forward")]
)
def test_quantifier_recovers_true_counts(sequences, build_index, tmp_path, program, paired, strand):
    library = Library(paired=paired, strand=strand)
    quantify_simulated_reads(
        *build_index(*program), sequences, COUNTS, library, 4, 1, tmp_path / "out"
    )
    estimates = read_estimates(tmp_path / "out").reorder_features(sequences.names, "one")
    assert estimates.counts == pytest.approx(COUNTS, rel=0.03, abs=90)
    assert estimates.bootstraps().shape == (5, 4)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_keep_reads_does_not_change_counts(sequences, build_index, tmp_path):
    for name, keep in (("kept", True), ("streamed", False)):
        quantify_simulated_reads(
            *build_index(*PROGRAMS[0]), sequences, COUNTS, Library(), 0, 1, tmp_path / name, keep
        )
    assert np.array_equal(
        *(read_estimates(tmp_path / name).counts for name in ("kept", "streamed"))
    )
    assert sorted(path.name for path in tmp_path.glob("*.gz")) == [
        "kept_1.fastq.gz",
        "kept_2.fastq.gz",
    ]


@pytest.mark.parametrize("program", PROGRAMS[:2], ids=str)
@pytest.mark.parametrize("paired", [True, False])
def test_classes_engine_matches_kallisto(sequences, build_index, tmp_path, program, paired):
    library = Library(paired=paired)
    calibration = calibrate(sequences, COUNTS + 10.0, library, 1)
    (actual,) = quantify_counts(
        calibration, sequences.names, sequences.lengths, COUNTS[:, None], 200, [1]
    )
    kallisto, index = build_index(*program)
    kallisto = replace(kallisto, native_bootstraps=True)
    quantify_simulated_reads(kallisto, index, sequences, COUNTS, library, 200, 1, tmp_path / "out")
    expected = read_estimates(tmp_path / "out")
    assert actual.counts == pytest.approx(expected.counts, rel=0.02, abs=90)
    assert actual.effective_lengths == pytest.approx(expected.effective_lengths, abs=2)
    assert actual.bootstraps().std(axis=1) == pytest.approx(
        expected.bootstraps().std(axis=1), rel=0.25
    )


def test_missing_bootstraps_raise_tool_error(sequences, build_index, tmp_path, monkeypatch):
    kallisto, index = build_index(*PROGRAMS[0])
    kallisto = replace(kallisto, native_bootstraps=True)
    build_command = type(kallisto).build_quant_command
    monkeypatch.setattr(
        type(kallisto),
        "build_quant_command",
        lambda *arguments: build_command(*arguments[:4], 0, *arguments[5:]),
    )
    with pytest.raises(ToolError, match="wrote 0 of 5 bootstraps"):
        quantify_simulated_reads(
            kallisto, index, sequences, COUNTS, Library(), 5, 1, tmp_path / "out"
        )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("program", PROGRAMS[:2], ids=str)
@pytest.mark.parametrize(("paired", "strand"), [(True, "reverse"), (False, "unstranded")])
def test_fast_bootstraps_of_two_lanes_match_kallisto(
    sequences, build_index, tmp_path, program, paired, strand
):
    library, files = Library(paired=paired, strand=strand), []
    for lane in range(2):
        files += (mates := [tmp_path / f"{lane}_{mate}.fq.gz" for mate in range(1 + paired)])
        write_fastq(synthesize_reads(sequences, COUNTS * 2, library, lane), mates)
    kallisto, index = build_index(*program)
    for is_native in (False, True):
        quantifier = replace(kallisto, native_bootstraps=is_native)
        quantify_sample(quantifier, index, files, library, 300, 1, tmp_path / str(is_native))
    actual = read_estimates(tmp_path / "False")
    expected = read_estimates(tmp_path / "True")
    assert list(actual.features) == list(expected.features)
    assert actual.lengths == pytest.approx(expected.lengths)
    assert actual.effective_lengths == pytest.approx(expected.effective_lengths, abs=0.1)
    assert actual.counts == pytest.approx(expected.counts, rel=1e-3)
    assert actual.bootstraps().std(axis=1) == pytest.approx(
        expected.bootstraps().std(axis=1), rel=0.2
    )
    run_info = json.loads((tmp_path / "False/run_info.json").read_text())
    assert run_info["n_pseudoaligned"] == round(expected.counts.sum())


def install_script(directory, name, script):
    (directory / name).write_text(f"#!/bin/sh\n{script}\n")
    (directory / name).chmod(0o755)
    return str(directory / name)


def test_locate_falls_back_from_broken_bundled_kallisto(tmp_path, monkeypatch):
    broken = install_script(tmp_path, "bundled", "echo 'Library not loaded: libhdf5' >&2; exit 134")
    monkeypatch.setattr(programs, "_find_bundled_kallisto", lambda: [broken])
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ToolError, match=r"not start \(Library not loaded.*cannot find 'kallisto'"):
        Programs().locate("kallisto")
    install_script(tmp_path, "kallisto", "echo kallisto, version 0.50.1")
    assert Programs().locate("kallisto") == tmp_path / "kallisto"


@pytest.mark.parametrize(
    ("name", "unsupported", "supported", "requirements"),
    [
        ("kallisto", "0.46.2", "0.51.1", {"bootstraps": 10}),
        ("salmon", "2.10.1", "2.11.0", {"pipes": True}),
        ("salmon", "2.6.0", "1.10.1", {"pipes": True}),
    ],
)
def test_check_version_rejects_unsupported_version(
    tmp_path, name, unsupported, supported, requirements
):
    quantifier = locate_quantifier(
        name, install_script(tmp_path, name, f"echo {name} {unsupported}")
    )
    quantifier.check_version()
    with pytest.raises(ToolError, match=unsupported):
        quantifier.check_version(**requirements)
    install_script(tmp_path, name, f"echo {name} {supported}")
    quantifier.check_version(**requirements)


def test_trim_reads_processes_every_lane(tmp_path):
    lanes = [[tmp_path / f"{lane}_{mate}.fq" for mate in (1, 2)] for lane in "ab"]
    for first, second in lanes:
        first.write_text("@r\nACGTA\n+\nABCDE\n")
        second.write_text("@r\nGG\n+\nFG\n")
    blocks = [[mate.tobytes() for mate in block] for block in trim_reads(lanes, 2)]
    assert blocks == [[b"@r\nACG\n+\nABC\n", b"@r\nG\n+\nF\n"]] * 2


def test_disabled_overhang_drops_single_reads_near_transcript_ends(
    sequences, build_index, tmp_path
):
    write_fastq(synthesize_reads(sequences, COUNTS, Library(paired=False), 1), [tmp_path / "r.fq"])
    totals = []
    for overhang in (True, False):
        library = FastqLibrary(overhang=overhang, fragment_length={"mean": 600})
        output_directory = tmp_path / str(overhang)
        quantify_lanes(
            *build_index(*PROGRAMS[0]), [[tmp_path / "r.fq"]], library, None, 2, 1, output_directory
        )
        totals.append(read_estimates(output_directory).counts.sum() / COUNTS.sum())
    # Of the 1,751 start positions of a fragment of 250 bases, 350 leave no room for one of 600.
    assert totals == pytest.approx([1, 0.8], abs=0.03)


@pytest.mark.parametrize("program", PROGRAMS[:2], ids=str)
@pytest.mark.parametrize("first_lane_divisor", [200, 3])
def test_fragment_lengths_are_pooled_over_lanes_as_in_kallisto(
    sequences, build_index, tmp_path, program, first_lane_divisor
):
    files = []
    for mean, counts in ((150, COUNTS // first_lane_divisor), (400, COUNTS)):
        files += (mates := [tmp_path / f"{mean}_{mate}.fq" for mate in (1, 2)])
        library = Library(fragment_length={"mean": mean})
        write_fastq(synthesize_reads(sequences, counts, library, mean), mates)
    kallisto, index = build_index(*program)
    for bootstrap_count in (0, 2):
        output_directory = tmp_path / str(bootstrap_count)
        quantify_sample(kallisto, index, files, Library(), bootstrap_count, 1, output_directory)
    expected, actual = (read_estimates(tmp_path / name).effective_lengths for name in "02")
    assert actual == pytest.approx(expected, abs=1)
