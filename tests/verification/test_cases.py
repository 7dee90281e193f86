"""Small inputs that were once misread or refused, through the command line."""

import shlex
import shutil

import numpy as np
import pandas as pd
import pytest

from spikebench.cli import main
from spikebench.datasets.assembly import join_samples
from spikebench.datasets.gene_map import read_gene_table
from spikebench.datasets.quantifications import read_outputs
from tests.helpers import read

TABLE = "--counts counts.csv"
SWITCHING = [f"ENSG{number:011}" for number in range(100, 110)]


@pytest.fixture
def analyze(shared, tmp_path, monkeypatch, capsys):
    """Return a function that gives a case's result table, or the error message."""

    def run(case, options="", method="deseq2+median_ratio"):
        directory = tmp_path / str(len(list(tmp_path.iterdir())))
        monkeypatch.chdir(shutil.copytree(shared / "cases" / case, directory))
        words = shlex.split(f"analyze --samples samples.csv --out out --method {method} {options}")
        if main(words):
            return capsys.readouterr().err
        return read(directory / "out" / f"{method}.tsv", index_col="target_id")

    return run


def count_discoveries(table):
    return (table["qvalue"] < 0.05).sum()


@pytest.mark.parametrize(
    ("case", "options", "message"),
    [
        ("bootstraps-missing-in-one", "--method sleuth", "'s4' has none"),
        ("count-1e19", TABLE, "'1e+19' is above the limit"),
        ("covariate-na-level", f"{TABLE} --design ~sex+condition", "missing value 'NA'"),
        ("cpm-as-counts", f"{TABLE} --contrast condition Dex untreated", "counts per million"),
        ("open/amount-with-thousands-comma", TABLE, "'1,000' could have a decimal comma"),
        ("open/normalized-estimates-accepted", "--counts normalized_counts.csv", "name says so"),
        ("transposed", TABLE, "the samples are in the rows"),
    ],
)
def test_analyze_error_names_cause(analyze, case, options, message):
    assert message in analyze(case, options)


@pytest.mark.parametrize(
    ("case", "options", "features", "first"),
    [
        ("dash-condition", f"{TABLE} --contrast condition +dox -dox", 344, "ERCC-00002"),
        ("gdc-star-counts", "", 300, "g001"),
        ("gene-map-layouts", "--genes biomart_gene_first.csv", 200, "ENSG00000000000"),
        ("gene-map-layouts", "--genes biomart_writecsv.csv", 200, "ENSG00000000000"),
        ("gene-map-layouts", "--genes trinity.gene_trans_map", 200, "ENSG00000000000"),
        ("htseq-first-gene", "", 200, "ENSG00000000001"),
        ("id-column-taken-from-symbols", TABLE, 300, "ENSG00000000000"),
        ("multiline-cell", TABLE, 344, "ERCC-00002"),
        ("multiline-cell", "--samples s.xlsx --counts c.xlsx", 344, "ERCC-00002"),
        ("r-mangled-punctuation", TABLE, 300, "g001"),
        ("sra-run-table", f"{TABLE} --samples SraRunTable.txt --design ~cell_type", 300, "g001"),
        ("thousands-points", TABLE, 40, "g001"),
    ],
)
def test_analyze_reads_common_formats(analyze, case, options, features, first):
    table = analyze(case, options)

    assert (len(table), table.index.min()) == (features, first)


@pytest.mark.parametrize(
    ("case", "options", "plain_options"),
    [
        ("biomart-version-column", "--genes t2g.csv", "--genes two.csv"),
        (
            "open/amount-with-thousands-comma",
            f"{TABLE} --samples covariate.csv --design ~numeric(cells)+condition --decimal .",
            f"{TABLE} --samples covariate_plain.csv --design ~numeric(cells)+condition",
        ),
        ("star-mixed-columns", "", "--strand reverse"),
        (
            "patient-with-one-sample",
            f"{TABLE} --design ~patient+condition",
            f"{TABLE} --design ~factor(patient)+condition",
        ),
    ],
)
def test_analyze_matches_result_of_plain_input(analyze, case, options, plain_options):
    columns = ["log2fc", "pvalue"]
    pd.testing.assert_frame_equal(
        analyze(case, options)[columns], analyze(case, plain_options)[columns]
    )


@pytest.mark.parametrize(
    ("case", "options", "median_in_r"),
    [("rsem-genes-length", "", 0.02), ("tag-seq-length", "--genes two.csv --tag-counts", 0.05)],
)
def test_isoform_switch_gives_no_gene_change(analyze, case, options, median_in_r):
    switching = analyze(case, options).loc[SWITCHING]
    assert count_discoveries(switching) <= 1
    assert switching["log2fc"].median() == pytest.approx(median_in_r, abs=0.01)


@pytest.mark.parametrize(
    ("case", "options"),
    [
        ("genes-fasta-without-genes", f"{TABLE} --genes transcripts.fa"),
        ("million-reads-refused", "--counts gene_counts_length_scaled.csv"),
        ("tiny-values-crash", TABLE),
    ],
)
def test_analyze_recovers_twofold_shift(analyze, case, options):
    table = analyze(f"open/{case}", options, "voom+anchored")
    endogenous = table[~table.index.str.startswith("ERCC")]
    assert endogenous["log2fc"].median() == pytest.approx(1, abs=0.15)


TXIMPORT = r"""
arguments <- commandArgs(TRUE)
map <- read.delim(arguments[2])[, 1:2]
found <- tximport::tximport(arguments[-(1:2)], "kallisto", tx2gene = map, ignoreTxVersion = TRUE,
                            countsFromAbundance = "lengthScaledTPM", importer = read.delim)
write.table(found$counts, arguments[1], sep = "\t", quote = FALSE)
"""


def test_gene_counts_match_tximport(shared, rscript, tmp_path):
    """Compare at 1e-4: tximport reads kallisto's TPM, which has only six digits."""
    directory = shared / "data" / "geuvadis6"
    files = sorted(directory.glob("kallisto/*/abundance.tsv.gz"))
    gene_map = directory / "tx2gene.tsv.gz"
    rscript(TXIMPORT, tmp_path / "r.tsv", gene_map, *files, packages=["tximport"])
    estimates = read_outputs(files)
    genes = read_gene_table(estimates[0].features, gene_map)
    data = join_samples(estimates, pd.DataFrame(index=files), genes).data
    expected = read(tmp_path / "r.tsv").loc[data.features].to_numpy()
    np.testing.assert_allclose(data.counts, expected, rtol=1e-4)
