"""Every script imports this module first, since it puts the package on the path."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

os.environ.setdefault("NUMBA_NUM_THREADS", "1")  # Snakemake limits the other libraries' threads.
sys.path.insert(0, str(Path(__file__).parents[1] / "workflow" / "lib"))

from spikebench.runtime.garbage_collection import reduce_garbage_collection

reduce_garbage_collection()

from spikebench.config.programs import Programs  # noqa: E402
from spikebench.dag.job import log_job, run_job  # noqa: E402

if TYPE_CHECKING:
    from spikebench.io.output_directory import OutputDirectory
    from spikebench.quantify.programs import Quantifier

__all__ = ["create_quantifier", "log_job", "run_job", "snakemake"]

snakemake: Any = sys.modules["__main__"].snakemake
"""Snakemake's description of the job, which it defines in the script."""


def create_quantifier(output: OutputDirectory) -> Quantifier:
    """Return the quantifier that the job's params name, and record its version for the report."""
    from spikebench.quantify.programs import configure_quantifier

    name = snakemake.params.quantifier
    quantifier = configure_quantifier(
        name, Programs(**snakemake.params.programs), snakemake.threads
    )
    output.entry.notes["versions"] = {name: quantifier.query_version()}
    return quantifier
