"""Run normalizations and tests. The failure of one method does not affect the others."""

import logging
import sys
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from spikebench.core.arrays import Mask
from spikebench.core.comparison import Comparison
from spikebench.core.count_data import CountData
from spikebench.core.errors import MethodError, SpikebenchError
from spikebench.core.result import Result, adjust_pvalues, compute_wald_pvalues
from spikebench.core.scale import Scale
from spikebench.methods.custom_output import convert_result, convert_scale
from spikebench.methods.selection import Method, Step, collect_normalizations, format_options
from spikebench.methods.shift_error import add_shift_error
from spikebench.methods.specs import Normalization
from spikebench.normalize.checks import require_positive
from spikebench.stats.median_change import compute_relative_factors

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome[Value]:
    """A method's value or the cause of its failure, and its run time."""

    value: Value | None
    error: str = ""
    seconds: float = 0


def capture_outcome[Value](name: str, compute: Callable[[], Value]) -> Outcome[Value]:
    """Call `compute`. Record an error of the data or a custom method, and raise any other."""
    start = time.perf_counter()
    try:
        with _measure_compile_time() as seconds:
            value = compute()
    except (SpikebenchError, LinAlgError) as error:
        log.warning("%s failed: %s", name, error, exc_info=error.__cause__)
        return Outcome(None, str(error) or type(error).__name__, time.perf_counter() - start)
    return Outcome(value, seconds=time.perf_counter() - start - sum(seconds))


@contextmanager
def _measure_compile_time() -> Iterator[list[float]]:
    """Yield a list that receives the seconds spent on compiling or loading kernels."""
    seconds: list[float] = []
    events = sys.modules.get("numba.core.event")
    with events.install_timer("numba:compiler_lock", seconds.append) if events else nullcontext():
        yield seconds


@dataclass(frozen=True)
class Run:
    """The outcomes of some methods on one comparison."""

    comparison: Comparison
    methods: Sequence[Method]
    scales: dict[str, Outcome[Scale]]
    """By the key of the normalization's step."""
    results: dict[str, Outcome[Result]]
    """By the method's name."""

    def iterate_successes(self) -> Iterator[tuple[Method, Scale, Result]]:
        """Yield each method that succeeded, with its scale and its result."""
        for method in self.methods:
            scale = self.scales[method.normalization_step.key]
            result = self.results[method.name]
            if scale.value and result.value:
                yield method, scale.value, result.value

    def collect_scales(self) -> dict[str, Scale]:
        """Return the scales that were computed, by the normalization's label."""
        steps = collect_normalizations(self.methods).items()
        return {label: scale for label, step in steps if (scale := self.scales[step.key].value)}


Scales = dict[str, Outcome[Scale]]


def normalize_comparisons(
    methods: Sequence[Method], comparisons: Iterable[Comparison]
) -> Iterator[tuple[Comparison, Scales]]:
    """Yield each comparison with its scales, by the key of each step.

    Contrasts share nothing: a normalization may depend on the tested coefficient, as `ideges` does.
    """
    steps = collect_normalizations(methods).values()
    for comparison in comparisons:
        yield (
            comparison,
            {
                step.key: capture_outcome(step.key, partial(normalize, step, comparison))
                for step in steps
            },
        )


def normalize(step: Step[Normalization], comparison: Comparison) -> Scale:
    """Return a scale with all rows of `comparison`, whichever the normalization received."""
    spec, data, design = step.spec, comparison.data, comparison.design
    totals = data.without_controls.rounded_counts.sum(axis=0)
    require_positive(totals, data, "has no counts in the tested features")
    if spec.needs_controls and data.controls.empty:
        raise MethodError("no control passes the filter")
    inputs = data.without_controls if spec.uses_controls is False else data
    if spec.custom:
        output = step(inputs, design, seed=comparison.seed)
        scale = convert_scale(output, inputs, step.log_unread_columns)
    else:
        scale = step(inputs, design, true_scale=comparison.true_scale)
    return scale if inputs is data else _add_control_rows(scale, data)


def _add_control_rows(scale: Scale, data: CountData) -> Scale:
    """Extend a scale of `data.without_controls` to all rows of `data`."""
    defaults = {
        "denominator": np.zeros(len(data.features), bool),
        "counts": data.counts,
        "feature_factors": np.broadcast_to(scale.size_factors, data.counts.shape),
    }
    extended: dict[str, Any] = {}
    for name, default in defaults.items():
        if (values := getattr(scale, name)) is not None:
            extended[name] = default.copy()
            extended[name][~data.is_set_aside] = values
    return replace(scale, **extended)


Results = dict[str, Outcome[Result]]


def run_tests(
    methods: Iterable[Method], comparison: Comparison, scales: Mapping[str, Outcome[Scale]]
) -> Results:
    """Return each method's outcome by its name. A failure does not affect the other methods."""
    tester, outcomes = _TestRunner(comparison), Results()
    for method in methods:
        scale = scales[method.normalization_step.key]
        _ = method.test_step  # Loading it is not part of its run time.
        if scale.value is None:
            outcomes[method.name] = Outcome(None, f"{method.normalization.name}: {scale.error}")
        else:
            outcomes[method.name] = capture_outcome(
                method.name, partial(tester.run, method, scale.value)
            )
    return outcomes


@dataclass
class _TestRunner:
    """The tests of one comparison. Statistics that come from one computation share it."""

    comparison: Comparison
    _cache: dict[tuple[object, ...], Result | Mapping[str, Result]] = field(default_factory=dict)

    def run(self, method: Method, scale: Scale) -> Result:
        """Return the test's result with the shift's error and, if reported, the extra columns."""
        comparison = self.comparison
        rows = self._select_rows(method, method.normalization.tests_controls)
        unadjusted = result = self._get_cached_result(
            method, scale, ("step", method.normalization_step.key), rows
        )
        if scale.shift and not method.test.draws_shift:
            result = add_shift_error(unadjusted, scale.shift, comparison.log2_threshold)
        result = replace(result, retest=None)  # It holds the fitted model.
        if not comparison.is_reported:
            return result
        columns = self._compute_relative_columns(method, scale, unadjusted) | {
            "why_missing": self._explain_missing(result, rows)
        }
        return replace(result, extras=result.extras | columns)

    def _select_rows(self, method: Method, tests_controls: bool) -> Mask:
        """Return a mask of the features that the test of `method` receives."""
        custom = method.test.custom
        include_controls = tests_controls or bool(custom and custom.receives_controls)
        return ~self.comparison.data.is_set_aside | include_controls

    def _get_cached_result(
        self, method: Method, scale: Scale, scale_key: Hashable, rows: Mask
    ) -> Result:
        """Return the test's result for all features, running the test on a cache miss."""
        test = method.test
        computation = ("custom", test.name) if test.custom else test.function
        key = computation, format_options(method.test_step.options), scale_key
        if key not in self._cache:
            self._cache[key] = self._run_test(method, scale, rows)
        result = self._cache[key]
        return (result if isinstance(result, Result) else result[str(test.statistic)]).expand_rows(
            rows
        )

    def _run_test(self, method: Method, scale: Scale, rows: Mask) -> Result | Mapping[str, Result]:
        """Call the test on the features in `rows`, with the counts and covariates of `scale`."""
        comparison = self.comparison
        data = comparison.data if rows.all() else comparison.data.without_controls
        design = comparison.design
        if scale.denominator is not None:
            scale = replace(scale, denominator=scale.denominator[rows])
        if scale.feature_factors is not None:
            if not method.test.takes_offsets:
                raise MethodError(
                    "the normalization has factors for each feature, and this test takes no offsets"
                )
            scale = replace(scale, feature_factors=scale.feature_factors[rows])
        if scale.counts is not None:
            data = replace(data, counts=scale.counts[rows])
        if scale.covariates is not None:
            design = design.with_covariates(scale.covariates)
            if not method.tool.takes_covariates:
                raise MethodError("the normalization adds covariates, and this test takes none")
            if design.residual_df < 1 or np.linalg.cond(design.matrix) > 1e8:
                raise MethodError(
                    "the normalization's covariates are collinear with the design, or leave no "
                    "residual degrees of freedom"
                )
        step = method.test_step
        output = step(
            data,
            design,
            scale,
            seed=comparison.seed,
            log2_threshold=comparison.log2_threshold,
            table_path=method.get_table_path(comparison.name),
        )
        return (
            convert_result(output, data, step.log_unread_columns) if method.test.custom else output
        )

    def _compute_relative_columns(
        self, method: Method, scale: Scale, result: Result
    ) -> dict[str, np.ndarray]:
        """Test each endogenous feature against the median feature, without using the controls.

        If the residuals of `result` do not depend on the controls, its fit is reused.
        Otherwise the test is run again, with size factors from the endogenous features.
        """
        data = self.comparison.data
        can_retest = result.retest and method.normalization.uses_controls is False
        if not can_retest and (result.df is None or method.normalization.tests_controls):
            relative, key = self._relative_scale, ("relative", "")
            if scale.feature_factors is not None:  # Keep the within-sample correction.
                factors = scale.feature_factors / scale.size_factors * relative.size_factors
                relative = replace(relative, feature_factors=factors)
                key = "relative", method.normalization_step.key
            result = self._get_cached_result(
                method, relative, key, self._select_rows(method, False)
            )
        log2fc = np.where(data.is_endogenous, result.log2fc, np.nan)
        log2fc = log2fc - (median := np.nanmedian(log2fc))
        if result.retest and can_retest:
            result = result.retest(median)
        qvalues = np.where(data.is_endogenous, result.qvalue, np.nan)
        if result.df is not None and result.se is not None:
            pvalues = compute_wald_pvalues(
                log2fc, result.se, result.df, self.comparison.log2_threshold
            )
            qvalues = adjust_pvalues(np.where(np.isnan(result.pvalue), np.nan, pvalues))
        return {"relative_log2fc": log2fc, "relative_qvalue": qvalues}

    @cached_property
    def _relative_scale(self) -> Scale:
        return Scale(compute_relative_factors(self.comparison.data, self.comparison.design.matrix))

    def _explain_missing(self, result: Result, rows: Mask) -> np.ndarray:
        """Return the reason for each feature's missing q-value, or an empty string."""
        reasons = {
            "a control, so not tested": ~rows,
            "no reads": ~self.comparison.data.rounded_counts.any(axis=1),
            **result.missing,
            "left out by the test": np.ones(len(rows), bool),
        }
        first = np.select(list(reasons.values()), list(reasons), "")
        return np.where(np.isnan(result.qvalue), first, "").astype(object)


def run_methods(methods: Sequence[Method], comparisons: Iterable[Comparison]) -> Iterator[Run]:
    """Normalize and test each of `comparisons` in this process."""
    for comparison, scales in normalize_comparisons(methods, comparisons):
        yield Run(comparison, methods, scales, run_tests(methods, comparison, scales))
