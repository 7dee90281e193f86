"""Summing transcripts' estimates and bootstraps to genes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from spikebench.config.datasets import Dataset
from spikebench.core.errors import InputError
from spikebench.core.estimates import Estimates
from spikebench.datasets.assembly import join_samples
from spikebench.datasets.samples import read_samples
from spikebench.datasets.sources import read_sources

TRANSCRIPTS = pd.Index(["short", "long", "other"])
LENGTHS = np.array([500.0, 2000, 1000])
GENE_MAP = pd.DataFrame({"gene": list("ggh"), "name": list("GGH"), "version": list("121")})


def make_estimates(molecules):
    counts = np.array(molecules) * LENGTHS
    replicates = np.tile(counts, (3, 1)).T.astype(np.float32)
    return Estimates(TRANSCRIPTS, counts, LENGTHS, LENGTHS, lambda: replicates)


def join_to_genes(*estimates):
    return join_samples(estimates, pd.DataFrame(index=list("abc")[: len(estimates)]), GENE_MAP)


def test_isoform_switch_preserves_gene_count():
    data = join_to_genes(make_estimates([4, 0, 1]), make_estimates([0, 4, 1])).data
    assert data.counts[0] / data.counts[1] == pytest.approx([5, 5])
    assert data.tpm == pytest.approx(np.array([[8e5, 8e5], [2e5, 2e5]]))
    assert data.counts.sum(axis=0) == pytest.approx([3000, 9000])
    assert data.annotation.to_dict("list") == {"name": ["G", "H"]}


def test_length_scaled_tpm_matches_tximport():
    """The expected counts are those of summarizeToGene in tximport 1.26.1."""
    data = join_to_genes(
        make_estimates([40, 0, 1]), make_estimates([1, 3, 5]), make_estimates([0, 0, 2])
    ).data
    assert data.counts[0] == pytest.approx([20492.1628342, 5135.98997685, 0], rel=1e-9)


def test_bootstraps_are_summed_like_the_estimates():
    joined_samples = join_to_genes(make_estimates([4, 1, 1]), make_estimates([2, 4, 3]))
    data = joined_samples.with_bootstraps(
        joined_samples.data.select_features(np.array([True, False]))
    )
    assert data.bootstraps[1].counts[:, 2] == pytest.approx(data.counts[:, 1])


def test_missing_bootstraps_error_names_sample():
    joined_samples = join_to_genes(
        make_estimates([4, 1, 1]), replace(make_estimates([2, 4, 3]), bootstraps=None)
    )
    with pytest.raises(InputError, match="sample 'b' has no bootstraps"):
        joined_samples.with_bootstraps(joined_samples.data)


def read_count_data(directory, texts, genes=None, **keys):
    for name, text in texts.items():
        (directory / name).write_text(text)
    (directory / "s.csv").write_text(
        "sample,path\n" + "".join(f"{name},{name}\n" for name in texts)
    )
    source = Dataset(samples=directory / "s.csv", **keys)
    samples = read_samples(source)
    return join_samples(read_sources(source, samples), samples.covariates, genes).data


def test_gene_counts_use_rsem_lengths(tmp_path):
    rows = "gene_id\tlength\teffective_length\texpected_count\ng\t{0}\t{0}\t{0}\nh\t900\t900\t100\n"
    data = read_count_data(tmp_path, {"a": rows.format(500), "b": rows.format(2000)})
    assert data.counts[0] / data.counts[1] == pytest.approx([12.5, 12.5])


def test_tag_counts_are_summed_without_length_scaling(tmp_path):
    header = "Name\tLength\tEffectiveLength\tNumReads\n"
    rows = header + "short\t9\t500\t{}\nlong\t9\t2000\t{}\nother\t9\t90\t7\n"
    texts = {"a": rows.format(40, 0), "b": rows.format(1, 39)}
    data = read_count_data(tmp_path, texts, GENE_MAP, tag_counts=True)
    assert data.counts == pytest.approx(np.array([[40, 40], [7, 7]]))
