"""A reference's calibration, cached for all of a user's runs."""

import hashlib
from pathlib import Path

import pandas as pd

from spikebench.config.library import Library
from spikebench.config.reference import Reference
from spikebench.io.cache import get_or_build_entry
from spikebench.io.digests import hash_path
from spikebench.io.fasta import read_fasta
from spikebench.io.files import create_scratch_directory
from spikebench.quantify.classes.calibration import calibrate
from spikebench.quantify.engines import compute_expected_counts
from spikebench.reference.build import write_sequences
from spikebench.runtime.source_digest import hash_sources


def get_calibration(
    reference: Reference, table: pd.DataFrame, library: Library, depth: int, seed: int
) -> Path:
    """Return the path of the calibration in the cache, and compute it if it is missing.

    `table` is the reference's table of transcripts, and `seed` is the config's.
    """

    def write_calibration(path: Path) -> None:
        with create_scratch_directory(path.parent) as scratch:
            write_sequences(table, reference, seed, fasta := scratch / "transcripts.fa")
            sequences, _ = read_fasta(fasta)
        calibrate(sequences, compute_expected_counts(table, library, depth), library, seed).save(
            path
        )

    files = reference.fasta, reference.ercc_fasta, library.fragment_length.table
    recipe = [
        hash_sources([Path(__file__)]),
        hashlib.sha256(pd.util.hash_pandas_object(table).to_numpy().tobytes()).hexdigest(),
        [file and hash_path(file) for file in files],
        library.model_dump(exclude={"fragment_length": {"table"}}),
        [reference.spike_ins, reference.foreign_transcripts, depth, seed],
    ]
    return get_or_build_entry("calibration", recipe, write_calibration)
