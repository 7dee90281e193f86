"""The datasets of a config, and the params and input files of their jobs."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from spikebench.config.datasets import Dataset
from spikebench.dag.method_sets import MethodSet
from spikebench.dag.resources import JobSize
from spikebench.io.digests import list_files
from spikebench.io.file_names import to_file_name
from spikebench.io.files import estimate_text_bytes

BYTES_PER_COUNT = 2
TYPICAL_TRANSCRIPTS, TYPICAL_SAMPLES, TYPICAL_BOOTSTRAPS = 200_000, 24, 100


@dataclass(frozen=True)
class SampleFiles:
    """The files that a dataset's sample table names, by sample."""

    files: dict[str, list[str]]
    lanes: dict[str, list[list[str]]]
    """Empty, unless the files are FASTQ."""
    strands: dict[str, str | None]
    """The stated strand of each FASTQ sample."""

    @classmethod
    def read(cls, path: Path | str) -> Self:
        """Read the output of the checkpoint `list_files`."""
        return cls(**json.loads(Path(path).read_bytes()))

    def get_reads(self, sample_slug: str) -> dict[str, Any]:
        """Return the lanes and the strand of the sample whose file name is `sample_slug`."""
        name = next(name for name in self.lanes if to_file_name(name) == sample_slug)
        return {"lanes": self.lanes[name], "strand": self.strands[name]}

    def list_quantifications(self, pending_paths: Collection[Path]) -> list[str]:
        """List the quantifier outputs, of which `pending_paths` may not exist yet.

        A user's directory is replaced by its files, since its modification time does not follow
        theirs.
        """
        inputs: list[Path] = []
        for path in () if self.lanes else (Path(path) for (path,) in self.files.values()):
            if path.parent in pending_paths:
                inputs.append(path)
            else:
                pending_files = sorted(file for file in pending_paths if path in file.parents)
                inputs += (
                    pending_files or [file for file in list_files(path) if file.exists()] or [path]
                )
        return list(map(str, inputs))


@dataclass(frozen=True)
class RealDataset:
    """A dataset of the config, with its methods."""

    name: str
    config: Dataset
    methods: MethodSet
    seed: int

    @property
    def settings(self) -> dict[str, Any]:
        """The stated settings that decide how the counts are read and compared."""
        return self.config.model_dump(mode="json", exclude_unset=True, exclude={"methods", "truth"})

    @property
    def sample_settings(self) -> dict[str, Any]:
        """The settings that select the samples and their files."""
        common_keys = (
            "samples",
            "sample_column",
            "keep",
            "counts",
            "path",
            "fastq",
            "fasta",
            "library",
        )
        keys = common_keys if self.config.fasta else (*common_keys, "sum_by")
        return {key: value for key, value in self.settings.items() if key in keys}

    @property
    def needs(self) -> dict[str, bool]:
        """Whether the methods need bootstraps and controls."""
        return self.methods.selection.needs

    @property
    def truth(self) -> dict[str, Any] | None:
        """The settings of the measured fold changes, if the dataset has any."""
        return self.config.truth.model_dump(mode="json") if self.config.truth else None

    @property
    def is_null(self) -> bool:
        """Whether the dataset is resampled into groups that do not differ."""
        return self.config.resampling is not None and self.config.resampling.kind == "null"

    def estimate_size(self, listing_path: Path) -> JobSize:
        """Estimate the size from the count table's bytes or from the sample count."""
        resampling, table = self.config.resampling, self.config.counts
        repeats = 2 * resampling.draws if resampling else 1
        if table and table.exists():
            return JobSize(
                counts=estimate_text_bytes(table) / BYTES_PER_COUNT / 1e6, repeats=repeats
            )
        sample_count = (
            len(json.loads(listing_path.read_bytes())["files"]) if listing_path.exists() else 0
        )
        counts = TYPICAL_TRANSCRIPTS * (sample_count or TYPICAL_SAMPLES) / 1e6
        return JobSize(
            TYPICAL_TRANSCRIPTS / 1e6, counts, counts * TYPICAL_BOOTSTRAPS, repeats=repeats
        )
