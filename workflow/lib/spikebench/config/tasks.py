"""The settings of each stage for one experiment, split so that an edit reruns no earlier stage."""

from typing import Any, Self

from spikebench.config.base import Section
from spikebench.config.experiments import SeededSetting
from spikebench.config.library import FragmentLength, Library
from spikebench.config.simulation import Simulation
from spikebench.config.study import Setting


class Task(Section):
    """The identity of the experiment that a stage processes."""

    number: int
    """The experiment's number in its study."""
    seed: int

    @classmethod
    def from_experiment(cls, experiment: SeededSetting, **fields: Any) -> Self:
        """Take each field that is not in `fields` from `experiment`, its setting or its library."""
        setting = experiment.setting
        values = dict(setting.library) | dict(setting) | vars(experiment) | {"simulation": setting}
        return cls(**{name: (values | fields)[name] for name in cls.model_fields})


class SimulationTask(Task):
    """The settings for simulating an experiment's true abundances and counts."""

    simulation: Simulation
    fragment_length: FragmentLength


class SequencingTask(Task):
    """The settings for synthesizing and quantifying the reads of one sample."""

    sample_index: int
    library: Library
    bootstraps: int
    keep_reads: bool


class QuantificationTask(Task):
    """The settings for converting an experiment's true counts to estimated counts."""

    setting: Setting


class ScoringTask(Task):
    """The sweep values that label an experiment's scores."""

    swept: dict[str, Any]
