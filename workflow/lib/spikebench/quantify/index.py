"""Building a quantifier's index, which is cached for all of a user's runs."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from spikebench.core.errors import InputError
from spikebench.io.cache import get_or_build_entry
from spikebench.io.digests import hash_path
from spikebench.io.fasta import read_fasta_records
from spikebench.io.files import create_scratch_directory
from spikebench.quantify.programs import Quantifier
from spikebench.quantify.sketch import KmerSketch
from spikebench.runtime.processes import run_command
from spikebench.runtime.source_digest import get_module_path, hash_sources

log = logging.getLogger(__name__)
INDEX_FILE, LENGTHS_FILE = "index", "lengths.npy"


def get_or_build_index(quantifier: Quantifier, fastas: Sequence[Path]) -> Path:
    """Return the directory of one index of all `fastas`, with their lengths and k-mer sketch."""
    cache_key = [
        quantifier.name,
        quantifier.query_version(),
        type(quantifier)(quantifier.program).build_index_command(Path(), Path(), Path())[1:],
        hash_path(Path(__file__)),  # Not its imports, which reach most of the package.
        hash_sources(map(get_module_path, (KmerSketch.__module__, read_fasta_records.__module__))),
        [hash_path(path) for path in fastas],
    ]
    return get_or_build_entry(
        "index", cache_key, lambda directory: _build_index(quantifier, fastas, directory)
    )


def _build_index(quantifier: Quantifier, fastas: Sequence[Path], directory: Path) -> None:
    """Write the quantifier's index, the k-mer sketch and the lengths of `fastas` to `directory`."""
    log.info("indexing %s", ", ".join(map(str, fastas)))
    directory.mkdir()
    with create_scratch_directory(directory) as scratch:
        fasta_path = scratch / "transcripts.fa"
        lengths = []  # kallisto does not report them with its equivalence classes.

        def write_records() -> Iterator[bytes]:
            with fasta_path.open("wb") as file:
                for header, bases in _read_unique_records(fastas):
                    file.write(b">%s\n%s\n" % (header.encode(), bases))
                    lengths.append(len(bases))
                    yield bases

        KmerSketch.from_transcripts(write_records()).save(directory)
        np.save(directory / LENGTHS_FILE, lengths)
        run_command(quantifier.build_index_command(fasta_path, directory / INDEX_FILE, scratch))


def _read_unique_records(fastas: Sequence[Path]) -> Iterator[tuple[str, bytes]]:
    """Yield the header and bases of each record in `fastas`. Reject duplicate names."""
    sources: dict[str, Path] = {}
    for path in fastas:
        for header, bases in read_fasta_records(path):
            if (name := header.split()[0]) in sources:
                raise InputError(f"{path}: duplicate name {name!r}, first used in {sources[name]}")
            sources[name] = path
            yield header, bases
