"""Command lines and version checks for kallisto and salmon."""

import re
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, override

from spikebench.config.library import Library
from spikebench.config.programs import Programs, query_version
from spikebench.core.errors import ToolError


@dataclass(frozen=True)
class Quantifier(ABC):
    """A quantifier's executable, with the settings that apply to every sample."""

    program: Path
    threads: int = 1
    native_bootstraps: bool = False
    """For kallisto: whether it computes the bootstraps itself."""
    overhang: bool = True
    """For kallisto: whether to count a single-end read whose fragment overhangs the transcript."""
    name: ClassVar[str]
    summary_spec: ClassVar[tuple[str, str, str]]
    """The name of a run's JSON summary, and its keys for the processed and aligned read counts."""
    effective_length_offset: ClassVar[int]
    """The constant in: effective length = length - mean fragment length + offset."""

    def query_version(self) -> str:
        """Run the executable, and return its version string."""
        return query_version(self.name, self.program)

    def _query_release(self) -> tuple[int, ...]:
        """Return the major and minor version numbers."""
        return tuple(map(int, re.findall(r"\d+", self.query_version())[:2]))

    @abstractmethod
    def check_version(self, *, bootstraps: int = 0, pipes: bool = False) -> None:
        """Raise `ToolError` if this version does not support `bootstraps` or input from `pipes`."""

    @abstractmethod
    def build_index_command(self, fasta: Path, index: Path, scratch: Path) -> list[object]:
        """Return the command that indexes `fasta` into `index`, using directory `scratch`."""

    @abstractmethod
    def build_quant_command(
        self,
        index: Path,
        reads: Sequence[Path],
        library: Library,
        bootstraps: int,
        seed: int,
        output_directory: Path,
    ) -> list[object]:
        """Return the command that quantifies `reads`: one file, or a pair, for each lane."""


class Kallisto(Quantifier):
    """The kallisto quantifier."""

    summary_spec = "run_info.json", "n_processed", "n_pseudoaligned"
    effective_length_offset = 1
    name = "kallisto"
    STRANDS: ClassVar = {
        "forward": ["--fr-stranded"],
        "reverse": ["--rf-stranded"],
        "unstranded": [],
    }

    def is_alignment_only(self, bootstraps: int) -> bool:
        """Return whether kallisto only pseudoaligns, and spikebench runs the EM and bootstraps."""
        return bootstraps > 1 and self.overhang and not self.native_bootstraps

    @override
    def check_version(self, *, bootstraps: int = 0, pipes: bool = False) -> None:
        if self.is_alignment_only(bootstraps) and self._query_release() < (0, 48):
            raise ToolError(
                "programs.kallisto: fast bootstraps need 0.48 or later, not "
                f"{self.query_version()}; upgrade it, or set `programs.kallisto_bootstraps: true`"
            )

    @override
    def build_index_command(self, fasta: Path, index: Path, scratch: Path) -> list[object]:
        threads = ["-t", self.threads] if self._is_version_0_50_or_later else []
        temporary = ["-T", scratch / "kallisto"] if "--tmp" in self._index_usage else []
        return [self.program, "index", "-i", index, *threads, *temporary, fasta]

    @override
    def build_quant_command(
        self,
        index: Path,
        reads: Sequence[Path],
        library: Library,
        bootstraps: int,
        seed: int,
        output_directory: Path,
    ) -> list[object]:
        options = ["-b", bootstraps, "--seed", seed % 2**31, *self.STRANDS[library.strand]]
        if not library.paired:
            mean, sd = compute_fragment_moments(library)
            options += ["--single", *["--single-overhang"] * self.overhang, "-l", mean, "-s", sd]
        if not self.has_hdf5():
            options.append("--plaintext")  # Otherwise it silently writes no bootstraps.
        paths = ["-i", index, "-o", output_directory]
        return [self.program, "quant", *paths, "-t", self.threads, *options, *reads]

    def build_bus_command(
        self, index: Path, library: Library, output_directory: Path, reads: Sequence[Path]
    ) -> list[object]:
        """Return the command that writes the equivalence class of every read, with its number."""
        options = ["--num", *(self.STRANDS[library.strand] or ["--unstranded"])]
        # Before 0.50, omitting -x selected bulk data.
        options += ["-x", "bulk"] * self._is_version_0_50_or_later
        options += ["--paired"] * library.paired
        paths = ["-i", index, "-o", output_directory]
        return [self.program, "bus", *paths, "-t", self.threads, *options, *reads]

    def has_hdf5(self) -> bool:
        """Return whether the executable was built with HDF5 support."""
        return b"H5Fcreate" in self.program.read_bytes()

    @property
    def _is_version_0_50_or_later(self) -> bool:
        return "--threads" in self._index_usage

    @cached_property
    def _index_usage(self) -> str:
        return subprocess.run([self.program, "index"], capture_output=True, errors="replace").stdout


class Salmon(Quantifier):
    """The salmon quantifier."""

    summary_spec = "aux_info/meta_info.json", "num_processed", "num_mapped"
    effective_length_offset = 0
    name = "salmon"
    STRANDS: ClassVar = {"forward": "SF", "reverse": "SR", "unstranded": "U"}

    @override
    def check_version(self, *, bootstraps: int = 0, pipes: bool = False) -> None:
        if pipes and (2, 6) <= self._query_release() <= (2, 10):
            raise ToolError(
                f"programs.salmon: {self.query_version()} cannot read from a pipe, as no version "
                "from 2.6 to 2.10 can; use another, or set `keep_reads: true`"
            )

    @override
    def build_index_command(self, fasta: Path, index: Path, scratch: Path) -> list[object]:
        options = ["-t", fasta, "-i", index, "--keepDuplicates", "--no-clip"]
        return [*self._build_command_prefix("index"), *options]

    @override
    def build_quant_command(
        self,
        index: Path,
        reads: Sequence[Path],
        library: Library,
        bootstraps: int,
        seed: int,
        output_directory: Path,
    ) -> list[object]:
        strand = self.STRANDS[library.strand]
        options: list[object]
        if library.paired:
            options = ["-l", f"I{strand}", "-1", *reads[::2], "-2", *reads[1::2]]
        else:
            mean, sd = compute_fragment_moments(library)
            options = ["-l", strand, "--fldMean", round(mean), "--fldSD", round(sd), "-r", *reads]
        paths = ["-i", index, "-o", output_directory]
        prefix = self._build_command_prefix("quant")
        return [*prefix, *paths, "--numBootstraps", bootstraps, *options]

    def _build_command_prefix(self, subcommand: str) -> list[object]:
        return [self.program, "--no-version-check", subcommand, "-p", self.threads]


QUANTIFIERS: dict[str, type[Kallisto | Salmon]] = {"kallisto": Kallisto, "salmon": Salmon}


def configure_quantifier(name: str, programs: Programs, threads: int = 1) -> Quantifier:
    """Create the quantifier `name` with the executable and settings in `programs`."""
    return QUANTIFIERS[name](programs.locate(name), threads, programs.kallisto_bootstraps)


def compute_fragment_moments(library: Library) -> tuple[float, float]:
    """Return the mean and standard deviation of the fragment length, for single-end reads."""
    # The Snakefile imports this module to query versions, and must not load NumPy.
    from spikebench.reference.fragments import compute_fragment_probabilities, compute_mean_and_sd

    mean, sd = compute_mean_and_sd(compute_fragment_probabilities(library.fragment_length))
    return mean, max(sd, 1)
