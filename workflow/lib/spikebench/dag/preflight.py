"""Run the checks of a config that need its files, once, before any job."""

from functools import cache, partial

import pandas as pd

from spikebench.config.study import Setting
from spikebench.core.errors import InputError, prefix_errors
from spikebench.dag.plan import WorkflowPlan
from spikebench.datasets.comparisons import read_validated_samples
from spikebench.datasets.samples import get_declared_strands
from spikebench.quantify.programs import configure_quantifier
from spikebench.reference.build import build_reference_table
from spikebench.reference.fragments import compute_fragment_probabilities
from spikebench.simulate.models import check_simulation


def check_inputs(plan: WorkflowPlan) -> None:
    """Check the methods, programs and input files of `plan`.

    A file that has yet to be downloaded is checked by the first job that reads it.
    """
    config = plan.config
    for methods in plan.method_sets.values():
        methods.selection.check_options()
    for path in config.files_to_fetch:
        mirrored_path = config.fetching.find_in_mirror(path.relative_to(config.fetching.folder))
        if mirrored_path and not (path.exists() or mirrored_path.exists()):
            raise InputError(f"fetching.mirror: '{mirrored_path}' does not exist")
    get_quantifier = cache(partial(configure_quantifier, programs=config.programs))
    for name, dataset in plan.datasets.items():
        source = dataset.config
        if all(file.exists() for file in source.files):
            samples = read_validated_samples(source, plan.list_pending_paths(name))
            if samples.fastqs:
                get_declared_strands(source, samples)
                pipes = bool(source.library.trim_end)
                get_quantifier(source.quantifier).check_version(
                    bootstraps=source.bootstraps, pipes=pipes
                )
    get_reference_table = cache(partial(build_reference_table, seed=config.seed))
    for name, study in config.resolved_studies.items():
        settings = [point.setting for point in study.points]
        for engine, bootstraps, keep_reads in {
            (setting.engine, setting.bootstraps, setting.keep_reads) for setting in settings
        }:
            if engine in ("kallisto", "salmon"):
                get_quantifier(engine).check_version(bootstraps=bootstraps, pipes=not keep_reads)
        if not study.reference.dataset and all(file.exists() for file in study.reference.files):
            table = get_reference_table(study.reference)
            with prefix_errors(f"studies.{name}"):
                _check_settings(table, settings)


def _check_settings(reference: pd.DataFrame, settings: list[Setting]) -> None:
    for fragments in {setting.library.fragment_length for setting in settings}:
        compute_fragment_probabilities(fragments)
    distinct_settings = {
        (
            setting.changed_fraction,
            setting.tested_changed_fraction,
            setting.eligible_tpm,
            repr(setting.thinning),
            setting.replicates,
            setting.feature_level,
            repr(setting.fold_change),
        ): setting
        for setting in settings
    }
    for setting in distinct_settings.values():
        if all(file.exists() for file in setting.files):
            check_simulation(reference, setting)
