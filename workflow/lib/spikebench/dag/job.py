"""What every job of the workflow shares: its log, its manifest entry, and its exit message."""

import json
import logging
import resource
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from spikebench.core.errors import ERROR_PREFIX, SpikebenchError, format_error_line, quote_names
from spikebench.dag.fingerprints import get_portable_name
from spikebench.io.digests import list_files
from spikebench.io.manifest import ANY_CONTENT
from spikebench.io.output_directory import OutputDirectory
from spikebench.runtime.signals import handle_stop_signals, set_parent_death_signal

SUCCESS_MARKER = "done in"
STOPPED_MESSAGE = "the job was stopped from outside, as by a limit on its memory or time"


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Exit with one line, where Snakemake would print a traceback."""
    try:
        yield
    except (SpikebenchError, OSError) as error:
        sys.exit(f"spikebench: {format_error_line(error)}")


@contextmanager
def run_job(job: Any) -> Iterator[OutputDirectory]:
    """Run the body of a script, and record its outputs and fingerprint in the manifest.

    `job` is the script's `snakemake` object. Outputs that depend on the data, and so cannot be
    declared, are written under the `staging` directory of the value that this yields.
    """
    description = json.loads(Path(job.input.fingerprint).read_bytes())
    directory = Path(description["directory"])
    output = OutputDirectory(directory, str(Path(job.log[0]).relative_to(directory)))
    entry, manifest = output.entry, output.manifest
    declared_names = [manifest.get_name(path) for path in job.output]
    for name in (entry.writer, *declared_names):
        output.kept_names.add(name)
        _remove_records(entry.files, name)  # Snakemake has deleted them.
        entry.files[name] = ANY_CONTENT
    entry.made_from, entry.notes = None, {}
    with exit_on_error():
        manifest.save_entry(entry)  # Before the log exists, so that it is never a foreign file.
    with log_job(job):
        inputs = {
            get_portable_name(path, directory): manifest.digest(Path(path))
            for path in job.input
            if path != job.input.fingerprint
        }
        try:
            with output.open_staging():
                yield output
            entry.made_from = description["fingerprint"] | {
                "inputs": inputs,
                "outputs": [get_portable_name(path, directory) for path in job.output],
                "finish_time": time.time(),
            }
        finally:
            for name in declared_names:
                _remove_records(entry.files, name)
                for path in list_files(directory / name):
                    entry.files[manifest.get_name(path)] = manifest.digest(path)
            manifest.save_entry(entry)
    if output.deleted_names:
        deleted = quote_names(output.deleted_names)
        print(f"spikebench: deleted {deleted}: no longer among the results", file=sys.stderr)


@contextmanager
def log_job(job: Any) -> Iterator[None]:
    """End the job's log with its time and peak memory, or exit with the cause of its failure."""
    path, start_time = Path(job.log[0]), time.monotonic()
    # Importing h5py starts `uname`, whose peak is that of this process.
    initial_child_peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    try:
        _configure_logging(path)
        with handle_stop_signals():
            set_parent_death_signal(signal.SIGTERM)
            yield
    except Exception as error:
        cause = format_error_line(error)
        if not isinstance(error, SpikebenchError | OSError | MemoryError):
            logging.exception("unexpected")
            cause = f"{ERROR_PREFIX}unexpected {error!r}"
        with suppress(OSError), path.open("a", encoding="utf-8") as log:
            print(cause, file=log)
        sys.exit(f"spikebench: {cause}")
    logging.warning(
        f"{SUCCESS_MARKER} %.1f s; peak %d MB of %s declared",
        time.monotonic() - start_time,
        _measure_peak_mb(initial_child_peak),
        job.resources.get("mem_mb"),
    )


def read_failure(log: Path) -> str | None:
    """Return the error line of the job that wrote `log`, or None if it succeeded."""
    last_line = "".join(log.read_text(encoding="utf-8", errors="replace").splitlines()[-1:])
    if SUCCESS_MARKER in last_line:
        return None
    return last_line if last_line.startswith(ERROR_PREFIX) else ERROR_PREFIX + STOPPED_MESSAGE


def _remove_records(files: dict[str, str], parent: str) -> None:
    for name in [name for name in files if Path(name).is_relative_to(parent)]:
        del files[name]


def _configure_logging(path: Path) -> None:
    logging.basicConfig(
        filename=path, filemode="w", encoding="utf-8", format="%(asctime)s %(message)s"
    )
    logging.getLogger("spikebench").setLevel(logging.INFO)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # On a full disk, the job's own error says so.


def _measure_peak_mb(initial_child_peak: int) -> float:
    """Return the peak resident memory of this process plus that of its largest child."""
    process_peak, child_peak = (
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    child_peak = child_peak if child_peak > initial_child_peak else 0
    if sys.platform != "linux":
        return (process_peak + child_peak) / 2**20
    # On Linux, ru_maxrss is at least the size of Snakemake, from which this process was forked.
    process_peak = int(Path("/proc/self/status").read_bytes().split(b"VmHWM:")[1].split()[0])
    return (process_peak + child_peak) / 2**10
