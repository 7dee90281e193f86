"""Estimate the size of each job, for its threads, memory and time. `w` is its wildcards."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from spikebench.config.reference import FULL_SIZE
from spikebench.dag.method_sets import list_kernel_families
from spikebench.dag.plan import WorkflowPlan
from spikebench.dag.references import PlannedReference
from spikebench.dag.resources import JobSize
from spikebench.io.file_names import to_file_name
from spikebench.io.files import estimate_text_bytes

READS_PER_THREAD, TRANSCRIPTS_PER_THREAD, MAX_THREADS = 5, 0.03, 8
"""In millions. Smaller jobs get one thread, with which kallisto is reproducible to the bit."""
BASELINE_MEMORY_FACTOR, COUNTS_MEMORY_FACTOR = 13, 30
"""The peak memory while a table is read, as a multiple of the size of its text."""
BYTES_PER_ROW = 100


@dataclass(frozen=True)
class JobSizeEstimator:
    """Estimates of job sizes from the config and the sizes of files, without reading data."""

    plan: WorkflowPlan

    def _get_reference(self, w: Any) -> PlannedReference:
        if hasattr(w, "key"):
            return self.plan.calibrations[w.key].reference
        return self.plan.references[w.reference]

    def count_index_threads(self, w: Any) -> int:
        """Return the number of threads for indexing a reference."""
        return min(
            1 + int(self.estimate_reference(w).transcripts / TRANSCRIPTS_PER_THREAD), MAX_THREADS
        )

    def count_sequencing_threads(self, w: Any) -> int:
        """Return the number of threads of a `reads` job."""
        return min(1 + int(self.estimate_sequencing(w).reads / READS_PER_THREAD), MAX_THREADS)

    def estimate_reference(self, w: Any) -> JobSize:
        """Estimate the size of a job that builds or indexes a reference."""
        config = self._get_reference(w).config
        input_bytes = estimate_text_bytes(
            config.fasta
        ) + BASELINE_MEMORY_FACTOR * estimate_text_bytes(config.baseline)
        return JobSize(self._get_reference(w).transcript_count / 1e6, input_bytes=input_bytes / 1e6)

    def estimate_calibration(self, w: Any) -> JobSize:
        """Estimate the size of a `calibrate` job."""
        return replace(
            self.estimate_reference(w), reads=2 * self.plan.calibrations[w.key].depth / 1e6
        )

    def estimate_sequencing(self, w: Any) -> JobSize:
        """Estimate the size of a `reads` job."""
        chunk = self.plan.get_chunk(w)
        settings = [experiment.setting for experiment, _ in chunk.read_jobs[int(w.part) - 1]]
        transcripts = chunk.reference.transcript_count
        reads = sum(setting.get_depth(transcripts) for setting in settings) / 1e6
        bootstraps = transcripts / 1e6 * sum(setting.bootstraps for setting in settings)
        return JobSize(transcripts / 1e6, bootstraps=bootstraps, reads=reads)

    def estimate_comparisons(self, w: Any, **overrides: Any) -> JobSize:
        """Estimate the size of a chunk or a dataset. `overrides` replace fields of the result."""
        if dataset := self.plan.datasets.get(w.name):
            size = dataset.estimate_size(Path(self.plan.results, "quantify", w.name, "files.json"))
        else:
            settings = [item.setting for item in self.plan.get_chunk(w).experiments]
            thinned_bytes = max(estimate_text_bytes(item.thinning.counts) for item in settings)
            transcripts = self.plan.get_chunk(w).reference.transcript_count
            rows = max(transcripts, min(thinned_bytes / BYTES_PER_ROW, FULL_SIZE)) / 1e6
            counts = rows * max(sum(item.replicates) for item in settings)
            bootstraps = counts * max(item.bootstraps * item.has_bootstraps for item in settings)
            input_bytes = COUNTS_MEMORY_FACTOR * thinned_bytes / 1e6
            size = JobSize(rows, counts, bootstraps, input_bytes=input_bytes, repeats=len(settings))
        return replace(size, methods=len(self.plan.get_methods(w).methods), **overrides)

    def estimate_testing(self, w: Any) -> JobSize:
        """Estimate the size of a `differential` job."""
        methods = self.plan.get_methods(w)
        has_custom_test = any(method.test.custom for method in methods.methods)
        size = self.estimate_comparisons(
            w, loads_kernels=bool(list_kernel_families(methods.specs) or has_custom_test)
        )
        return size if methods.selection.needs["bootstraps"] else replace(size, bootstraps=0)

    def estimate_normalizing(self, w: Any) -> JobSize:
        """Estimate the size of a `normalize` job."""
        families = list_kernel_families(self.plan.get_methods(w).normalizations)
        return self.estimate_comparisons(w, loads_kernels=bool(families))

    def estimate_scoring(self, w: Any) -> JobSize:
        """Estimate the size of a `score` job. Only a study's first chunk reads bootstraps."""
        return (
            self.estimate_comparisons(w)
            if self.plan.get_chunk(w).number == 1
            else self.estimate_comparisons(w, bootstraps=0)
        )

    def estimate_summary(self, _: Any) -> JobSize:
        """Estimate the size of a job that reads the scores of all experiments."""
        method_sets, chunks = self.plan.method_sets, self.plan.chunks.values()
        return JobSize(
            methods=sum(
                len(chunk.experiments) * len(method_sets[to_file_name(chunk.study)].methods)
                for chunk in chunks
            )
        )
