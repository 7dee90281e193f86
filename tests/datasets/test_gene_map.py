"""The columns of a gene map are found by their names or values, in any order."""

import pandas as pd
import pytest

from spikebench.core.errors import InputError
from spikebench.datasets.gene_map import read_gene_ids, read_gene_table

ROWS = range(120)
MAP = pd.DataFrame(
    {
        "row": [n + 1 for n in ROWS],
        "transcript": [f"t{n}" for n in ROWS],
        "version": [n % 12 + 1 for n in ROWS],
        "gene": [f"g{n // 2}" for n in ROWS],
        "accession": [f"ENSG{n // 2:011}" for n in ROWS],
        "entrez": [str(1000 + n // 2) for n in ROWS],
        "symbol": [f"Sym{n // 4}" for n in ROWS],
        "biotype": ["coding", "coding", "other"] * 40,
        "crossing": [f"c{n % 50}" for n in ROWS],
    }
)
FEATURES = pd.Index(MAP["transcript"] + ".3")


def write_map(directory, columns, header):
    MAP[columns.split()].to_csv(
        directory / "map.csv", index=False, header=header and header.split(",")
    )
    return directory / "map.csv"


@pytest.mark.parametrize(
    ("columns", "header", "genes"),
    [
        ("transcript gene", False, "gene"),
        ("gene transcript", False, "gene"),
        ("transcript entrez", False, "entrez"),
        ("transcript version biotype symbol gene", False, "gene"),
        ("transcript crossing accession", False, "accession"),
        ("transcript gene", "V1,V2", "gene"),
        ("row transcript gene", ",TXNAME,GENEID", "gene"),
        ("symbol gene transcript", "Gene name,Gene stable ID,Transcript stable ID", "gene"),
        (
            "transcript version gene",
            "ensembl_transcript_id,transcript_version,ensembl_gene_id",
            "gene",
        ),
        ("transcript biotype symbol", "target_id,kind,ext_gene", "symbol"),
    ],
)
def test_gene_map_columns_are_inferred(tmp_path, columns, header, genes):
    assert list(read_gene_ids(FEATURES, write_map(tmp_path, columns, header))) == list(MAP[genes])


@pytest.mark.parametrize(
    "columns", ["transcript version", "transcript biotype", "transcript gene crossing"]
)
def test_ambiguous_gene_map_is_rejected(tmp_path, columns):
    with pytest.raises(InputError, match=r"map\.csv: cannot tell which column holds the genes"):
        read_gene_ids(FEATURES, write_map(tmp_path, columns, False))


def test_unmapped_transcript_keeps_id_as_gene(tmp_path):
    path = write_map(tmp_path, "transcript gene symbol", "tx,gene_id,symbol")
    table = read_gene_table(pd.Index(["t5", "ERCC-00002"]), path)
    assert table.to_numpy().tolist() == [["g2", "Sym1"], ["ERCC-00002", ""]]


@pytest.mark.parametrize(
    "description",
    [
        "cdna chromosome:X:1 gene:G1 gene_biotype:x gene_symbol:abc",
        "gene=G1",
        "CDS=1-9 geneID=G1;gene_name=abc",
        "type=mRNA; loc=X:join(1..9); ID=t; name=abc-RA; parent=G1; species=Dmel;",
        "[gene=abc] [locus_tag=G1] [protein=a b]",
        'gene_id "G1"; gene_name "abc";',
    ],
    ids=["ensembl", "gffread", "gffread attributes", "flybase", "ncbi", "gtf"],
)
def test_read_gene_ids_parses_fasta_header(tmp_path, description):
    (tmp_path / "t.fa").write_text(f">t1 {description}\nAC\n>t2 {description}\nAC\n>t3\nAC\n")
    assert list(read_gene_ids(pd.Index(["t1", "t2", "t3"]), tmp_path / "t.fa")) == [
        "G1",
        "G1",
        "t3",
    ]


@pytest.mark.parametrize(
    ("first_description", "message"),
    [("len=2", "no gene was found in the headers"), ("gene=G1", "has no gene for 't2', 't3'")],
)
def test_read_gene_ids_rejects_fasta_without_genes(tmp_path, first_description, message):
    (tmp_path / "t.fa").write_text(f">t1 {first_description}\nAC\n>t2\nAC\n>t3\nAC\n")
    with pytest.raises(InputError, match=message):
        read_gene_ids(pd.Index(["t1", "t2", "t3"]), tmp_path / "t.fa")
