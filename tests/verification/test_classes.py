"""The `classes` engine against reads through kallisto, from the same true counts."""

import shutil
from dataclasses import replace
from functools import cache
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from spikebench.config.library import Library
from spikebench.config.reference import Reference
from spikebench.config.simulation import READS_PER_TRANSCRIPT
from spikebench.datasets.quantifications import read_estimates
from spikebench.io.fasta import read_fasta
from spikebench.io.tsv import write_tsv
from spikebench.methods.selection import DEFAULT_METHODS
from spikebench.quantify.classes.calibration import calibrate
from spikebench.quantify.classes.engine import quantify_counts
from spikebench.quantify.engines import compute_expected_counts
from spikebench.quantify.index import get_or_build_index
from spikebench.quantify.streamed import quantify_simulated_reads
from spikebench.reference.build import build_reference_table, write_sequences
from spikebench.storage.comparisons import read_comparisons
from tests.helpers import read, run_workflow
from tests.quantify.pseudoalignment import run_kallisto_bus, simulate_classes
from tests.quantify.quantifiers import locate_quantifier
from tests.verification.fit_human import fit_finnish_baseline

BOOTSTRAP_COUNT, READ_SET_COUNT = 20, 8
SINGLE_ISOFORM_READ_SET_COUNT = 64
"""Such estimates vary only by the rare read that is lost, so few read sets cannot measure that."""
MAX_DIFFERENCE_RATIO = 1.25
KALLISTO = shutil.which("kallisto")
"""Debian's is more than twice as fast as the bundled one, which is used without it."""
LIBRARIES = {
    "paired": Library(),
    "stranded": Library(
        strand="forward",
        fragment_length={"distribution": "empirical"},
        errors={"profile": "illumina5"},
    ),
    "single": Library(paired=False, positional_bias="cdnaf", errors={"rate": 0.01}),
}


@pytest.fixture(scope="module", params=["builtin", "chr22"])
def reference_config(request, tmp_path_factory):
    if request.param == "builtin":
        return {"transcripts": 3000}
    data = request.getfixturevalue("shared") / "data"
    fasta = data / "human_transcripts/gencode.v44.transcripts.chr22.fa.gz"
    baseline = tmp_path_factory.mktemp("chr22") / "baseline.tsv"
    write_tsv(fit_finnish_baseline(data, fasta).reset_index(), baseline)
    ercc_fasta = data / "ercc92/ERCC92.fa"
    return {"baseline": str(baseline), "fasta": str(fasta), "ercc_fasta": str(ercc_fasta)}


@pytest.fixture(scope="module")
def reference(reference_config, tmp_path_factory):
    """Return the reference's table with one sample's counts, its sequences and its FASTA file."""
    settings = Reference(**reference_config)
    fasta = tmp_path_factory.mktemp("fasta") / "t.fa"
    table = build_reference_table(settings, 1)
    write_sequences(table, settings, 1, fasta)
    expected = compute_expected_counts(table, Library(), READS_PER_TRANSCRIPT * len(table))
    rng = np.random.default_rng(1)
    dispersions = np.fmax(table["dispersion"].to_numpy(), 0.01)
    counts = rng.poisson(expected * rng.gamma(1 / dispersions, dispersions))
    return table.assign(expected=expected, count=counts), read_fasta(fasta)[0], fasta


@pytest.fixture(scope="module")
def quantify_reads(reference, tmp_path_factory):
    table, _, _ = reference

    @cache
    def run_kallisto(library_name, seed, kallisto_bootstraps=True):
        options = {"bootstrap_count": BOOTSTRAP_COUNT, "native_bootstraps": kallisto_bootstraps}
        output = tmp_path_factory.mktemp("kallisto") / "sample"
        counts = table["count"].to_numpy()
        return quantify_with_kallisto(reference, counts, library_name, seed, output, **options)

    return run_kallisto


@pytest.fixture(scope="module")
def results_directory(reference_config, tmp_path_factory):
    directory = tmp_path_factory.mktemp("workflow")
    config = {
        "reference": reference_config,
        "programs": {"kallisto": KALLISTO, "kallisto_bootstraps": True},
        # One experiment's FDR rests on about 100 calls, so two read sets differ by 0.03.
        "defaults": {
            "experiments": 5,
            "bootstraps": BOOTSTRAP_COUNT,
            # Under 20% of the transcripts of chromosome 22 are abundant enough to change.
            "changed_fraction": 0.15 if "fasta" in reference_config else 0.2,
            "sweep": {"engine": ["kallisto", "classes"]},
        },
        "studies": {"down": {"up_fraction": 0.1}, "up": {"up_fraction": 0.9}},
        "methods": [*DEFAULT_METHODS, "sleuth_lrt+alr", "edger_divided+spike_ratio"],
    }
    run_workflow(directory, config, "results/scores.tsv")
    return directory / "results"


def quantify_with_kallisto(
    reference, counts, library_name, seed, output, bootstrap_count=0, native_bootstraps=True
):
    _, sequences, fasta = reference
    kallisto = replace(locate_quantifier("kallisto", KALLISTO), native_bootstraps=native_bootstraps)
    inputs = get_or_build_index(kallisto, [fasta]), sequences, counts, LIBRARIES[library_name]
    quantify_simulated_reads(kallisto, *inputs, bootstrap_count, seed, output)
    return read_estimates(output)


def compute_mean_differences(actual, expected):
    """Return the mean absolute differences between the two lists, and within `expected`."""
    return [
        np.mean([np.abs(first - second) for first, second in pairs], axis=0)
        for pairs in (product(actual, expected), combinations(expected, 2))
    ]


def define_strata(table):
    isoform_counts = table["gene_id"].map(table["gene_id"].value_counts())
    strata = {"all": table["count"] > 0}
    for low, high in ((1, 29), (30, 299), (300, 10**6)):
        strata[f"{low}-{high} reads"] = table["count"].between(low, high)
    for low, high in ((1, 1), (2, 5), (6, 999)):
        strata[f"{low}-{high} isoforms"] = isoform_counts.between(low, high) & strata["all"]
    return strata


@pytest.mark.parametrize("library_name", LIBRARIES)
def test_fragment_classes_match_bundled_kallisto(reference, library_name, tmp_path):
    _, sequences, fasta = reference
    kallisto, library = locate_quantifier("kallisto"), LIBRARIES[library_name]
    reads, actual, _ = simulate_classes(sequences, library, 100_000)
    expected = run_kallisto_bus(
        kallisto, get_or_build_index(kallisto, [fasta]), library, reads, tmp_path
    )
    agreement = np.mean([first == second for first, second in zip(actual, expected, strict=True)])
    print(f"identical classes: {agreement:.3%}")
    assert agreement > 0.998


@pytest.mark.parametrize("library_name", LIBRARIES)
def test_estimates_differ_as_two_read_sets_do(reference, quantify_reads, library_name):
    table, sequences, _ = reference
    calibration = calibrate(sequences, table["expected"].to_numpy(), LIBRARIES[library_name], 1)
    counts = table[["count"] * 16].to_numpy()
    actual = quantify_counts(
        calibration, sequences.names, sequences.lengths, counts, BOOTSTRAP_COUNT, [*range(16)]
    )
    expected = [quantify_reads(library_name, seed) for seed in range(READ_SET_COUNT)]
    statistics = {
        "estimate": lambda sample: np.sqrt(sample.counts),
        "bootstrap sd": lambda sample: np.log1p(sample.bootstraps().std(axis=1)),
    }
    ratios = pd.DataFrame()
    for name, statistic in statistics.items():
        values = ([*map(statistic, samples)] for samples in (actual, expected))
        across, within = compute_mean_differences(*values)
        for label, rows in define_strata(table).items():
            ratios.loc[label, name] = across[rows].mean() / within[rows].mean()
    ratios.loc["1-1 isoforms", "estimate"] = np.nan  # The next test measures it.
    print(ratios.round(2))
    assert ratios.max(axis=None) < MAX_DIFFERENCE_RATIO

    longest = sequences.lengths.argmax()
    lengths = [[sample.effective_lengths[longest] for sample in x] for x in (actual, expected)]
    standard_error = np.std(lengths[0], ddof=1) * np.sqrt(1 / len(actual) + 1 / len(expected))
    print(f"effective length: {np.mean(lengths[0]):.2f}, kallisto's {np.mean(lengths[1]):.2f}")
    assert np.mean(lengths[0]) == pytest.approx(np.mean(lengths[1]), abs=4 * standard_error + 0.1)


@pytest.mark.parametrize("library_name", LIBRARIES)
def test_single_isoform_estimates_differ_as_two_read_sets_do(reference, library_name, tmp_path):
    """To afford many read sets, only these transcripts and their paralogs are sequenced."""
    table, sequences, _ = reference
    calibration = calibrate(sequences, table["expected"].to_numpy(), LIBRARIES[library_name], 1)
    rows = define_strata(table)["1-1 isoforms"].to_numpy()
    counts = table["count"].to_numpy() * (calibration.classes.T @ (calibration.classes @ rows))
    seeds = [*range(SINGLE_ISOFORM_READ_SET_COUNT)]
    actual = quantify_counts(
        calibration, sequences.names, sequences.lengths, np.c_[(counts,) * len(seeds)], 0, seeds
    )
    expected = [
        quantify_with_kallisto(reference, counts, library_name, seed, tmp_path / str(seed))
        for seed in seeds
    ]
    roots = ([np.sqrt(sample.counts[rows]) for sample in samples] for samples in (actual, expected))
    across, within = compute_mean_differences(*roots)
    print(f"one isoform: {across.mean() / within.mean():.2f}")
    assert across.mean() / within.mean() < MAX_DIFFERENCE_RATIO


def test_em_and_bootstraps_match_kallisto_on_same_reads(quantify_reads):
    expected, other = quantify_reads("paired", 0), quantify_reads("paired", 1)
    actual = quantify_reads("paired", 0, kallisto_bootstraps=False)
    is_tested = expected.counts >= 5
    agreement = np.isclose(actual.counts, expected.counts, rtol=0.01)[is_tested].mean()
    sds = [sample.bootstraps().std(axis=1)[is_tested] for sample in (expected, actual, other)]
    error, other_error = (np.abs(np.log1p(sd) - np.log1p(sds[0])).mean() for sd in sds[1:])
    print(f"within 1%: {agreement:.2%}; SD error {error:.3f}, another read set's {other_error:.3f}")
    assert agreement >= 0.99
    assert np.median(sds[1] / sds[0]) == pytest.approx(1, abs=0.03)
    assert error < other_error


def test_workflow_scores_agree(results_directory):
    scores = read(results_directory / "scores.tsv").query("level == 0.05")
    means = scores.groupby(["engine", "method"])[["fdr", "sensitivity"]].mean()
    differences = (means.loc["classes"] - means.loc["kallisto"]).abs()
    print(differences.round(3))
    assert differences.max(axis=None) <= 0.02


def test_workflow_effective_lengths_differ_as_two_read_sets_do(results_directory):
    """All of a sample's depend on one draw of fragments, so this takes every sample of the run."""
    tables = {"classes": [], "kallisto": []}
    for path in results_directory.glob("quantify/*/*.h5"):
        for comparison in read_comparisons(path):
            table = pd.DataFrame(comparison.data.effective_lengths, comparison.data.features)
            tables["kallisto" if path.stem == "001" else "classes"].append(table)
    actual, expected = (pd.concat(engine_tables, axis=1) for engine_tables in tables.values())
    rows = actual.dropna().index.intersection(expected.dropna().index)
    logs = (np.log(table.loc[rows].to_numpy()).T for table in (actual, expected))
    across, within = compute_mean_differences(*logs)
    print(f"effective lengths: {across.mean() / within.mean():.2f}")
    assert across.mean() / within.mean() < MAX_DIFFERENCE_RATIO
