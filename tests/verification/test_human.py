"""The built-in reference against the data that it was fitted to."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

from spikebench import benchmark
from spikebench.config.reader import read_yaml
from spikebench.config.reference import Reference
from spikebench.core.installation import RESOURCES
from spikebench.io.fasta import read_fasta
from spikebench.reference.build import build_reference_table
from spikebench.reference.distributions import Distributions, fit_distributions
from spikebench.reference.splicing import generate_sequences
from spikebench.simulate.dosing import MEASURED_DISPERSION
from tests.helpers import ROOT
from tests.verification.fit_human import fit_finnish_baseline
from tests.verification.fit_spike_in_dispersion import fit_dispersions
from tests.verification.local_inputs import write_human_fasta

KMER_LENGTH = 31


@pytest.fixture(scope="module")
def fasta(shared, tmp_path_factory):
    return write_human_fasta(shared, tmp_path_factory.mktemp("human") / "human.fa")


@pytest.fixture(scope="module")
def finnish(shared, fasta):
    return fit_finnish_baseline(shared / "data", fasta)


def build_builtin(transcript_count):
    return build_reference_table(Reference(transcripts=transcript_count), 1).query("not spike_in")


def summarize_baseline(table):
    quartiles = [0.25, 0.5, 0.75]
    expressed = table.query("tpm >= 1")
    genes = table.groupby("gene_id")["tpm"].agg(["sum", "max", "size"])
    major = genes.query("sum >= 1 and size > 1").eval("max / sum")
    return [
        len(expressed) / len(table),
        *expressed["dispersion"].quantile(quartiles),
        *table["length"].quantile(quartiles),
        *genes["size"].quantile(quartiles),
        major.median(),
    ]


def compute_unique_kmer_fractions(sequences, genes):
    """Return, for each isoform with a sibling, the fraction of its k-mers that no sibling has."""
    fractions = []
    for rows in genes.groupby(genes.to_numpy()).indices.values():
        texts = [sequences[row].tobytes() for row in rows]
        kmer_sets = [
            {text[start : start + KMER_LENGTH] for start in range(len(text) - KMER_LENGTH + 1)}
            for text in texts
        ]
        counts = Counter(kmer for kmers in kmer_sets for kmer in kmers)
        if len(rows) > 1:
            fractions += [np.mean([counts[k] == 1 for k in kmers]) for kmers in kmer_sets if kmers]
    return fractions


def test_stored_distributions_equal_a_new_fit(finnish):
    stored = Distributions.load(RESOURCES / "human.json")
    fitted = fit_distributions(finnish)
    assert np.allclose(stored.tpm, fitted.tpm, rtol=0.01)
    for expected, actual in zip(stored.strata, fitted.strata, strict=True):
        assert np.allclose(actual.dispersions, expected.dispersions, rtol=0.01)


def test_builtin_reference_has_the_real_distributions(finnish):
    actual, expected = map(summarize_baseline, (build_builtin(200_000), finnish))
    print(pd.DataFrame({"real": expected, "built in": actual}).round(3))
    assert actual == pytest.approx(expected, rel=0.15)


def test_generated_isoforms_have_the_real_unique_kmer_fractions(finnish, fasta):
    genes = finnish["gene_id"]
    genes = genes[genes.isin(genes.drop_duplicates().sample(700, random_state=0))]
    sequences, _ = read_fasta(fasta)
    real = sequences.select(sequences.names.get_indexer(genes.index))
    builtin = build_builtin(2500)
    generated = generate_sequences(builtin, np.random.default_rng(0))
    actual, expected = (
        np.quantile(compute_unique_kmer_fractions(*pair), [0.25, 0.5, 0.75])
        for pair in ((generated, builtin["gene_id"]), (real, genes))
    )
    print(expected.round(3), actual.round(3))
    assert actual == pytest.approx(expected, abs=0.05)


def test_builtin_reference_gives_the_scores_of_the_real_baseline(finnish, tmp_path):
    finnish.to_csv(tmp_path / "finnish.tsv", sep="\t")
    paper = read_yaml(ROOT / "config/paper.yaml")
    # The sensitivity of a spike-in method has a standard deviation of 0.03 between experiments.
    paper["defaults"] |= {"engine": "counts", "experiments": 8}
    paper["methods"] = [name for name in paper["methods"] if "sleuth" not in str(name)]
    actual, expected = (
        benchmark(**paper | {"reference": reference}, progress=False)
        .summary.query("level == 0.05")
        .set_index(["study", "method"])[["signed_fdr", "signed_sensitivity"]]
        for reference in (paper["reference"], {"baseline": tmp_path / "finnish.tsv"})
    )
    print(pd.concat({"real": expected, "built in": actual}, axis=1).round(2).to_string())
    differences = (actual - expected).abs()
    is_ruvg = differences.index.get_level_values("method").str.endswith("+ruvg")
    assert differences[~is_ruvg].max(axis=None) < 0.05
    if (ruvg_difference := differences[is_ruvg].max(axis=None)) >= 0.05:
        pytest.xfail(f"RUVg's scores differ by {ruvg_difference:.2f}; see docs/reproduction.md")


def test_default_spike_in_dispersion_is_the_median_of_public_data(shared):
    assert fit_dispersions(shared / "data").median() == pytest.approx(MEASURED_DISPERSION, rel=0.2)
