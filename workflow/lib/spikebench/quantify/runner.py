"""Running a quantifier on FASTQ files, or on a stream of reads."""

import json
import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import numpy as np

from spikebench.config.library import Library
from spikebench.core.errors import ToolError
from spikebench.datasets.quantifications import read_estimates
from spikebench.io.files import create_scratch_directory, write_directory_atomically
from spikebench.quantify.index import INDEX_FILE, LENGTHS_FILE
from spikebench.quantify.programs import Kallisto, Quantifier
from spikebench.reads.output import Block, write_blocks
from spikebench.runtime.processes import run_command, run_concurrently

log = logging.getLogger(__name__)
PROGRESS_INTERVAL_SECONDS = 30


class NoAlignmentError(ToolError):
    """The quantifier processed every read and aligned none."""


def quantify_sample(
    quantifier: Quantifier,
    index: Path,
    reads: Sequence[Path] | Iterator[Block],
    library: Library,
    bootstraps: int,
    seed: int,
    output_directory: Path,
    expected_read_count: int | None = None,
) -> None:
    """Quantify `reads`, which are FASTQ files or a stream, with the index in directory `index`.

    `output_directory` is created only if the result is complete.
    """

    def run_on_reads(
        build_command: Callable[[Sequence[Path]], list[object]], directory: Path
    ) -> None:
        try:
            if isinstance(reads, Iterator):
                stream_reads(build_command, reads, 1 + library.paired)
            else:
                run_command(build_command(reads))
        except ToolError:
            # Both programs fail when no read aligns, after they have written their summary.
            with suppress(FileNotFoundError, ValueError):
                if _read_summary(quantifier, directory) == (expected_read_count, 0):
                    raise NoAlignmentError(f"{quantifier.name} aligned none of the reads") from None
            raise
        check_processed_count(quantifier, directory, expected_read_count)

    index_path = index / INDEX_FILE
    lengths = np.load(index / LENGTHS_FILE)
    with write_directory_atomically(output_directory) as directory:
        if isinstance(quantifier, Kallisto) and quantifier.is_alignment_only(bootstraps):
            # Without bootstraps, a job on a user's files starts without numba.
            from spikebench.quantify.classes.aligned import quantify_classes

            with create_scratch_directory(directory) as bus_directory:
                arguments = index_path, library, bus_directory
                run_on_reads(partial(quantifier.build_bus_command, *arguments), bus_directory)
                targets = (bus_directory / "transcripts.txt").read_bytes().splitlines()
                _check_target_count(quantifier, len(targets), len(lengths))
                quantify_classes(bus_directory, lengths, library, bootstraps, seed, directory)
            return
        options = library, bootstraps, seed, directory
        run_on_reads(
            lambda files: quantifier.build_quant_command(index_path, files, *options), directory
        )
        estimates = read_estimates(directory)
        _check_target_count(quantifier, len(estimates.features), len(lengths))
        load_bootstraps = estimates.bootstraps
        bootstrap_count = load_bootstraps().shape[1] if load_bootstraps else 0
        if bootstraps > 1 and bootstrap_count != bootstraps:
            raise ToolError(
                f"{quantifier.program} wrote {bootstrap_count} of {bootstraps} bootstraps"
            )


def stream_reads(
    build_command: Callable[[Sequence[Path]], list[object]],
    blocks: Iterable[Block],
    mate_count: int,
) -> None:
    """Run the command that `build_command` returns for one pipe per mate, and write `blocks`.

    Unlike named pipes, anonymous pipes cannot block on opening if the program has exited, and leave
    no files behind.
    """
    with ExitStack() as stack:
        pipes = [os.pipe() for _ in range(mate_count)]
        readers = [stack.enter_context(os.fdopen(pipe[0], "rb")) for pipe in pipes]
        writers = [stack.enter_context(os.fdopen(pipe[1], "wb")) for pipe in pipes]
        descriptors = [reader.fileno() for reader in readers]
        pipe_paths = [Path(f"/dev/fd/{descriptor}") for descriptor in descriptors]
        with run_concurrently(build_command(pipe_paths), descriptors):
            for reader in readers:
                reader.close()
            write_blocks(_log_progress(blocks), writers)


def check_processed_count(quantifier: Quantifier, directory: Path, expected: int | None) -> None:
    """Raise `ToolError` unless the summary in `directory` reports `expected` processed reads."""
    try:
        processed, _ = _read_summary(quantifier, directory)
    except FileNotFoundError, ValueError:
        file_name = quantifier.summary_spec[0]
        raise ToolError(
            f"{quantifier.program} wrote no complete {file_name}; is the disk full?"
        ) from None
    if expected is not None and processed != expected:
        raise ToolError(f"{quantifier.program} processed {processed:,} of {expected:,} reads")


def _read_summary(quantifier: Quantifier, directory: Path) -> tuple[int, int | None]:
    """Return the numbers of processed and of aligned reads."""
    file, processed_key, aligned_key = quantifier.summary_spec
    summary = json.loads((directory / file).read_bytes())
    return summary[processed_key], summary.get(aligned_key)


def _check_target_count(quantifier: Quantifier, actual: int, expected: int) -> None:
    if actual != expected:
        raise ToolError(f"{quantifier.program} indexed {actual:,} of {expected:,} sequences")


def _log_progress(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield `blocks`, logging their total size every `PROGRESS_INTERVAL_SECONDS`."""
    byte_count, last_report_time = 0, time.monotonic()
    for block in blocks:
        yield block
        byte_count += sum(map(len, block))
        if time.monotonic() - last_report_time > PROGRESS_INTERVAL_SECONDS:
            log.info("streamed %.1f GB of reads", byte_count / 1e9)
            last_report_time = time.monotonic()
