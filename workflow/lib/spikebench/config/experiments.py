"""The experiments of a study: their numbers, seeds and settings."""

from dataclasses import dataclass
from typing import Any

from spikebench.config.root import ResolvedStudy
from spikebench.config.study import Setting
from spikebench.core.seeds import derive_seed


@dataclass(frozen=True)
class SeededSetting:
    """The specification of one experiment: a sweep point's setting, and a seed."""

    number: int
    """The experiment's 1-based number, counted over all sweep points of the study."""
    seed: int
    swept: dict[str, Any]
    """The value of each swept key."""
    setting: Setting


def enumerate_experiments(study_name: str, study: ResolvedStudy, seed: int) -> list[SeededSetting]:
    """Return `study.repeats` experiments for each sweep point of `study`.

    All points use the same seeds, so that they differ only in the swept settings.
    """
    seeds = [derive_seed(seed, "study", study_name, repeat + 1) for repeat in range(study.repeats)]
    return [
        SeededSetting(
            point_index * study.repeats + repeat + 1, seeds[repeat], point.swept, point.setting
        )
        for point_index, point in enumerate(study.points)
        for repeat in range(study.repeats)
    ]
