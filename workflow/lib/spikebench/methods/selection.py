"""Expand the `methods` of a config into those that run: names, pairings and options."""

import hashlib
import json
import logging
import pickle
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from spikebench.config.base import Section
from spikebench.config.datasets import Dataset
from spikebench.config.methods import MAX_METHODS, Custom, MethodEntry
from spikebench.config.root import Config, ResolvedStudy
from spikebench.core.data_properties import DataProperties
from spikebench.core.errors import InputError, prefix_errors, quote_names, suggest_correction
from spikebench.methods.catalog import NORMALIZATIONS, TESTS, WITH_CONTROLS
from spikebench.methods.loading import Function, find_normalization, find_test, load_function
from spikebench.methods.specs import MethodSpec, Normalization, Test, Tool

log = logging.getLogger(__name__)

RESERVED_TABLE_NAMES = {"size_factors", "shift", "normalized_counts", "coverage_scale_factors"}
"""These files share a directory with the methods' tables."""
REMOVED_OPTIONS = {"anchored": {"confidence"}}
"""By normalization. Stored configs may hold these, so they are ignored with a warning."""


class UnsupportedDataError(InputError):
    """The data do not meet a method's requirements."""


@dataclass(frozen=True)
class Step[Spec: MethodSpec]:
    """A normalization or a test, loaded, with the options that differ from its defaults."""

    spec: Spec
    function: Function
    options: dict[str, Any]
    _logged_columns: set[str] = field(default_factory=set, init=False, compare=False)

    @cached_property
    def key(self) -> str:
        """The name with the options, which identifies the step's output."""
        return self.spec.name + format_options(self.options)

    def __call__(self, *inputs: Any, **supplied: Any) -> Any:
        """Call the function with its options and the arguments in `supplied` that it names."""
        accepted = {
            key: value for key, value in supplied.items() if key in self.function.parameters
        }
        return self.function.call(*inputs, **(accepted | self.options))

    def log_unread_columns(self, columns: list[str]) -> None:
        """Name each column of a custom method's output that is ignored, once."""
        if new_columns := [name for name in columns if name not in self._logged_columns]:
            self._logged_columns.update(new_columns)
            log.warning(
                "%s: ignoring the output columns %s", self.key, quote_names(new_columns, 20)
            )


@dataclass(frozen=True)
class Method:
    """A test paired with a normalization."""

    name: str
    test: Test
    normalization: Normalization
    options: dict[str, Any]

    @property
    def tool(self) -> Tool:
        """The tool of the test."""
        return self.test.tool

    @property
    def specs(self) -> tuple[MethodSpec, MethodSpec]:
        """The normalization and the test."""
        return self.normalization, self.test

    @property
    def removed_options(self) -> set[str]:
        """The given options that only earlier versions had."""
        return REMOVED_OPTIONS.get(self.normalization.name, set()) & self.options.keys()

    @cached_property
    def normalization_step(self) -> Step[Normalization]:
        """The loaded normalization, with the tool's presets."""
        preset = self.tool.presets.get(self.normalization.name, {})
        return self._load_step(self.normalization, self.test, **preset)

    @cached_property
    def test_step(self) -> Step[Test]:
        """The loaded test."""
        return self._load_step(self.test, self.normalization)

    @property
    def uses_controls(self) -> bool | None:
        """Whether it uses the controls. None if a custom method leaves that undeclared."""
        declared = {spec.uses_controls for spec in self.specs}
        return True if True in declared else None if None in declared else False

    def get_table_path(self, experiment: str) -> Path | None:
        """Return the file that holds the results of `experiment`, if the test is a `table`."""
        if not (self.test.custom and self.test.custom.table):
            return None
        normalization = self.normalization_step.key
        path = self.test.custom.format_table(experiment=experiment, normalization=normalization)
        return Path(path).expanduser()

    def check_data(self, data: DataProperties) -> None:
        """Raise `UnsupportedDataError` if this method cannot run on such data."""
        for spec in self.specs:
            check_needs(spec, data, self.name)
        if data.covariates and not self.tool.takes_covariates:
            raise UnsupportedDataError(
                f"{self.name} compares two groups and cannot take covariates"
            )
        if data.fold_threshold and "log2_threshold" not in self.test_step.function.parameters:
            raise UnsupportedDataError(
                f"{self.name} has no rule for testing against a fold-change threshold"
            )

    def _load_step[Kind: MethodSpec](
        self, spec: Kind, partner: MethodSpec, **preset: Any
    ) -> Step[Kind]:
        """Load `spec` with the options that it names. `**options` gets those `partner` lacks."""
        function = load_function(spec)
        options = {key: value for key, value in self.options.items() if key in function.options}
        if remaining := [
            key for key in self.options if key not in {*options, *self.removed_options}
        ]:
            partner_function = load_function(partner)
            unclaimed = {
                key: self.options[key] for key in remaining if key not in partner_function.options
            }
            if function.takes_any_option:
                options |= unclaimed
            elif unclaimed and not partner_function.takes_any_option:
                key = next(iter(unclaimed))
                known = [*function.options, *partner_function.options]
                hint = suggest_correction(key, known) if known else "it has none"
                raise InputError(f"{self.name}: unknown option '{key}'; {hint}")
        if (preset or options) and not spec.custom:
            with prefix_errors(self.name):
                options = function.validate_options(preset | options)
        return Step(spec, function, options)


class MethodList(Section):
    """The methods of a study or a dataset, in a form that a job's params can hold."""

    entries: list[MethodEntry]
    custom: Custom = Custom()
    listed: bool = True
    """Whether the user listed them. A default method that cannot run on the data is skipped."""
    real: bool = False
    """Whether the data are real. With controls, the default normalization is then `anchored`."""

    def resolve(self, data: DataProperties) -> list[Method]:
        """Return the methods that can run on `data`. Raise `InputError` if a listed one cannot."""
        methods, runnable = self._expand_entries(data.controls), []
        for method in methods:
            with nullcontext() if self.listed else suppress(UnsupportedDataError):
                method.check_data(data)
                runnable.append(method)
        names = Counter(method.name.casefold() for method in methods)
        if duplicates := [name for name, count in names.items() if count > 1]:
            raise InputError(f"two methods are called '{duplicates[0]}'; give one another `name`")
        return runnable

    def check_options(self) -> None:
        """Load each method that is custom or has options, so that its errors are raised early."""
        for method in self.possible:
            if method.options or any(spec.custom for spec in method.specs):
                _ = method.normalization_step, method.test_step
            for option in sorted(method.removed_options):
                log.warning("%s: the option '%s' was removed, and is ignored", method.name, option)

    @cached_property
    def possible(self) -> list[Method]:
        """The methods for data with controls and for data without."""
        both = [*self._expand_entries(controls=True), *self._expand_entries(controls=False)]
        return list({method.name: method for method in both}.values())

    @property
    def needs(self) -> dict[str, bool]:
        """The methods' requirements on real data, as `collect_needs` returns them."""
        return collect_needs([spec for method in self.possible for spec in method.specs])

    def _expand_entries(self, controls: bool) -> list[Method]:
        """Return a method for each entry and sweep point, for data with or without `controls`."""
        count = sum(prod(map(len, entry.sweep.values())) for entry in self.entries)
        if count > MAX_METHODS:
            raise InputError(f"{count:,} methods; the limit is {MAX_METHODS}")
        default = WITH_CONTROLS if self.real and controls else None
        methods = [
            method
            for entry in self.entries
            for method in _expand_entry(entry, self.custom, default)
        ]
        if reserved := [
            method.name for method in methods if method.name.casefold() in RESERVED_TABLE_NAMES
        ]:
            raise InputError(
                f"a method cannot be called '{reserved[0]}': another table has that name"
            )
        tests = _rename_clashing_specs([method.test for method in methods], TESTS)
        normalizations = _rename_clashing_specs(
            [method.normalization for method in methods], NORMALIZATIONS
        )
        return [
            replace(method, test=test, normalization=normalization)
            for method, test, normalization in zip(methods, tests, normalizations, strict=True)
        ]


def check_needs(spec: MethodSpec, data: DataProperties, name: str) -> None:
    """Raise `UnsupportedDataError`, led by `name`, if the data lack what `spec` needs."""
    if spec.needs_bootstraps and not data.bootstraps:
        lacking = data.without_bootstraps and f", and {data.without_bootstraps} has none"
        raise UnsupportedDataError(f"{name} needs at least 2 bootstraps of each sample{lacking}")
    if spec.needs_controls and not data.controls:
        raise UnsupportedDataError(
            f"{name} needs controls (spike-ins or reference genes), and there are none"
        )
    if spec.needs_truth and not data.truth:
        raise UnsupportedDataError(f"{name} needs the true scale, which only a simulation has")
    if spec.custom and spec.custom.table and not data.truth:
        raise UnsupportedDataError(f"{name} is a `table`, which only a simulated study can score")


def collect_needs(specs: Sequence[MethodSpec]) -> dict[str, bool]:
    """Return the inputs to read and validate in real data. A custom method may use any."""
    return {
        "bootstraps": any(spec.reads_bootstraps for spec in specs),
        "needs_controls": any(spec.needs_controls or spec.custom for spec in specs),
        "gc_content": any(spec.custom for spec in specs),
    }


def collect_normalizations(methods: Iterable[Method]) -> dict[str, Step[Normalization]]:
    """Return each distinct normalization by name, with its options if it has several variants."""
    steps = {method.normalization_step.key: method.normalization_step for method in methods}
    variants = Counter(step.spec.name for step in steps.values())
    return {
        (key if variants[step.spec.name] > 1 else step.spec.name): step
        for key, step in steps.items()
    }


def format_options(options: dict[str, Any]) -> str:
    """Return `[key=value,...]`, which identifies `options` in names and cache keys."""
    settings = ",".join(f"{key}={_format_option(value)}" for key, value in sorted(options.items()))
    return f"[{settings}]" if settings else ""


def _format_option(value: Any) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, separators=(",", ":"), default=_format_object)


def _format_object(value: object) -> str:
    """Return `repr(value)`, or a digest where NumPy or pandas has abbreviated it."""
    if not (hasattr(value, "shape") and ".." in repr(value)):
        return repr(value)
    return f"{type(value).__name__}-{hashlib.sha256(pickle.dumps(value)).hexdigest()[:8]}"


def _expand_entry(entry: MethodEntry, custom: Custom, default: str | None) -> Iterator[Method]:
    """Yield a method for each point of the sweep. `default` replaces the usual normalization."""
    test = find_test(entry.test, custom)
    normalization = find_normalization(entry.normalization or default or test.tool.usual, custom)
    name = entry.name or f"{test.name}+{normalization.name}"
    with prefix_errors(f"{name} is not possible"):
        _check_pairing(test, normalization, entry)
    for values in product(*entry.sweep.values()):
        swept = dict(zip(entry.sweep, values, strict=True))
        yield Method(name + format_options(swept), test, normalization, entry.options | swept)


def _check_pairing(test: Test, normalization: Normalization, entry: MethodEntry) -> None:
    """Raise `InputError` if `test` or its options are incompatible with `normalization`."""
    if normalization.gives_counts and test.models_reads:
        raise InputError(
            f"{normalization.name} rewrites the counts, and this test models the observed reads"
        )
    if normalization.gives_covariates and not test.tool.takes_covariates:
        raise InputError(f"{normalization.name} adds covariates, and this test cannot take any")
    for option in () if normalization.gives_denominator else test.log_ratio_options:
        if option in entry.sweep or entry.options.get(option):
            raise InputError(f"`{option}` needs a log-ratio normalization")


def _rename_clashing_specs[Spec: MethodSpec](
    specs: Sequence[Spec], built_in_names: Iterable[str]
) -> list[Spec]:
    """Add a suffix where a function's `__name__` is that of another spec, as two lambdas' is.

    Results are cached and labelled by the name of a spec, so it must identify the function.
    """
    functions: dict[str, object] = dict.fromkeys(built_in_names)
    renamed = []
    for spec in specs:
        name, suffix = spec.name, 1
        while spec.custom and functions.setdefault(name, spec.function) != spec.function:
            suffix += 1
            name = f"{spec.name}_{suffix}"
        renamed.append(replace(spec, name=name))
    return renamed


DEFAULT_METHODS = [
    *("deseq2+median_ratio", "deseq2+spike_ratio", "edger+tmm", "edger+spike_ratio"),
    *("voom+tmm", "voom+spike_ratio", "voom+anchored", "sleuth+median_ratio", "sleuth+alr"),
    *("aldex2+clr", "aldex2+alr"),
]


def select_study_methods(config: Config, name: str) -> MethodList:
    """Return the methods of the study `name` that can run at every point of its sweep."""
    study = config.resolved_studies[name]
    with prefix_errors(f"studies.{name}" if study.methods else "methods"):
        methods = _build_method_list(config, study.methods, real=False)
        methods.resolve(describe_study_data(study))
        runnable = [
            entry
            for entry in methods.entries
            if MethodList(entries=[entry], custom=config.custom, listed=False).resolve(
                describe_study_data(study)
            )
        ]
        custom = _bind_tables(config, name, runnable)
    return MethodList(entries=runnable, custom=custom)


def _bind_tables(config: Config, study_name: str, entries: Sequence[MethodEntry]) -> Custom:
    """Return `config.custom` with `{study}` replaced in the `table` of each test in `entries`."""
    study, tests = config.resolved_studies[study_name], dict(config.custom.tests)
    is_required = {
        "study": len(config.resolved_studies) > 1 and not study.methods,
        "experiment": study.repeats * len(study.points) > 1,
    }
    for name, test in config.custom.tests.items():
        if test.table and any(entry.test == name for entry in entries):
            for placeholder in filter(is_required.get, is_required):
                if placeholder not in test.placeholders:
                    raise InputError(
                        f"the `table` of '{name}' needs {{{placeholder}}}, as there are several"
                    )
            tests[name] = test.model_copy(update={"table": test.format_table(study=study_name)})
    return config.custom.model_copy(update={"tests": tests})


def select_dataset_methods(config: Config, dataset: Dataset) -> MethodList:
    """Return the methods of `dataset`. Which of them can run is known only once it is read."""
    return _build_method_list(config, dataset.methods, real=True)


def describe_study_data(study: ResolvedStudy) -> DataProperties:
    """Return the properties that hold at every point of the sweep of `study`."""
    settings = [point.setting for point in study.points]
    return DataProperties(
        controls=all(setting.has_controls for setting in settings),
        bootstraps=all(setting.has_bootstraps for setting in settings),
        covariates=any(setting.has_covariates for setting in settings),
        truth=True,
    )


def _build_method_list(config: Config, entries: list[MethodEntry] | None, real: bool) -> MethodList:
    listed = entries or config.methods
    return MethodList(
        entries=listed or DEFAULT_METHODS, custom=config.custom, listed=bool(listed), real=real
    )
