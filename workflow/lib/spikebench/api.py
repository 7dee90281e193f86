"""The Python interface, on pandas and AnnData. docs/python.md describes it."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from spikebench.config.base import validate_section
from spikebench.config.datasets import Dataset
from spikebench.config.methods import Custom
from spikebench.config.reference import Reference
from spikebench.config.root import DEFAULT_SEED, parse_config
from spikebench.config.simulation import Simulation
from spikebench.config.study import Filter, Setting
from spikebench.core.errors import InputError, quote_names, suggest_correction
from spikebench.core.estimates import Estimates
from spikebench.datasets.comparisons import build_comparisons
from spikebench.datasets.count_tables import (
    convert_frame_to_estimates,
    convert_to_text,
    get_anndata_counts,
)
from spikebench.datasets.technical_replicates import sum_technical_replicates
from spikebench.io.tables import find_column
from spikebench.methods.loading import find_normalization, load_function
from spikebench.methods.runner import normalize
from spikebench.methods.selection import Step, check_needs, collect_needs
from spikebench.pipelines.analysis import Analysis, run_analysis, select_methods
from spikebench.reference.build import build_reference_table
from spikebench.simulate.experiment import Experiment
from spikebench.simulate.models import run_simulation

if TYPE_CHECKING:
    from anndata import AnnData

    from spikebench.pipelines.benchmark import Benchmark

DATASET_ARGUMENTS = (
    *("design", "contrast", "interaction", "controls", "spike_ins", "fold_threshold", "sum_by"),
    "assume_counts",
    *Filter.model_fields,
)


def analyze(
    counts: pd.DataFrame | AnnData,
    samples: pd.DataFrame | None = None,
    methods: Any = (),
    *,
    custom: dict[str, Any] | None = None,
    seed: int = DEFAULT_SEED,
    **settings: Any,
) -> Analysis:
    """Normalize `counts` and test each feature for differential expression.

    `counts` is features x samples, or an AnnData of samples x features, whose `obs` is the default
    for `samples`. `methods` and `custom` are as in a config, and take callables too. `settings` are
    `design`, `contrast`, `interaction`, `controls`, `spike_ins`, `fold_threshold`, `sum_by`,
    `assume_counts`, `min_count` and `min_share`.

    Bad input raises `InputError`; a failed method is in `failures`.
    """
    dataset = _build_dataset(settings)
    selection = select_methods(_as_list(methods), custom)
    estimates, covariates = sum_technical_replicates(
        *_convert_inputs(counts, samples, dataset), dataset
    )
    return run_analysis(estimates, covariates, dataset, selection, seed)


def size_factors(
    counts: pd.DataFrame | AnnData,
    samples: pd.DataFrame | None = None,
    normalizations: Any = "median_ratio",
    *,
    custom: dict[str, Any] | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Return a table of samples x `normalizations`. The other arguments are those of `analyze`."""
    custom_methods = validate_section(Custom, custom or {})
    specs = [
        find_normalization(requested, custom_methods) for requested in _as_list(normalizations)
    ]
    dataset = _build_dataset(settings)
    estimates, covariates = _convert_inputs(counts, samples, dataset)
    comparisons = build_comparisons(
        estimates, covariates, dataset, DEFAULT_SEED, **collect_needs(specs)
    )
    comparison = next(iter(comparisons))
    factors = {}
    for spec in specs:
        if spec.name in factors:
            raise InputError(f"two normalizations are called '{spec.name}'; name them in `custom`")
        check_needs(spec, comparisons.available, spec.name)
        step = Step(spec, load_function(spec), {})
        factors[spec.name] = normalize(step, comparison).size_factors
    return pd.DataFrame(factors, comparison.data.samples.index.rename("sample"))


def simulate_counts(
    seed: int = DEFAULT_SEED, reference: dict[str, Any] | None = None, **settings: Any
) -> Experiment:
    """Simulate one experiment's counts and truth. `reference` and `settings` are as in a config."""
    setting = validate_section(Setting, settings)
    ignored = settings.keys() - {*Simulation.model_fields, "library"}
    ignored |= {f"library.{key}" for key in setting.library.model_fields_set - {"fragment_length"}}
    if setting.engine == "counts":
        ignored.discard("engine")
    if ignored:
        raise InputError(
            f"{quote_names(sorted(ignored))} acts only after the true counts; see `benchmark`"
        )
    table = build_reference_table(validate_section(Reference, reference or {}), seed)
    return run_simulation(table, setting, setting.library.fragment_length, seed)


def benchmark(*, progress: bool = True, **config: Any) -> Benchmark:
    """Simulate, quantify, test and score in this process.

    `config` holds a config's top-level keys, and may have callables as methods. The engine must be
    `counts` or `classes`.
    """
    from spikebench.pipelines.benchmark import run_benchmark

    return run_benchmark(parse_config(config), progress)


def _as_list(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | dict) or callable(value) else list(value)


def _build_dataset(settings: dict[str, Any]) -> Dataset:
    """Validate the keyword `settings` of `analyze` as a `Dataset` with placeholder paths."""
    if unknown := sorted(settings.keys() - set(DATASET_ARGUMENTS)):
        raise InputError(
            f"unknown argument '{unknown[0]}'; {suggest_correction(unknown[0], DATASET_ARGUMENTS)}"
        )
    fields = {key: value for key, value in settings.items() if value is not None}
    fields["filter"] = {key: fields.pop(key) for key in Filter.model_fields if key in fields}
    if "controls" in fields and str(fields["controls"]) != "stable":
        fields["controls"] = list(map(str, _as_list(fields["controls"])))
    # For messages.
    return validate_section(Dataset, fields | {"samples": "samples", "counts": "counts"})


def _convert_inputs(
    counts: pd.DataFrame | AnnData, samples: pd.DataFrame | None, dataset: Dataset
) -> tuple[list[Estimates], pd.DataFrame]:
    """Return each sample's estimates, and the sample table as text indexed by sample name."""
    annotation = None
    if not isinstance(counts, pd.DataFrame):
        samples, annotation = counts.obs if samples is None else samples, counts.var
        counts = get_anndata_counts(counts)
    if samples is None:
        raise InputError("samples: a table of the samples' groups is needed")
    samples = convert_to_text(samples)
    if (column := find_column(samples, "sample")) and not samples.index.isin(
        counts.columns.astype(str)
    ).all():
        samples = samples.set_axis(samples[column].to_numpy())
    if samples.index.has_duplicates:
        raise InputError(
            f"samples: {quote_names(samples.index[samples.index.duplicated()])} is listed twice"
        )
    estimates = convert_frame_to_estimates(
        counts, samples.index, "counts", annotation, dataset.assume_counts
    )
    return list(estimates.values()), samples
