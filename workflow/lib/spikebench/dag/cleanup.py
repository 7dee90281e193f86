"""Find and delete the results that have left the config."""

from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import Any

from spikebench.dag.plan import WorkflowPlan
from spikebench.io.digests import IGNORED_NAMES, list_files
from spikebench.io.manifest import Entry, Manifest
from spikebench.io.output_directory import OutputDirectory


def keep_dropped_tables(output: OutputDirectory, current_file_names: Container[str]) -> None:
    """Prevent a job from deleting the result tables of methods that were removed from the config.

    These are the TSV files of its previous run that are neither staged in `output` nor named in
    `current_file_names`. The manifest marks them as obsolete, and `spikebench clean` lists them.
    """
    output.entry.notes["obsolete"] = dropped_names = [
        name
        for name in output.entry.files
        if name.endswith(".tsv") and Path(name).name not in current_file_names
        if not (output.staging / name).exists()
    ]
    output.kept_names.update(dropped_names)


def find_obsolete_files(
    plan: WorkflowPlan, manifest: Manifest, sample_files: Iterable[Path] = ()
) -> Iterator[tuple[Entry, list[str]]]:
    """Yield the files that `plan` would not write, by entry, except edited files and inputs."""
    results = manifest.directory.resolve()
    paths = *_find_paths(plan.config.model_dump()), *sample_files
    inputs = [path for path in paths if not results.is_relative_to(path.resolve())]
    for entry in manifest.load_entries():
        names = entry.notes.get("obsolete", [])
        if entry.writer.startswith("logs/") and not plan.has_job(entry.writer):
            files = (path for name in entry.files for path in list_files(manifest.directory / name))
            names = [manifest.get_name(path) for path in files if path.name not in IGNORED_NAMES]
        if names and (deletable := manifest.select_deletable(entry, names, inputs)):
            yield entry, deletable


def clean_results(plan: WorkflowPlan, delete: bool) -> list[Path]:
    """Return the obsolete files of `plan`, after deleting them if `delete` is true."""
    from spikebench.datasets.samples import read_samples  # The Snakefile must not import pandas.

    datasets = (dataset for dataset in plan.config.datasets.values() if dataset.samples.exists())
    sample_files = [path for data in datasets for row in read_samples(data).files for path in row]
    manifest, paths = Manifest(plan.results), []
    with manifest.lock():
        for entry, names in list(find_obsolete_files(plan, manifest, sample_files)):
            paths += [plan.results / name for name in names]
            if delete:
                manifest.delete_files(entry, names)
                if not plan.has_job(entry.writer):
                    owned = {name for name in entry.files if manifest.is_owned(entry, name)}
                    entry = Entry(entry.writer, {name: entry.files[name] for name in owned})
                manifest.save_entry(entry)
    return sorted(paths)


def _find_paths(value: Any) -> Iterator[Path]:
    """Yield each `Path`, and each string with a slash, in the nested dicts and lists of `value`."""
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _find_paths(item)
    elif isinstance(value, Path) or (isinstance(value, str) and "/" in value):
        yield Path(value)
