"""Memory and run time for a scheduler, from the size of a job.

The coefficients come from the peaks that jobs log. tests/verification/test_memory.py holds the
declared memory between one and two times those, with Snakemake's own added.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import Any

RETRY_GROWTH = 1.6
"""The factor by which memory and run time grow on each retry."""
SNAKEMAKE_MB = 250
"""On a cluster each job runs under Snakemake, whose memory the logged peaks leave out."""


@dataclass(frozen=True)
class JobSize:
    """The size of a job. Counts and bytes are in millions."""

    transcripts: float = 0
    counts: float = 0
    """Transcripts x samples, of the job's largest experiment."""
    bootstraps: float = 0
    """`counts` times the number of bootstraps of each sample."""
    reads: float = 0
    """The reads of the whole job."""
    input_bytes: float = 0
    """Bytes that the user's own files take in memory."""
    repeats: int = 1
    """Experiments or draws."""
    methods: int = 1
    loads_kernels: bool = False
    """Whether it loads PyDESeq2's or edgepython's compiled code."""

    @property
    def runs(self) -> float:
        """The total work, in millions of counts that one method processes."""
        return (1 + self.counts) * self.repeats * self.methods


# By kind of job: megabytes, and CPU seconds.
_REQUIREMENTS: dict[str, Callable[[JobSize], tuple[float, float]]] = {
    "download": lambda s: (100, 3600),
    "small": lambda s: (330, 30),
    "compile": lambda s: (600, 120),
    "reference": lambda s: (290 + 700 * s.transcripts + s.input_bytes, 100 * s.transcripts),
    "sequences": lambda s: (300 + 3500 * s.transcripts, 300 * s.transcripts),
    "index": lambda s: (420 + 12000 * s.transcripts, 2000 * s.transcripts),
    "calibrate": lambda s: (600 + 10000 * s.transcripts, 30 + 250 * s.transcripts + 0.3 * s.reads),
    "simulate": lambda s: (300 + 150 * s.counts + s.input_bytes, s.runs),
    "reads": lambda s: (720 + 12000 * s.transcripts, 30 * s.reads + 80 * s.bootstraps),
    "fastq": lambda s: (6000, 3600),
    "comparisons": lambda s: (
        500 + 300 * s.counts + 4 * s.bootstraps,
        (5 * s.counts + 0.3 * s.bootstraps) * s.repeats,
    ),
    "normalize": lambda s: (350 + 30 * s.counts + s.loads_kernels * (280 + 30 * s.counts), s.runs),
    "test": lambda s: (440 + 210 * s.loads_kernels + 80 * s.counts + 2 * s.bootstraps, 4 * s.runs),
    "score": lambda s: (380 + 160 * s.counts + 3 * s.bootstraps, s.runs),
    "summary": lambda s: (330 + 0.05 * s.methods, 30),
    "report": lambda s: (700 + 0.02 * s.methods, 120),
}


def declare_resources(
    kind: str, estimate_size: Callable[[Any], JobSize] = lambda _: JobSize()
) -> dict[str, Callable[..., int]]:
    """Return a rule's `mem_mb` and `runtime`, given a function from wildcards to `JobSize`."""

    def compute_memory_mb(wildcards: Any, attempt: int) -> int:
        return ceil(
            (SNAKEMAKE_MB + _REQUIREMENTS[kind](estimate_size(wildcards))[0])
            * RETRY_GROWTH ** (attempt - 1)
        )

    def compute_runtime_minutes(wildcards: Any, attempt: int) -> int:
        """Allow three times the typical time, for slower processors and busy disks."""
        return ceil(
            (5 + 3 * _REQUIREMENTS[kind](estimate_size(wildcards))[1] / 60)
            * RETRY_GROWTH ** (attempt - 1)
        )

    return {"mem_mb": compute_memory_mb, "runtime": compute_runtime_minutes}
