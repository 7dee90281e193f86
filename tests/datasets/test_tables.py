"""Tests of the table reader: each saved variant gives the clean result or names the cause."""

import gzip

import anndata
import pandas as pd
import pytest

from spikebench.config.datasets import MAX_SAMPLES, Dataset
from spikebench.core.errors import InputError
from spikebench.core.feature_ids import match_ids
from spikebench.datasets.count_tables import read_count_frame, read_counts
from spikebench.datasets.quantifications import read_estimates
from spikebench.datasets.samples import read_samples
from spikebench.datasets.sources import read_sources

CLEAN = "gene\t001\tNA\n007\t1.5\t20\nNA\t3\t4000\nc\t0\t6\n"
INTEGERS = CLEAN.replace("1.5", "2")
EXPECTED = pd.DataFrame({"001": [1.5, 3, 0], "NA": [20.0, 4000, 6]}, ["007", "NA", "c"])
TEXT_VARIANTS = {
    "clean": CLEAN,
    "commas": CLEAN.replace("\t", ","),
    "european": CLEAN.replace("\t", ";").replace(".", ","),
    "thousands commas": CLEAN.replace("4000", "4,000"),
    "thousands points": CLEAN.replace(".", ",").replace("4000", "4.000"),
    "thousands spaces": CLEAN.replace("4000", "4\u202f000"),
    "line break in a cell": (
        'gene,001,NA,note\n007,1.5,20,"a, b\n\n""c"""\nNA,3,4000,5" disk\nc,0,6,\n'
    ),
    "r summary rows": CLEAN + "X__no_feature\t9\t9\n",
    "htseq": "\t\t001.bam\tNA.bam\n007\tx\t1.5\t20\nNA\ty\t3\t4000\nc\tz\t0\t6\n",
    "numbered rows": ",gene,001,NA\n1,007,1.5,20\n4,NA,3,4000\n5,c,0,6\n",
    "symbols first": "gene,ensembl_gene_id,001,NA\nx,007,1.5,20\ny,NA,3,4000\nz,c,0,6\n",
    "symbols second": "ensembl,gene,001,NA\n007,x,1.5,20\nNA,y,3,4000\nc,z,0,6\n",
    "star's bam files": CLEAN.replace(
        "001\tNA", "out/001/Aligned.sortedByCoord.out.bam\tX.data.NA_Aligned.out.bam"
    ),
    "spaces": CLEAN.replace("\t", "  "),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title and gaps": "Counts of March\t\t\n\n" + CLEAN.replace("\nNA", "\n\t\t\nNA") + "\n\n",
    "comment": "# made by a program\n" + CLEAN,
    "r row names": CLEAN.removeprefix("gene\t"),
    "r csv": '"","X001","NA"\n"007",1.5,20\n"NA",3,4000\n"c",0,6\n',
    "summary rows": CLEAN + "__no_feature\t9\t9\nTotal\t4.5\t4026\n",
    "annotation": (
        "Geneid\tChr\tLength\tNA\tbam/001.bam\n007\t1\t900\t20\t1.5\n"
        "NA\tX\t800\t4000\t3\nc\t2\t70\t6\t0\n"
    ),
}


@pytest.mark.parametrize("text", TEXT_VARIANTS.values(), ids=TEXT_VARIANTS)
def test_read_count_frame_parses_text_variants(tmp_path, text):
    (tmp_path / "t.txt").write_bytes(text.encode())
    pd.testing.assert_frame_equal(read_count_frame(tmp_path / "t.txt", ["001", "NA"]), EXPECTED)


def test_read_count_frame_numbers_duplicate_date_ids(tmp_path, caplog):
    (tmp_path / "t.csv").write_text("gene,a,b\n1-Mar,1,2\nx,3,4\n1-Mar,5,6\n")
    assert read_count_frame(tmp_path / "t.csv", None)["a"].to_dict() == {
        "1-Mar#1": 1,
        "x": 3,
        "1-Mar#2": 5,
    }
    assert "duplicate IDs '1-Mar'" in caplog.text


def test_read_count_frame_reads_gzip_xlsx_and_h5ad(tmp_path):
    (tmp_path / "t.tsv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    EXPECTED.to_excel(tmp_path / "t.xlsx", startrow=2)
    anndata.AnnData(EXPECTED.T).write_h5ad(tmp_path / "t.h5ad")
    for path in tmp_path.iterdir():
        pd.testing.assert_frame_equal(read_count_frame(path, ["001", "NA"]), EXPECTED)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "c\t1\t1\n", "duplicate IDs: 'c'"),
        (CLEAN.replace("\t6", "\t-6"), "row 'c', column 'NA': '-6' is negative"),
        (CLEAN.replace("\t6", "\t"), "row 'c', column 'NA': the value is missing"),
        (CLEAN.replace("\t6", ""), "has 2 fields, not 3"),
        (CLEAN.replace("001", "002"), "no single column for sample '001'"),
        (INTEGERS.replace("4000", "4,000"), "decimal comma or a thousands separator"),
        (INTEGERS.replace("4000", "4.321"), "decimal point or a thousands separator"),
        (CLEAN.replace("4000", "4,5"), "'4,5' is not a number"),
        (CLEAN.replace("4000", "1e19"), "row 'NA', column 'NA': '1e.19' is above the limit"),
        (CLEAN.replace("\nNA", '\n"NA'), "a quotation mark is opened"),
        ('gene,001,NA,note\na,1,2,"\nb,3,4,x\nc,5,6,"\n', "a quotation mark is opened"),
        ('gene,001,NA,note\na,1,2,"\nb,3,4,"\nc,5,6,x\n', "a quotation mark is opened"),
        ("sample,a,b\n001,1,2\nNA,3,4\n", "the samples are in the rows"),
        ("", "empty"),
    ],
)
def test_read_count_frame_error_names_location_and_cause(tmp_path, text, message):
    (tmp_path / "t.tsv").write_text(text)
    with pytest.raises(InputError, match=f"t.tsv: .*{message}"):
        read_count_frame(tmp_path / "t.tsv", ["001", "NA"])


@pytest.mark.parametrize(
    "text",
    [
        "a\t5\nb\t70\n__no_feature\t99\n",
        "a\tA1\t7\t5.00\nb\tB1\t8\t70\n__no_feature\t\t\t99\n",
        "a\t\t\t5\nb\tB1\tcoding\t70\n__no_feature\tx\tx\t99\n",
        "\tx.bam\na\t5\nb\t70\n",
        "\t\tx.bam\na\tA1\t5\nb\tB1\t70\n__no_feature\t99\n",
        "gene_id\t8042381\na\t5\nb\t70\n",
        "# gene-model: GENCODE v36\n"
        "gene_id\tgene_name\tunstranded\tstranded_first\tstranded_second\ttpm_unstranded\n"
        "N_unmapped\t\t9\t9\t9\t\na\tA1\t6\t1\t5\t0.1\nb\tB1\t71\t1\t70\t0.2\n",
        "N_unmapped\t9\t9\t9\nN_noFeature\t9\t9\t9\na\t6\t1\t5\nb\t71\t1\t70\n",
        "Name\tLength\tEffectiveLength\tTPM\tNumReads\na\t9\t8\t1\t5\nb\t9\t8\t1\t70\n",
        "transcript_id\tgene_id\tlength\teffective_length\texpected_count\tTPM\na\tg\t9\t8\t5\t1\nb\tg\t9\t8\t70\t1\n",
        "# Program:featureCounts\n"
        "Geneid\tChr\tStart\tEnd\tStrand\tLength\tx.bam\na\t1\t1\t9\t+\t9\t5\n"
        "b\t1\t1\t9\t-\t9\t70\n",
    ],
    ids=[
        "htseq",
        "attributes",
        "empty attributes",
        "header",
        "both",
        "named",
        "gdc",
        "star",
        "salmon",
        "rsem",
        "featurecounts",
    ],
)
def test_read_estimates_parses_each_program_output(tmp_path, text):
    (tmp_path / "one").write_text(text)
    estimates = read_estimates(tmp_path / "one")
    assert dict(zip(estimates.features, estimates.counts, strict=True)) == {"a": 5, "b": 70}


def test_read_counts_keeps_annotation_and_drops_other_samples(tmp_path):
    (tmp_path / "t.csv").write_text("id,symbol,Length,a,b\ng1,Sox2,900,1,2\ng2,,80,3,4\n")
    (estimates,) = read_counts(tmp_path / "t.csv", pd.Index(["a"])).values()
    assert estimates.annotation.to_dict("list") == {"symbol": ["Sox2", ""], "Length": ["900", "80"]}


def test_read_count_frame_matches_names_rewritten_by_r(tmp_path):
    (tmp_path / "t.csv").write_text("id,ko..2.,ko.dox.1,X1.wt,X.dox\ng,1,2,3,4\n")
    names = ["1-wt", "ko+dox 1", "ko (2)", "-dox"]
    assert read_count_frame(tmp_path / "t.csv", names).loc["g"].tolist() == [3, 2, 1, 4]
    with pytest.raises(InputError, match="no single column"):
        read_count_frame(tmp_path / "t.csv", ["+dox", "-dox"])


def test_read_samples_selects_name_column_matching_counts(tmp_path):
    (tmp_path / "t.csv").write_text("id,SRR2,SRR1\ng,1,2\n")
    (tmp_path / "s.csv").write_text("Run,Sample Name,condition\nSRR1,GSM1,a\nSRR2,GSM1,b\n")
    samples = read_samples(Dataset(samples=tmp_path / "s.csv", counts=tmp_path / "t.csv"))
    assert samples.covariates["condition"].to_dict() == {"SRR1": "a", "SRR2": "b"}


@pytest.mark.parametrize(
    ("requested", "available", "rows"),
    [
        ("ENSG01.2 NM_5.1 HLA-A", "HLA.A NM_5.3 ENSG01.4", [2, 1, 0]),
        ("caf\u00e9 TNF\u03b3", "TNF\u03b2 cafe\u0301", [1, -1]),
        ("tx1.2 tx2", "tx2.7 tx1", [1, 0]),
        ("SPAC212.11 SPAC212.12", "SPAC212.10 SPAC212.12", [-1, 1]),
        ("ENSG01.1 ENSG01.2", "ENSG01 x", [-1, -1]),
    ],
)
def test_match_ids_ignores_unambiguous_spelling_differences(requested, available, rows):
    assert match_ids(pd.Index(requested.split()), pd.Index(available.split())).tolist() == rows


def read_star_samples(directory, reverse_percentages, **columns):
    for number, percentage in enumerate(reverse_percentages):
        (directory / f"{number}.tab").write_text(
            f"N_unmapped\t9\t9\t9\na\t101\t{100 - percentage}\t{percentage}\n"
        )
    paths = [f"{number}.tab" for number in range(len(reverse_percentages))]
    pd.DataFrame({"sample": paths, "path": paths, **columns}).to_csv(
        directory / "s.csv", index=False
    )
    source = Dataset(samples=directory / "s.csv")
    return read_sources(source, read_samples(source))


@pytest.mark.parametrize(
    ("reverse_percentages", "columns", "counts", "strand"),
    [
        ([82, 78], {}, [82, 78], "reverse"),
        ([2, 4], {}, [98, 96], "forward"),
        ([98, 51], {}, [101, 101], "unstranded"),
        ([55, 51], {"strandedness": ["reverse", "Reverse"]}, [55, 51], "reverse"),
        ([55, 51], {"strandedness": ["auto", "auto"]}, [101, 101], "unstranded"),
    ],
)
def test_read_sources_selects_and_reports_star_column(
    tmp_path, reverse_percentages, columns, counts, strand
):
    estimates = read_star_samples(tmp_path, reverse_percentages, **columns)
    assert [sample.counts[0] for sample in estimates] == counts
    assert estimates[0].notes == estimates[1].notes
    assert f"STAR's {strand} column" in estimates[0].notes[0]


def test_read_samples_groups_lanes_by_sample(tmp_path):
    (tmp_path / "s.csv").write_text(
        "Sample,FASTQ_1,fastq_2,Condition\n01,a1,a2,x\n02,b1,b2,y\n01,c1,c2,x\n"
    )
    samples = read_samples(Dataset(samples=tmp_path / "s.csv"))
    assert samples.covariates["Condition"].to_dict() == {"01": "x", "02": "y"}
    assert [file.name for file in samples.files[0]] == ["a1", "a2", "c1", "c2"]


def test_read_counts_reads_csv_with_maximum_sample_count(tmp_path):
    names = [f"TCGA-AB-{index:04d}-01A-11R-A00Z-07" for index in range(MAX_SAMPLES)]
    pd.DataFrame(7, ["g1", "g2"], names).to_csv(tmp_path / "t.csv")
    assert read_count_frame(tmp_path / "t.csv", names[-2:]).to_numpy().tolist() == [[7, 7], [7, 7]]


def test_read_counts_ignores_trailing_delimiter_of_rows(tmp_path):
    (tmp_path / "t.csv").write_text("gene,a,b\ng1,1,2,\ng2,3,4,\n")
    assert read_count_frame(tmp_path / "t.csv", None).to_dict("list") == {"a": [1, 3], "b": [2, 4]}


@pytest.mark.parametrize("header", [",condition", '"condition"', "My samples\nsample,condition"])
def test_read_samples_finds_header_of_two_columns(tmp_path, header):
    (tmp_path / "s.csv").write_text(f"{header}\na,A\nb,A\nc,B\n")
    samples = read_samples(Dataset(samples=tmp_path / "s.csv", path="{sample}"))
    assert samples.covariates["condition"].to_dict() == {"a": "A", "b": "A", "c": "B"}
