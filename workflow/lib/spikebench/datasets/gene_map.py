"""Read the map from transcripts to genes, from a table or from FASTA headers."""

import logging
import re
from pathlib import Path

import pandas as pd
import pyarrow as pa

from spikebench.core.errors import InputError, quote_names
from spikebench.core.feature_ids import match_ids
from spikebench.core.spike_in_sets import match_kit_members
from spikebench.io.fasta import find_gene, parse_header, read_fasta_records
from spikebench.io.numbers import match_numbers
from spikebench.io.tables import normalize_column_name, read_table

log = logging.getLogger(__name__)

FASTA_NAME = re.compile(r"(?i)\.(fa|fas|fasta|ffn|fna)(\.(gz|bz2|xz))?$")
# The next four are matched against normalized column names.
TRANSCRIPT = re.compile(r".*(transcript|isoform|target|tx)(stable)?(id|name)?(idversion)?s?")
GENE_ID = re.compile(r"(ensembl|ens)?gene(stable)?(id|idversion)?s?")
GENE_NAME = re.compile(r".*(genename|symbol|geneid|extgene)|entrez(gene)?(id)?|locus(tag)?")
NON_GENE_COLUMN = re.compile(
    r".*(version|type|length|start|end|strand|description)|chr.*|protein.*"
)
GENE_ACCESSION = r"ENS[A-Z]*G\d{6}|FBgn\d|WBGene\d"
MAX_MEAN_ISOFORMS = 25
MIN_MAPPED_FRACTION = 0.5


def read_gene_ids(features: pd.Index, path: Path) -> pd.Index:
    """Return the gene of each of `features`, from the map at `path`."""
    return pd.Index(read_gene_table(features, path).iloc[:, 0].to_numpy())


def read_gene_table(features: pd.Index, path: Path) -> pd.DataFrame:
    """Return the gene of each of `features`, followed by the map's other columns.

    A transcript that is not in the map, such as a spike-in, is its own gene.
    """
    genes = _read_map(path, features)
    rows = match_ids(features, genes.index)
    unmapped = features[rows < 0]
    unmapped = unmapped[~match_kit_members(unmapped)]
    if len(unmapped) > MIN_MAPPED_FRACTION * len(features):
        raise InputError(
            f"{path}: has no gene for {quote_names(unmapped, 3)}; it lists "
            f"{quote_names(genes.index, 2)}"
        )
    if len(unmapped):
        log.warning(
            "%s has no gene for %s, so each is its own gene", path, quote_names(unmapped, 3)
        )
    table = genes.reset_index(drop=True).reindex(rows, fill_value="").set_axis(features)
    table.iloc[rows < 0, 0] = features[rows < 0]
    return table


def _read_map(path: Path, features: pd.Index) -> pd.DataFrame:
    """Read the map, indexed by transcript, with the genes in the first column."""
    if FASTA_NAME.search(path.name):
        return _read_fasta_map(path)
    table = read_table(path, _is_header)
    cells = table.to_frame(table.columns)
    if len(table.columns) < 2:
        raise InputError(f"{path}: needs a column of transcripts and one of genes")
    transcript_column = _find_transcript_column(cells, features)
    cells = cells.set_index(transcript_column).drop(columns="", errors="ignore").replace("NA", "")
    gene_column = _find_gene_column(cells, path)
    cells = cells[(cells[gene_column] != "") & (cells.index != "")]
    cells = cells[~pd.MultiIndex.from_arrays([cells.index, cells[gene_column]]).duplicated()]
    if cells.index.has_duplicates:
        duplicates = quote_names(cells.index[cells.index.duplicated()].unique())
        raise InputError(f"{path}: {duplicates} has two genes in column '{gene_column}'")
    return cells[[gene_column, *cells.columns.drop(gene_column)]]


def _read_fasta_map(path: Path) -> pd.DataFrame:
    """Map the transcripts whose headers name a gene."""
    headers = [header for header, _ in read_fasta_records(path)]
    pairs = [parse_header(header) for header in headers if find_gene(header)]
    if not pairs:
        raise InputError(
            f"{path}: no gene was found in the headers, such as {headers[0][:60]!r}; expected "
            "'gene:ID', 'gene=ID' or 'parent=ID', or else give a table of transcripts and genes"
        )
    genes = pd.DataFrame(pairs, columns=["transcript", "gene_id"]).set_index("transcript")
    if genes.index.has_duplicates:
        duplicates = genes.index[genes.index.duplicated()].unique()
        raise InputError(f"{path}: duplicate names: {quote_names(duplicates)}")
    return genes


def _is_header(row: list[str]) -> bool:
    """Return whether `row` has a known column name. An unknown header is read as an unused row."""
    names = TRANSCRIPT, GENE_ID, GENE_NAME
    return any(name.fullmatch(normalize_column_name(cell)) for name in names for cell in row)


def _find_transcript_column(cells: pd.DataFrame, features: pd.Index) -> str:
    """Return the column with most `features`: exactly or, if none has half, in any spelling."""
    transcript_columns = [
        name for name in cells if TRANSCRIPT.fullmatch(normalize_column_name(name))
    ]
    other_columns = [
        name
        for name in cells
        if not (transcript_columns and GENE_ID.fullmatch(normalize_column_name(name)))
    ]
    values = {
        name: pd.Index(cells[name].unique()) for name in (*transcript_columns, *other_columns)
    }
    mapped_fractions = {name: features.isin(ids).mean() for name, ids in values.items()}
    if max(mapped_fractions.values()) < MIN_MAPPED_FRACTION:
        feature_sample = features[:: len(features) // 2000 + 1]
        for name, ids in values.items():
            mapped_fractions[name] = (match_ids(feature_sample, ids) >= 0).mean()
            if mapped_fractions[name] >= MIN_MAPPED_FRACTION and name in transcript_columns:
                break
    return max(mapped_fractions, key=lambda name: mapped_fractions[name])


def _find_gene_column(cells: pd.DataFrame, path: Path) -> str:
    """Return the column of genes, by its name or its accessions.

    Otherwise return the finest grouping of the transcripts, if all other groupings are nested above
    it, as gene names are.
    """
    names = {column: normalize_column_name(column) for column in cells}
    by_evidence = (
        [column for column, name in names.items() if GENE_ID.fullmatch(name) and name != "gene"],
        [column for column in names if cells[column][:1000].str.match(GENE_ACCESSION).mean() > 0.5],
        [column for column, name in names.items() if name == "gene"],
        [column for column, name in names.items() if GENE_NAME.fullmatch(name)],
    )
    if candidates := [column for columns in by_evidence for column in columns]:
        return candidates[0]
    sizes = {
        column: cells[column].nunique() for column in names if _can_be_gene_column(cells, column)
    }
    grouping = [column for column, size in sizes.items() if size < cells.index.nunique()] or sizes
    finest = max(grouping, key=lambda column: sizes[column], default=None)
    if finest is None or len(cells[list(grouping)].drop_duplicates()) > sizes[finest]:
        raise InputError(
            f"{path}: cannot tell which column holds the genes; name it 'gene_id' in a header"
        )
    return finest


def _can_be_gene_column(cells: pd.DataFrame, column: str) -> bool:
    """Return whether the values of `column` can be gene IDs.

    Versions, biotypes and chromosomes have few distinct values. Numbers may be Entrez IDs, but
    beside other columns they may also be lengths or positions.
    """
    values = cells[column][cells[column] != ""]
    if NON_GENE_COLUMN.fullmatch(normalize_column_name(column)) or TRANSCRIPT.fullmatch(
        normalize_column_name(column)
    ):
        return False
    if 2 * match_numbers(pa.array(values[:1000])).sum() > len(values[:1000]):
        return len(cells.columns) == 1 and values.str.len().max() > 2
    return MAX_MEAN_ISOFORMS * values.nunique() >= len(values) > len(cells) / 2
