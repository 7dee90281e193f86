"""Technical replicates are summed on request, and are not tested as biological ones."""

from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

from spikebench import InputError, analyze
from spikebench.cli import main
from spikebench.config.datasets import Dataset
from spikebench.core.estimates import Estimates
from spikebench.datasets.load import load_counts
from spikebench.datasets.pseudoreplication import compute_dispersion_indexes
from spikebench.datasets.technical_replicates import sum_technical_replicates
from spikebench.reference.splicing import draw_random_bases
from tests.helpers import read, run_workflow

FEATURES = pd.Index([f"g{index}" for index in range(600)], name="gene_id")


def simulate_lanes(lane_counts=(3, 3, 3, 3, 3, 3), biological_sd=0.2):
    """Return the counts and the sample table of three libraries in each of two conditions."""
    rng = np.random.default_rng(0)
    rows = [
        {"condition": "AB"[index // 3], "library": f"lib{index}", "lane": f"L{lane}"}
        for index, lane_count in enumerate(lane_counts)
        for lane in range(lane_count)
    ]
    samples = pd.DataFrame(rows, [f"{row['library']}_{row['lane']}" for row in rows])
    means = rng.lognormal(6, 1, (len(FEATURES), 1))
    means = means * rng.lognormal(0, biological_sd, (len(FEATURES), len(lane_counts)))
    means = np.repeat(means, lane_counts, axis=1) * rng.uniform(0.6, 1.4, len(samples))
    return pd.DataFrame(rng.poisson(means), FEATURES, samples.index), samples.rename_axis("sample")


def sum_lanes(counts, samples):
    return counts.T.groupby(samples["library"]).sum().T, samples.groupby("library").first()


def test_sum_by_equals_analysis_of_summed_table():
    counts, samples = simulate_lanes((1, 2, 3, 1, 4, 2))
    analysis = analyze(counts, samples.sample(frac=1, random_state=0), sum_by="Library")
    expected = analyze(*sum_lanes(counts, samples)).results["voom+tmm"]
    pd.testing.assert_frame_equal(analysis.results["voom+tmm"], expected)


def test_sum_by_option_sums_separate_spike_in_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    counts, samples = simulate_lanes()
    counts[50:].to_csv("counts.csv")
    counts[:50].to_csv("spike_ins.csv")
    samples.to_csv("samples.csv")
    command = "analyze --samples samples.csv --counts counts.csv --spike-in-counts spike_ins.csv"
    assert main([*command.split(), "--sum-by", "library", "--out", "out"]) == 0
    expected = analyze(*sum_lanes(counts, samples), spike_ins=r"^g[1-4]?\d$").shift
    assert read("out/shift.tsv")["log2_shift"][0] == pytest.approx(
        expected["log2_shift"].iloc[0], abs=1e-5
    )


@pytest.mark.parametrize("column", ["library", "sample"])
def test_sum_by_option_sums_quantifications_with_bootstraps(tmp_path, monkeypatch, column):
    monkeypatch.chdir(tmp_path)
    counts, samples = simulate_lanes((2, 2, 2, 2, 2, 2))
    rng = np.random.default_rng(1)
    for name, values in counts.items():
        with h5py.File(f"{name}.h5", "w") as file:
            file["est_counts"], file["aux/ids"] = values.astype(float), list(FEATURES)
            file["aux/lengths"] = file["aux/eff_lengths"] = np.full(len(FEATURES), 900.0)
            for index in range(5):
                file[f"bootstrap/bs{index}"] = rng.poisson(values)
    samples = samples.assign(path=samples.index + ".h5").rename(columns={"library": column})
    samples.to_csv("samples.csv", index=column != "sample")
    command = f"analyze --samples samples.csv --sum-by {column} --method sleuth --out out"
    assert main(command.split()) == 0
    assert list(read("out/normalized_counts.tsv").columns[1:]) == [f"lib{n}" for n in range(6)]


def test_sum_by_option_sums_fastq_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    sequences = [draw_random_bases(600, 0.5, rng).tobytes().decode() for _ in range(30)]
    Path("t.fa").write_text("".join(f">t{n}\n{bases}\n" for n, bases in enumerate(sequences)))
    counts, samples = simulate_lanes((2, 1, 0, 1, 2))
    counts = counts[:30] // 20 + 5
    for name, read_counts in counts.items():
        reads = np.repeat([bases[250:325] for bases in sequences], read_counts)
        records = (f"@{name}.{n}\n{bases}\n+\n{'I' * 75}\n" for n, bases in enumerate(reads))
        Path(f"{name}.fq").write_text("".join(records))
    samples.assign(fastq_1=samples.index + ".fq").to_csv("samples.csv")
    options = "--fasta t.fa --fragment-length 200 20 --bootstraps 3 --sum-by library --out out"
    assert main(f"analyze --samples samples.csv {options}".split()) == 0
    expected = analyze(*sum_lanes(counts, samples)).results["voom+tmm"]
    assert read("out/voom+tmm.tsv")["log2fc"].tolist() == pytest.approx(
        expected["log2fc"].tolist(), abs=1e-3
    )


@pytest.mark.slow
def test_workflow_dataset_sums_technical_replicates(tmp_path):
    counts, samples = simulate_lanes()
    counts.to_csv(tmp_path / "counts.csv")
    samples.to_csv(tmp_path / "samples.csv")
    dataset = {"samples": "samples.csv", "counts": "counts.csv", "sum_by": "library"}
    config = {"datasets": {"lanes": dataset}, "methods": ["voom+tmm"]}
    run_workflow(tmp_path, config, cores=1)
    (path,) = (tmp_path / "results").rglob("voom+tmm.tsv")
    expected = analyze(*sum_lanes(counts, samples)).results["voom+tmm"]
    assert read(path)["pvalue"].tolist() == pytest.approx(expected["pvalue"].tolist(), rel=1e-4)


def test_summed_estimates_preserve_rates_and_bootstrap_variance():
    """The two runs have identical bootstrap noise, as if quantified with one seed."""
    counts = np.full(len(FEATURES), 400.0)
    bootstraps = np.random.default_rng(0).poisson(400, (len(FEATURES), 30)).astype(np.float32)
    runs = [
        Estimates(FEATURES, counts, None, np.full(len(FEATURES), length), lambda: bootstraps)
        for length in (100.0, 400.0)
    ]
    samples = pd.DataFrame({"library": ["x", "x"]}, ["run1", "run2"])
    (summed,), _ = sum_technical_replicates(runs, samples, Dataset(samples="s", sum_by="library"))
    assert summed.counts / summed.effective_lengths == pytest.approx(400 / 100 + 400 / 400)
    assert summed.bootstraps().mean() == pytest.approx(800, rel=0.01)
    # Rotated copies of 30 values have a sample correlation of -1/29. Unrotated, this is 1,600.
    variance = summed.bootstraps().var(axis=1, ddof=1).mean()
    assert variance == pytest.approx(800 * (1 - 1 / 29), rel=0.05)


@pytest.mark.parametrize(
    ("settings", "columns", "message"),
    [
        ({"sum_by": "lane"}, {}, "have the lane 'L0' but differ in 'condition'"),
        ({"sum_by": "libary"}, {}, "sum_by: no column 'libary'; did you mean 'library'"),
        ({"sum_by": "library", "design": "~lane + condition"}, {}, "differ in 'lane'"),
        ({"sum_by": "library"}, {"mix": ["1", "2"] * 9}, "differ in 'mix'"),
        ({"sum_by": "library"}, {"library": ["", *"aabbbcccdddeeefff"]}, "nothing in column"),
    ],
)
def test_sum_by_rejects_inconsistent_rows(settings, columns, message):
    counts, samples = simulate_lanes()
    with pytest.raises(InputError, match=message):
        analyze(counts, samples.assign(**columns), **settings)


@pytest.mark.parametrize("column", ["library", "tube"])
@pytest.mark.parametrize("design", ["~condition", "~lane + condition"])
@pytest.mark.parametrize("lane_counts", [(3, 3, 3, 3, 3, 3), (1, 2, 1, 1, 1, 1)])
def test_unsummed_lanes_are_rejected(column, design, lane_counts):
    counts, samples = simulate_lanes(lane_counts)
    with pytest.raises(InputError, match=f"counting noise.*--sum-by {column} "):
        analyze(counts, samples.rename(columns={"library": column}), design=design)


def test_unsummed_lanes_with_numbers_repeated_across_groups_are_rejected():
    counts, samples = simulate_lanes()
    samples = samples.drop(columns="library").assign(replicate=list("111222333" * 2))
    with pytest.raises(InputError, match="'replicate' repeats across groups"):
        analyze(counts, samples)


def test_lanes_with_quantification_overdispersion_are_rejected():
    counts, samples = simulate_lanes()
    bootstraps = 4 * np.random.default_rng(0).poisson(counts.iloc[:, [0] * 30])
    runs = [
        Estimates(FEATURES, 4.0 * values.to_numpy(), bootstraps=lambda: bootstraps)
        for _, values in counts.items()
    ]
    with pytest.raises(InputError, match="--sum-by library"):
        load_counts(runs, samples, Dataset(samples="s"), 2)


def test_counting_noise_without_a_column_only_warns(caplog):
    counts, samples = simulate_lanes()
    assert analyze(counts, samples[["condition", "lane"]]).results
    assert "no more than counting noise" in caplog.text


def test_tight_biological_replicates_in_batches_are_accepted(caplog):
    counts, samples = simulate_lanes((1, 1, 1, 1, 1, 1), biological_sd=0.05)
    assert analyze(counts, samples.assign(batch=list("xxyxxy"), donor=list("ppqrrs"))).results
    assert "counting noise" not in caplog.text


def test_dispersion_index_matches_negative_binomial_variance():
    rng = np.random.default_rng(0)
    counts = rng.poisson(
        1000 * rng.gamma([1e9, 1e9, 500, 500], size=(20_000, 4)) / [1e9, 3e9, 500, 500]
    )
    indexes = compute_dispersion_indexes(counts, np.array([[0, 1], [2, 3]]))
    assert indexes == pytest.approx([1, 1 + 1000 / 500], rel=0.05)
