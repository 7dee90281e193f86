"""Transcript sequences in one array, and FASTA files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import dnaio
import numpy as np
import pandas as pd

from spikebench.core.arrays import Bytes, Floats, Integers
from spikebench.core.errors import InputError, quote_names
from spikebench.io.files import translate_read_errors

# Translates to upper case, U to T, and every ambiguity code to N.
_CANONICAL_BASES = bytes(
    dict(zip(b"ACGTUacgtu", b"ACGTTACGTT", strict=True)).get(code, ord("N")) for code in range(256)
)
CHUNK_BYTES = 2**25
_IUPAC_CODES = b"ACGTURYSWKMBDHVNXacgturyswkmbdhvnx"
_GENCODE_NAME = re.compile(r"\s*(ENS[^|\s]*)\|([^|\s]*)\|")
_GENE_ATTRIBUTES = [
    re.compile(rf'(?i)[\s;\[]{key}"?([^\s;,"\]]+)')
    for key in (
        "gene:",  # Ensembl
        'gene_?id(?:[=:]| (?="))',  # gffread -F, GTF attributes
        r"parent=(?:FB(?:tr|pp)\d+,)?",  # FlyBase, GFF3 attributes
        "locus(?:_tag)?=",  # NCBI, Phytozome
        "gene=",  # gffread, WormBase
    )
]


@dataclass(frozen=True)
class Sequences:
    """Named nucleotide sequences, stored contiguously."""

    names: pd.Index
    bases: Bytes
    """The concatenated sequences, as ASCII codes of the letters ACGTN."""
    lengths: Integers

    @cached_property
    def starts(self) -> Integers:
        """The offset of each sequence in `bases`."""
        return np.cumsum(self.lengths) - self.lengths

    def __getitem__(self, row: int) -> Bytes:
        return self.bases[self.starts[row] : self.starts[row] + self.lengths[row]]

    def select(self, rows: Integers) -> Sequences:
        """Return a copy that holds the sequences at the indexes `rows`."""
        bases = np.concatenate([self[row] for row in rows])
        return Sequences(self.names[rows], bases, self.lengths[rows])

    def compute_gc_content(self) -> Floats:
        """Return the fraction of G and C in each sequence."""
        texts = (self[row].tobytes() for row in range(len(self.names)))
        return np.array([(text.count(b"G") + text.count(b"C")) / len(text) for text in texts])

    def write(self, file: BinaryIO) -> None:
        """Write the sequences to `file` in FASTA format, without line wrapping."""
        for row, name in enumerate(self.names):
            file.write(b">%s\n%s\n" % (name.encode(), self[row].tobytes()))


def read_fasta(path: Path | str) -> tuple[Sequences, pd.Index]:
    """Return the sequences of a plain or compressed FASTA file, and the gene of each."""
    path = Path(path)
    chunks = [bytearray()]
    lengths = []
    headers = list[tuple[str, str]]()
    for header, bases in read_fasta_records(path):
        if len(chunks[-1]) > CHUNK_BYTES:
            chunks.append(bytearray())
        chunks[-1] += bases
        lengths.append(len(bases))
        headers.append(parse_header(header))
    names, genes = (pd.Index(column, dtype=str) for column in zip(*headers, strict=True))
    if names.has_duplicates:
        raise InputError(
            f"{path}: duplicate names: {quote_names(names[names.duplicated()].unique())}"
        )
    return Sequences(names, _concatenate_chunks(chunks), np.array(lengths)), genes


def read_fasta_records(path: Path) -> Iterator[tuple[str, bytes]]:
    """Yield each record's header, and its bases as the letters ACGTN."""
    record_number = 0
    try:
        with (
            translate_read_errors(path),
            dnaio.open(path, fileformat="fasta", open_threads=0) as records,
        ):
            for record_number, record in enumerate(records, 1):
                letters = record.sequence.encode()
                if not record.name.strip():
                    raise InputError(f"{path}: record {record_number} has no name")
                if not letters:
                    raise InputError(f"{path}: record {record_number}, {record.id!r}, has no bases")
                if invalid_letters := letters.translate(None, _IUPAC_CODES):
                    raise InputError(
                        f"{path}: {record.id!r} has {chr(invalid_letters[0])!r}, not a base"
                    )
                yield record.name, letters.translate(_CANONICAL_BASES)
    except InputError:
        raise
    except (dnaio.FileFormatError, ValueError) as error:
        raise InputError(f"{path}: not a FASTA file: {error}") from None
    if not record_number:
        raise InputError(f"{path}: the file holds no sequences")


def _concatenate_chunks(chunks: list[bytearray]) -> Bytes:
    """Move `chunks` into one array, freeing each chunk once it is copied.

    NumPy requests huge pages for the array, which speeds up random access.
    """
    bases = np.empty(end := sum(map(len, chunks)), np.uint8)
    while chunks:
        chunk = chunks.pop()
        bases.data[end - len(chunk) : end] = chunk
        end -= len(chunk)
    return bases


def parse_header(header: str) -> tuple[str, str]:
    """Return the transcript ID and the gene of `header`. The gene defaults to the transcript ID."""
    name = header.split()[0]
    if gencode := _GENCODE_NAME.match(name):
        name = gencode[1]
    return name, find_gene(header) or name


def find_gene(header: str) -> str | None:
    """Return the gene that `header` names, preferring an ID to a symbol."""
    if gencode := _GENCODE_NAME.match(header):
        return gencode[2]
    matches = (attribute.search(header) for attribute in _GENE_ATTRIBUTES)
    return next((match[1] for match in matches if match), None)
