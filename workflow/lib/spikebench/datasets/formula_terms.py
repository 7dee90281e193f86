"""Parse a formula such as `~batch + genotype*treatment` into terms, without evaluating it."""

import re

import pandas as pd

from spikebench.config.datasets import DEFAULT_DESIGN, Dataset
from spikebench.core.errors import InputError
from spikebench.datasets.covariates import require_column
from spikebench.io.tables import find_column

Term = tuple[str, ...]
"""One column of the sample table, or several that interact."""

_NAME = r"\s*[A-Za-z_][\w.]*\s*"
_WRAPPED = re.compile(r"(C|factor|numeric)\(`?([^()`]+)`?\)")


def parse_formula(formula: str, samples: pd.DataFrame) -> tuple[list[Term], dict[str, bool]]:
    """Return the terms, and whether each column in `numeric()` or `factor()` is numeric."""
    terms, is_numeric = [], {}
    for factors in _parse_factors(formula):
        columns = []
        for factor in factors:
            wrapped = _WRAPPED.fullmatch(factor)
            columns.append(require_column(wrapped[2] if wrapped else factor, samples))
            if wrapped:
                is_numeric[columns[-1]] = wrapped[1] == "numeric"
        if columns:
            terms.append(tuple(dict.fromkeys(columns)))
    return terms, is_numeric


def get_design_columns(
    samples: pd.DataFrame, dataset: Dataset, tested_only: bool = False
) -> list[str]:
    """Return the columns that the design, contrasts and interactions of `dataset` name.

    `tested_only` leaves out the covariates that are only adjusted for.
    """
    if dataset.resampling and dataset.resampling.kind == "null":
        return []
    effects = [*dataset.contrasts, *dataset.interactions]
    tested = [require_column(name, samples) for effect in effects for name in effect[::3]]
    has_formula = dataset.design != DEFAULT_DESIGN or find_column(samples, "condition")
    terms = parse_formula(dataset.design, samples)[0] if has_formula else []
    if terms and not tested:
        tested = [get_last_column(terms)]
    if tested_only:
        terms = [term for term in terms if set(term) & set(tested)]
    return list(dict.fromkeys([*tested, *(column for term in terms for column in term)]))


def get_last_column(terms: list[Term]) -> str:
    """Return the column that is tested by default: the last main effect, if there is one."""
    return ([term for term in terms if len(term) == 1] or terms)[-1][-1]


def _parse_factors(formula: str) -> list[list[str]]:
    """Return the factor expressions of each term of `formula`. Reject computed expressions."""
    right_side = formula.strip().removeprefix("~")
    if re.fullmatch(rf"{_NAME}(\+{_NAME})*", right_side):
        return [[name.strip()] for name in right_side.split("+")]

    # formulaic takes longer to import than a small analysis takes to run.
    from formulaic import Formula, SimpleFormula
    from formulaic.errors import FormulaicError

    try:
        parsed = Formula(right_side, _ordering="none")
    except FormulaicError, SyntaxError, ValueError:
        parsed = None
    if not isinstance(parsed, SimpleFormula):
        raise InputError(f"the design {formula!r} is not a formula such as '~batch + condition'")
    for factor in (factor for term in parsed for factor in term.factors):
        if factor.eval_method.value == "python" and not _WRAPPED.fullmatch(factor.expr):
            raise InputError(f"the design may name columns but not compute {factor.expr!r}")
    return [
        [factor.expr for factor in term.factors if factor.eval_method.value != "literal"]
        for term in parsed
    ]
