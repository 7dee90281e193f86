"""Tell Snakemake which jobs are out of date, through one extra input file of each job.

Snakemake keeps its records in `.snakemake`, compares inputs by modification time, and does not see
imported code. So each job records its fingerprint in the manifest, beside its outputs, and takes a
file with its current fingerprint as an input. That input is `ancient` if the two agree. Otherwise
it is newer than the outputs, and Snakemake runs the job and all that depend on it.
"""

import atexit
import json
import os
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from spikebench.config.programs import Programs, query_version
from spikebench.core.errors import ToolError
from spikebench.core.installation import ENVIRONMENT, SCRIPTS
from spikebench.io.digests import DigestCache, hash_path, hash_value
from spikebench.io.files import write_text
from spikebench.io.manifest import ANY_CONTENT, Entry, Manifest
from spikebench.runtime.source_digest import get_library_versions, get_module_path, hash_sources

STATE_DIRECTORY = Path(".snakemake/spikebench")
"""It holds only files that the next run can write again."""
RESULTS_PREFIX = "{results}/"
CHANGE_DESCRIPTIONS = {
    "params": "its settings changed",
    "code": "its code changed",
    "software-env": "the version of a library or program changed",
}
"""By the name of Snakemake's rerun trigger."""


@dataclass(frozen=True)
class JobSpec:
    """A rule's directives, with the wildcards filled in."""

    script: Path
    params: Mapping[str, Any]
    inputs: list[str]
    outputs: list[str]
    log: str

    @property
    def fingerprint_path(self) -> Path:
        """The fingerprint file, in a directory of its own.

        Snakemake lists each directory once, and misses files that are written later.
        """
        key = hash_value([self.log, self.params])[:16]
        return STATE_DIRECTORY / f"{self.script.stem}-{key}" / "fingerprint.json"


class JobFingerprinter:
    """Computes the fingerprints of jobs, and compares them with those in the manifest."""

    def __init__(self, directory: Path, programs: Programs, uses_conda: bool) -> None:
        self._programs, self._uses_conda = programs, uses_conda
        self._get_program_version = cache(self._query_program_version)
        self.manifest = Manifest(directory, _load_digest_cache(directory))

    def update_fingerprint(self, job: JobSpec, rerun_triggers: Collection[str]) -> str | None:
        """Write the fingerprint file of `job`. Return why the job is out of date, or None.

        Raise `InputError` if running the job would destroy a file that it does not own.
        """
        entry = self.manifest.load_entry(self.manifest.get_name(job.log))
        recorded_names = entry.files.keys() - entry.notes.get("obsolete", ())
        declared_names = map(self.manifest.get_name, [*job.outputs, job.log])
        self.manifest.check_replaceable(entry, [*declared_names, *sorted(recorded_names)])
        fingerprint = self._compute_fingerprint(job)
        reason = self._find_change(job, entry, fingerprint, rerun_triggers)
        for name in () if reason else recorded_names:
            if entry.files[name] != ANY_CONTENT and not (self.manifest.directory / name).exists():
                reason = f"{name} was deleted"
        # Snakemake ignores a newer input whose content is unchanged, hence `time`.
        content = {"directory": str(self.manifest.directory), "time": (now := time.time())}
        write_text(json.dumps(content | {"fingerprint": fingerprint}), job.fingerprint_path)
        for path in map(_get_timestamp_path, job.outputs if reason else ()):
            if path.exists() and path.stat().st_mtime >= now - 1:  # A clock may be ahead.
                os.utime(path, (now - 2, now - 2))
        return reason

    def update_timestamps(self) -> None:
        """Touch the outputs of each job whose inputs are newer but unchanged, as after `cp -r`."""
        entries = (entry.made_from or {} for entry in self.manifest.load_entries())
        records = [record for record in entries if "finish_time" in record]
        for record in sorted(records, key=lambda record: record["finish_time"]):
            with suppress(OSError, ValueError):  # A file is missing, so the job runs anyway.
                outputs = [_get_timestamp_path(self._resolve(name)) for name in record["outputs"]]
                oldest = min(path.stat().st_mtime for path in outputs)
                newer = {
                    path: recorded_digest
                    for name, recorded_digest in record["inputs"].items()
                    if _get_timestamp_path(path := self._resolve(name)).stat().st_mtime > oldest
                }
                is_script_newer = (SCRIPTS / record["script"]).stat().st_mtime >= oldest
                if (newer or is_script_newer) and all(
                    self.manifest.digest(path) == expected for path, expected in newer.items()
                ):
                    for path in outputs:
                        os.utime(path)

    def _compute_fingerprint(self, job: JobSpec) -> dict[str, Any]:
        """Digest the params, code and software of `job`.

        The param `modules` names code that is imported at run time, and `quantifier` a program.
        """
        roots = [job.script, *map(get_module_path, job.params.get("modules", ()))]
        if job.script.stem == "compile":
            roots = []  # No result depends on it, and all jobs that wait for it would run again.
        software = get_library_versions(roots)
        if self._uses_conda:
            software = {"environment": hash_path(ENVIRONMENT)}
        if quantifier := job.params.get("quantifier"):
            software[quantifier] = self._get_program_version(quantifier)
        return {
            "script": job.script.name,
            "params": hash_value(job.params),
            "code": hash_sources(roots),
            "software-env": software,
        }

    def _find_change(
        self, job: JobSpec, entry: Entry, fingerprint: dict[str, Any], triggers: Collection[str]
    ) -> str | None:
        if not (recorded := entry.made_from):
            return "it has not finished before"
        if "finish_time" not in recorded:
            return "an earlier version of spikebench ran it"
        if entry.notes.get("retry"):
            return "a method failed"
        for trigger, description in CHANGE_DESCRIPTIONS.items():
            if trigger in triggers and recorded[trigger] != fingerprint[trigger]:
                return description
        inputs = {get_portable_name(path, self.manifest.directory): path for path in job.inputs}
        if inputs.keys() != recorded["inputs"].keys():
            return "its set of input files changed"
        for name, path in inputs.items():
            if not Path(path).exists():
                return f"{path} is missing"
            if self.manifest.digest(Path(path)) != recorded["inputs"][name]:
                return f"{path} changed"
        return None

    def _resolve(self, portable_name: str) -> Path:
        name = portable_name.removeprefix(RESULTS_PREFIX)
        return Path(name) if name == portable_name else self.manifest.directory / name

    def _query_program_version(self, name: str) -> str:
        with suppress(ToolError):  # With conda, the program may be only in the jobs' environment.
            return query_version(name, self._programs.locate(name))
        return ""


def collect_program_versions(manifest: Manifest, path: str) -> dict[str, str]:
    """Return the program versions that the jobs upstream of `path` recorded, by program."""
    producers = {
        name: (entry.made_from["inputs"], entry.notes.get("versions", {}))
        for entry in manifest.load_entries()
        if entry.made_from
        for name in entry.made_from.get("outputs", ())
    }
    versions: dict[str, set[str]] = {}
    pending = [get_portable_name(path, manifest.directory)]
    while pending:
        input_names, recorded_versions = producers.pop(pending.pop(), ((), {}))
        pending += input_names
        for program, version in recorded_versions.items():
            versions.setdefault(program, set()).add(version)
    # The machines of a cluster may differ.
    return {program: " and ".join(sorted(versions[program])) for program in sorted(versions)}


def get_portable_name(path: Path | str, results_directory: Path) -> str:
    """Return a name for `path` that stays the same when `results_directory` is moved."""
    absolute, root = Path(path).absolute(), results_directory.absolute()
    if absolute.is_relative_to(root):
        return f"{RESULTS_PREFIX}{absolute.relative_to(root)}"
    return str(path)


def _get_timestamp_path(path: Path | str) -> Path:
    """Return the file whose modification time Snakemake takes for that of `path`."""
    marker = Path(path, ".snakemake_timestamp")
    return marker if marker.exists() else Path(path)


def _load_digest_cache(results_directory: Path) -> DigestCache:
    """Load the digests of the previous run, so that it need not read unchanged files again."""
    path = (STATE_DIRECTORY / f"digests-{hash_value(results_directory)[:16]}.json").absolute()
    digests = DigestCache(json.loads(path.read_bytes()) if path.exists() else None)

    @atexit.register
    def save_digests() -> None:
        with suppress(OSError):
            if digests.used:
                write_text(json.dumps(digests.used), path)

    return digests
