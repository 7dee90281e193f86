"""One invocation of Snakemake, as the Snakefile sees it."""

import atexit
import re
import sys
import time
from collections.abc import Mapping
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from snakemake.io import ancient, local, unpack
from snakemake.logging import logger

from spikebench import __version__
from spikebench.config.reader import resolve_workflow_config
from spikebench.config.root import parse_config
from spikebench.core.errors import ERROR_PREFIX, InputError
from spikebench.dag.cleanup import find_obsolete_files
from spikebench.dag.fingerprints import JobFingerprinter, JobSpec
from spikebench.dag.job import exit_on_error, read_failure
from spikebench.dag.plan import WorkflowPlan, match_any
from spikebench.datasets.downloads import verify_existing_downloads
from spikebench.io.digests import list_files


class WorkflowRun:
    """The validated plan of one Snakefile, the input functions of its rules, and its handlers."""

    @exit_on_error()
    def __init__(self, config: Mapping[str, Any], workflow: Any, rules: Any, version: str) -> None:
        """Validate `config`. `version` is that of the rules, which may come from a URL."""
        if version != __version__:
            raise InputError(f"the workflow is {version}, but the package is {__version__}")
        if workflow.storage_settings.default_storage_provider:
            raise InputError("--default-storage-provider is not supported: use a shared disk")
        if workflow.modifier.is_main_snakefile():
            parsed = resolve_workflow_config(config, workflow.configfiles)
        else:
            parsed = parse_config(config)  # A module has no default config file.
        self._workflow, self._rules = workflow, rules
        self._add_prefix = workflow.modifier.modify_path
        # Snakemake warns of every path that starts with ./
        self.results_pattern = str(parsed.results if parsed.results.parts else Path.cwd())
        """The results directory as rules declare it, before a module's `prefix` is added."""
        self.plan = WorkflowPlan(parsed, Path(self._add_prefix(f"{self.results_pattern}/")))
        uses_conda = bool(workflow.deployment_settings.deployment_method)
        self._fingerprinter = JobFingerprinter(self.plan.results, parsed.programs, uses_conda)
        self._manifest, self._start_time = self._fingerprinter.manifest, time.time()
        self._reasons: dict[str, str | None] = {}
        """Why each job of the DAG is out of date, by its log."""
        # Snakemake's environment may lack the libraries, as with conda or in the workflow catalog.
        self._has_libraries = not uses_conda and all(map(find_spec, ("numba", "filelock")))
        if self._workflow.is_main_process:
            self._check_before_jobs()
            self._fingerprinter.update_timestamps()

    def track_inputs(self, rule_name: str, **declared: Any) -> Any:
        """Return the input function of a rule: its `declared` inputs, and its fingerprint.

        Each declared input is a pattern, or a function of the wildcards that returns paths.
        """

        @exit_on_error()
        def get_inputs(wildcards: Any) -> dict[str, Any]:
            values = dict(wildcards.items())
            inputs = {
                name: value(wildcards)
                if callable(value)
                else self._add_prefix(value).format(**values)
                for name, value in declared.items()
            }
            paths = {name: _list_paths(value) for name, value in inputs.items()}
            rule = getattr(self._rules, rule_name)
            job = JobSpec(
                Path(str(rule.rule.script)),
                {key: p(wildcards) if callable(p) else p for key, p in rule.params.items()},
                [path for group in paths.values() for path in group],
                [str(pattern).format(**values) for pattern in rule.output],
                str(rule.log[0]).format(**values),
            )
            fingerprint = local(str(job.fingerprint_path))
            if not self._is_outdated(job):
                fingerprint = ancient(fingerprint)
            # `local` keeps a module's prefix off these paths, which are final.
            return {"fingerprint": fingerprint} | {
                name: local(str(value) if isinstance(value, str | Path) else paths[name])
                for name, value in inputs.items()
            }

        return unpack(get_inputs)

    def get_published_pattern(self) -> str:
        """Return a wildcard constraint for figures and datasets' tables, except a user's files."""
        directories = ["figures", *(f"datasets/{name}" for name in self.plan.datasets)]
        writers = ["report", *(f"score/{name}/real" for name in self.plan.datasets)]
        foreign_names = [
            name
            for directory, writer in zip(directories, writers, strict=True)
            for entry in [self._manifest.load_entry(f"logs/{writer}.log")]
            for path in list_files(self.plan.results / directory)
            if (name := self._manifest.get_name(path)) not in entry.files
        ]
        excluded = "".join(f"(?!{re.escape(name)}$)" for name in foreign_names if "{" not in name)
        return rf"{excluded}(?:{match_any(directories)})/.+\.(?:tsv|png|pdf|svg)"

    @exit_on_error()
    def lock_results(self) -> None:
        """Exclude runs from other working directories, which Snakemake's lock does not."""
        if self._has_libraries:
            atexit.register((stack := ExitStack()).close)
            stack.enter_context(self._manifest.lock())

    def report_success(self) -> None:
        """Print the summary and the failed methods. Exit with an error if no method succeeded."""
        summary = self.plan.results / "summary.txt"
        if str(self.plan.results / "logs/report.log") in self._reasons and summary.exists():
            encoding = sys.stdout.encoding
            text = summary.read_text(encoding="utf-8").encode(encoding, "replace")
            print(text.decode(encoding), flush=True)
        failures: dict[str, list[str]] = {}
        success_count = 0
        for log in sorted(self._reasons):
            notes = self._manifest.load_entry(self._manifest.get_name(log)).notes
            success_count += notes.get("success_count", 0)
            for method, cause in notes.get("failures", ()):
                failures.setdefault(method, []).append(cause)
        messages = [
            f"{method} failed{f' {len(causes)} times' * (len(causes) > 1)}: {causes[0]}"
            for method, causes in failures.items()
        ]
        if any(find_obsolete_files(self.plan, self._manifest)):
            messages.insert(0, "some results have left the config; `spikebench clean` lists them")
        for message in messages:
            print(f"spikebench: {message}", file=sys.stderr)
        if failures and not success_count:
            sys.exit(f"spikebench: {ERROR_PREFIX}no method worked")
        if failures:
            print("spikebench: the next run tries what failed again", file=sys.stderr)

    def report_failure(self) -> None:
        """Exit with the cause of each failed job, below all that Snakemake prints."""
        logs = {*map(Path, self._reasons), *list_files(self.plan.results / "logs/downloads")}
        causes = [
            f"spikebench: {cause} (see {log})"
            for log in sorted(logs)
            if log.exists() and log.stat().st_mtime >= self._start_time
            if (cause := read_failure(log))
        ]
        if causes:
            sys.exit("\n".join(causes))

    def _check_before_jobs(self) -> None:
        entry = self._manifest.load_entry("logs/summarize.log")
        self._manifest.check_replaceable(entry, self.plan.public_tables)
        verify_existing_downloads(self.plan.config.files_to_fetch, self._manifest.digest)
        if self._has_libraries:
            from spikebench.dag.preflight import check_inputs

            check_inputs(self.plan)

    def _is_outdated(self, job: JobSpec) -> bool:
        """Decide once: Snakemake calls an input function again after each checkpoint."""
        if self._workflow.is_main_process and not (
            job.log in self._reasons and job.fingerprint_path.exists()
        ):
            triggers = {trigger.item_to_choice() for trigger in self._workflow.rerun_triggers}
            reason = self._reasons[job.log] = self._fingerprinter.update_fingerprint(job, triggers)
            if reason and Path(job.log).exists():
                logger.info(f"{job.outputs[0]} is out of date: {reason}")
        return bool(self._reasons.get(job.log))


def _list_paths(value: Any) -> list[str]:
    return [str(value)] if isinstance(value, str | Path) else list(map(str, value or ()))
