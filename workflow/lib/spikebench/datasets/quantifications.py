"""Read one sample's output of kallisto, salmon, RSEM, STAR, HTSeq or featureCounts."""

import json
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from xopen import xopen

from spikebench.core.arrays import Floats32
from spikebench.core.errors import InputError
from spikebench.core.estimates import Estimates
from spikebench.datasets.count_tables import ANNOTATION, find_count_columns, parse_table_estimates
from spikebench.datasets.strands import STRANDS, EstimatesByStrand, choose_strands
from spikebench.datasets.table_options import INFERRED, TableOptions
from spikebench.io.delimited import read_lines
from spikebench.io.files import translate_read_errors
from spikebench.io.numbers import is_number
from spikebench.io.tables import Table, normalize_column_name, read_table

OUTPUT_FILE_PATTERNS = (
    "abundance.h5",
    "abundance.tsv*",
    "quant.sf*",
    "*isoforms.results*",
    "*genes.results*",
    "*ReadsPerGene.out.tab*",
    "*star_gene_counts.tsv*",
)
# The columns of ID, count, length and effective length, in kallisto, salmon and RSEM.
LAYOUTS = (
    ("target_id", "est_counts", "length", "eff_length"),
    ("Name", "NumReads", "Length", "EffectiveLength"),
    ("transcript_id", "expected_count", "length", "effective_length"),
    ("gene_id", "expected_count", "length", "effective_length"),
)
# STAR's own files have no header. The Genomic Data Commons adds one.
STAR_LAYOUTS = (
    ("column 2", "column 3", "column 4"),
    ("unstranded", "stranded_first", "stranded_second"),
)


def read_estimates(path: Path, strand: str | None = None) -> Estimates:
    """Read a quantifier's directory or file. `strand` selects one of STAR's three columns."""
    return choose_strands(read_outputs([path]), [strand])[0]


def read_outputs(
    paths: Iterable[Path], options: TableOptions = INFERRED
) -> list[Estimates | EstimatesByStrand]:
    """Read the output at each of `paths`.

    Samples with the same features share one copy of their IDs and annotation, which would otherwise
    take many times the memory of the counts.
    """
    outputs: list[Estimates | EstimatesByStrand] = []
    first = None

    def deduplicate_features(estimates: Estimates) -> Estimates:
        nonlocal first
        first = first or estimates
        if not estimates.features.equals(first.features):
            return estimates
        return replace(estimates, features=first.features, annotation=first.annotation)

    for output in (_read_output(path, options) for path in paths):
        if isinstance(output, dict):
            outputs.append(
                {strand: deduplicate_features(estimates) for strand, estimates in output.items()}
            )
        else:
            outputs.append(deduplicate_features(output))
    return outputs


def _read_output(path: Path, options: TableOptions) -> Estimates | EstimatesByStrand:
    """Detect the format of one sample's output, and read it. STAR's gives estimates by strand."""
    if path.is_dir():
        files = next(
            filter(None, (sorted(path.glob(pattern)) for pattern in OUTPUT_FILE_PATTERNS)), []
        )
        if len(files) != 1:
            raise InputError(f"{path}: expected one file such as abundance.h5 or quant.sf in it")
        path = files[0]
    if path.suffix == ".h5":
        return _read_kallisto_hdf5(path)
    table = options.read_table(path, _is_header)
    for id_column, *numeric_columns in LAYOUTS:
        if {id_column, *numeric_columns} <= set(table.columns):
            return _parse_quantifier_table(table, id_column, numeric_columns)
    if table.get_text(table.columns[0])[0] == "N_unmapped":
        for columns in STAR_LAYOUTS:
            if set(columns) <= set(table.columns):
                estimates = parse_table_estimates(table, columns, options, label=None)
                return dict(zip(STRANDS, estimates, strict=True))
    # HTSeq's attributes may be numbers too, but its last row, a total, leaves them empty.
    columns_of_counts = [
        name for name in find_count_columns(table, options) if table.get_text(name)[-1]
    ]
    if len(columns_of_counts := columns_of_counts or find_count_columns(table, options)) != 1:
        raise InputError(
            f"{path}: {len(columns_of_counts)} columns of counts, but a sample has one"
        )
    return parse_table_estimates(table, columns_of_counts, options, "A sample's count file")[0]


def _is_header(row: list[str]) -> bool:
    """Return whether `row` ends in text, or starts with a column name such as `gene`."""
    return not is_number(row[-1]) or bool(ANNOTATION.fullmatch(normalize_column_name(row[0])))


def _parse_quantifier_table(table: Table, id_column: str, numeric_columns: list[str]) -> Estimates:
    features = table.get_ids(id_column)
    counts, lengths, effective = map(table.parse_column, numeric_columns)
    has_genes = id_column != "gene_id" and "gene_id" in table.columns
    return Estimates(
        features,
        counts,
        lengths,
        effective,
        _make_bootstrap_loader(table.path.parent, features, id_column),
        annotation=table.to_frame(["gene_id"], features) if has_genes else None,
        isoforms_summed=id_column == "gene_id" or "quant.genes.sf" in table.path.name,
    )


def _read_kallisto_hdf5(path: Path) -> Estimates:
    with translate_read_errors(path), h5py.File(path) as file:
        if "est_counts" not in file or "aux" not in file:
            raise InputError(f"{path}: not an abundance.h5 of kallisto")
        bootstrap_count = len(file.get("bootstrap", ()))
        return Estimates(
            pd.Index(file["aux/ids"].asstr("utf-8")[:], dtype=str),
            file["est_counts"][:],
            file["aux/lengths"][:].astype(float),
            file["aux/eff_lengths"][:],
            partial(_read_hdf5_bootstraps, path, bootstrap_count) if bootstrap_count > 1 else None,
        )


def _read_hdf5_bootstraps(path: Path, bootstrap_count: int) -> Floats32:
    with translate_read_errors(path), h5py.File(path) as file:
        columns = [file[f"bootstrap/bs{n}"][:].astype(np.float32) for n in range(bootstrap_count)]
    return np.column_stack(columns)


def _make_bootstrap_loader(
    directory: Path, features: pd.Index, id_column: str
) -> partial[Floats32] | None:
    """Return a function that reads the bootstraps in `directory`, or None with fewer than two."""
    if id_column == "target_id" and len(files := sorted(directory.glob("bs_abundance_*.tsv*"))) > 1:
        return partial(_read_text_bootstraps, files, features)
    metadata_path = directory / "aux_info" / "meta_info.json"
    if id_column == "Name" and (metadata_path.parent / "bootstrap" / "bootstraps.gz").exists():
        with translate_read_errors(metadata_path):
            bootstrap_count = json.loads(metadata_path.read_text())["num_bootstraps"]
        if bootstrap_count > 1:
            return partial(
                _read_salmon_bootstraps,
                metadata_path.parent / "bootstrap",
                bootstrap_count,
                features,
            )
    return None


def _read_text_bootstraps(files: list[Path], features: pd.Index) -> Floats32:
    columns = []
    for table in map(read_table, files):
        rows = _find_bootstrap_rows(
            table.get_ids(table.require_column("target_id")), features, table.path
        )
        columns.append(
            table.parse_column(table.require_column("est_counts"))[rows].astype(np.float32)
        )
    return np.column_stack(columns)


def _read_salmon_bootstraps(directory: Path, bootstrap_count: int, features: pd.Index) -> Floats32:
    path = directory / "bootstraps.gz"
    names = pd.Index(read_lines(directory / "names.tsv.gz")[0].split("\t"))
    with translate_read_errors(path), xopen(path, "rb", threads=0) as file:
        raw = file.read()
    # Old versions wrote Gibbs samples as integers.
    dtype = {8: "<f8", 4: "<i4"}.get(len(raw) / (bootstrap_count * len(names)))  # type: ignore[call-overload]
    if dtype is None:
        raise InputError(
            f"{path}: does not hold {bootstrap_count} replicates of {len(names)} features"
        )
    values = np.frombuffer(raw, dtype).reshape(bootstrap_count, len(names))
    return values.T[_find_bootstrap_rows(names, features, path)].astype(np.float32)


def _find_bootstrap_rows(
    bootstrap_features: pd.Index, features: pd.Index, path: Path
) -> np.ndarray:
    rows = bootstrap_features.get_indexer(features)
    if (rows < 0).any():
        raise InputError(f"{path}: has no bootstraps of '{features[rows < 0][0]}'")
    return rows
