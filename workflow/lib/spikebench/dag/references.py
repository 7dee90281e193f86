"""The references and calibrations that a config's studies need."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from spikebench.config.library import Library
from spikebench.config.reference import Reference
from spikebench.config.root import Config
from spikebench.io.digests import hash_value
from spikebench.io.file_names import to_file_name
from spikebench.quantify.classes.depths import estimate_transcript_count


@dataclass(frozen=True)
class PlannedReference:
    """A reference that one or more studies share."""

    config: Reference
    directory_name: str
    """The name of its directory in the results."""
    transcript_count: int
    """An estimate, since the files are not read."""
    baseline: str | None
    """The user's table, or the one that is made from a dataset."""

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The stated settings, except the baseline, whose path changes with a move."""
        return self.config.model_dump(
            mode="json", exclude_defaults=True, exclude={"baseline", "dataset"}
        )

    @property
    def files(self) -> list[str]:
        """The FASTA files."""
        return [self.settings[key] for key in ("fasta", "ercc_fasta") if self.settings.get(key)]


@dataclass(frozen=True)
class PlannedCalibration:
    """A calibration of the `classes` engine, for one reference, library and depth."""

    reference: PlannedReference
    library: Library
    depth: int

    @property
    def key(self) -> str:
        """The part of its file name that identifies it."""
        settings = self.reference.directory_name, self.library.model_dump()
        return f"{self.depth}-{hash_value(settings)[:8]}"


def plan_reference(config: Config, results: str, reference: Reference) -> PlannedReference:
    """Return the plan of `reference`. Equal references get the same directory."""
    directory_name = "reference"
    if reference.model_dump() != config.reference.model_dump():
        directory_name += f"-{hash_value(reference.model_dump())[:8]}"
    baseline = str(reference.baseline) if reference.baseline else None
    if reference.dataset:
        baseline = f"{results}/baseline/{to_file_name(reference.dataset)}.tsv"
    transcript_count = estimate_transcript_count(reference, config.files_to_fetch)
    return PlannedReference(reference, directory_name, transcript_count, baseline)
