"""Build the designs that tests fit from a sample table, a formula, contrasts and interactions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from spikebench.config.datasets import DEFAULT_DESIGN, Dataset
from spikebench.core.arrays import Floats, Mask
from spikebench.core.design import Design, EffectKind
from spikebench.core.errors import InputError, prefix_errors, quote_names
from spikebench.datasets import covariates
from spikebench.datasets.covariates import require_column
from spikebench.datasets.formula_terms import Term, get_last_column, parse_formula
from spikebench.datasets.model_matrix import (
    build_effect_matrix,
    build_term_columns,
    find_independent_columns,
    label_cells,
)
from spikebench.io.tables import find_column


@dataclass(frozen=True)
class _Effect:
    """A tested effect: a slope, a difference between two levels, or an interaction of two such."""

    columns: tuple[str, ...]
    levels: tuple[tuple[str, str], ...] = ()
    """The first and the second level of each column. A slope has none."""

    @property
    def kind(self) -> EffectKind:
        """The type of the effect, which follows from the number of compared columns."""
        kinds: tuple[EffectKind, ...] = "trend", "groups", "interaction"
        return kinds[len(self.levels)]


def build_designs(samples: pd.DataFrame, dataset: Dataset) -> list[Design]:
    """Return a design for each contrast, then for each interaction, all spanning one model.

    With neither, the formula's last column is tested: its two levels in alphabetical order, or its
    slope. A column that interacts with others is tested within each of their levels.
    """
    with prefix_errors(dataset.samples):
        return _build_all_designs(samples, dataset.design, dataset.contrasts, dataset.interactions)


def build_design(
    samples: pd.DataFrame,
    formula: str = DEFAULT_DESIGN,
    contrast: Sequence[str] | None = None,
    source: str = "the sample table",
) -> Design:
    """Return the design of a single comparison.

    `contrast` is (column, second level, first level). `source` prefixes error messages.
    """
    with prefix_errors(source):
        designs = _build_all_designs(samples, formula, [contrast] if contrast else [], [])
        if len(designs) > 1:
            names = quote_names(design.name for design in designs)
            raise InputError(
                f"the design '{formula}' defines several comparisons; expected one of {names}"
            )
    return designs[0]


def _build_all_designs(
    samples: pd.DataFrame,
    formula: str,
    contrasts: Sequence[Sequence[str]],
    interactions: Sequence[Sequence[str]],
) -> list[Design]:
    effects = list(
        dict.fromkeys(_parse_effect(words, samples) for words in (*contrasts, *interactions))
    )
    terms: list[Term]
    is_numeric: dict[str, bool]
    if effects and formula == DEFAULT_DESIGN and find_column(samples, "condition") is None:
        terms, is_numeric = [effects[0].columns], {}
        terms += [effect.columns for effect in effects[1:] if effect.kind == "groups"]
    else:
        terms, is_numeric = parse_formula(formula, samples)
    if not terms:
        raise InputError(f"the design '{formula}' names no column to test")
    last_column = get_last_column(terms)
    effects = effects or [_infer_default_effect(samples[last_column], is_numeric.get(last_column))]
    for column in (effect.columns[0] for effect in effects if effect.kind == "groups"):
        if not any(column in term for term in terms):
            raise InputError(f"the design '{formula}' must contain the tested column '{column}'")
    variables = _parse_variables(samples, terms, is_numeric, effects)
    tested_columns = {last_column, *(effect.columns[0] for effect in effects)}
    models = _resolve_model_terms(list(dict.fromkeys(terms)), effects, variables, tested_columns)
    # A cell of a factorial design may have one sample: the other cells estimate the variance.
    is_factorial = any(len(term) > 1 for model in models for term in model)
    return _combine_designs(
        [
            (effect, design)
            for effect, model in zip(effects, models, strict=True)
            for design in _build_effect_designs(
                effect, model, variables, needs_replicates=not is_factorial
            )
        ]
    )


def _parse_effect(arguments: Sequence[str], samples: pd.DataFrame) -> _Effect:
    """Parse the arguments COLUMN B A, or COLUMN B A OTHER D C."""
    columns = tuple(require_column(name, samples) for name in arguments[::3])
    if len(set(columns)) < len(columns):
        raise InputError(f"the interaction names the column '{columns[0]}' twice")
    levels = []
    for column, second, first in zip(columns, arguments[1::3], arguments[2::3], strict=True):
        # Missing values are checked later, when all the compared levels are known.
        cells = covariates.parse_categories(samples[column], compared=samples[column])
        pair = covariates.require_level(first, cells), covariates.require_level(second, cells)
        if pair[0] == pair[1]:
            raise InputError(f"the contrast compares '{second}' with itself")
        levels.append(pair)
    return _Effect(columns, tuple(levels))


def _infer_default_effect(column: pd.Series, is_numeric: bool | None) -> _Effect:
    """Return the slope of a numeric `column`, or else the contrast of its two levels."""
    name = str(column.name)
    if is_numeric or (is_numeric is None and covariates.is_trend(column)):
        return _Effect((name,))
    compared = column if column.nunique() == 2 else ()
    levels = covariates.sort_levels(covariates.parse_categories(column, compared))
    if len(levels) != 2:
        raise InputError(
            f"column '{name}' has the levels {quote_names(levels)}; a contrast must name two"
        )
    return _Effect((name,), ((levels[0], levels[1]),))


def _parse_variables(
    samples: pd.DataFrame, terms: list[Term], is_numeric: dict[str, bool], effects: list[_Effect]
) -> pd.DataFrame:
    """Return the model's columns, with categories as text and measurements as floats."""
    compared: dict[str, list[str]] = {}
    for effect in effects:
        is_numeric = is_numeric | dict.fromkeys(effect.columns, effect.kind == "trend")
        for column, levels in zip(effect.columns, effect.levels, strict=False):
            compared.setdefault(column, []).extend(levels)
    variables = {}
    for name in dict.fromkeys([*(name for term in terms for name in term), *compared]):
        column = samples[name]
        if is_numeric[name] if name in is_numeric else covariates.is_measurement(column):
            variables[name] = covariates.parse_measurements(column)
        else:
            variables[name] = covariates.parse_categories(column, compared.get(name, ()))
    return pd.DataFrame(variables)


def _resolve_model_terms(
    terms: list[Term], effects: list[_Effect], variables: pd.DataFrame, tested_columns: set[str]
) -> list[list[Term]]:
    """Return the model terms for each effect.

    An interaction that the formula lacks is added for all effects. If a tested column such as
    `group` has the same cells, the interaction replaces that column, for its own effect only.
    """
    replaced_terms: dict[_Effect, Term] = {}
    for effect in effects:
        if effect.kind != "interaction" or set(effect.columns) in map(set, terms):
            continue
        cells = pd.factorize(label_cells(variables[list(effect.columns)]))[0]
        for term in terms:
            has_same_cells = (pd.factorize(variables[term[0]])[0] == cells).all()
            if has_same_cells and len(term) == 1 and term[0] in tested_columns:
                replaced_terms[effect] = term
        if effect not in replaced_terms:
            terms = [*terms, effect.columns]
    return [
        [effect.columns if term == replaced_terms.get(effect) else term for term in terms]
        for effect in effects
    ]


def _build_effect_designs(
    effect: _Effect, terms: list[Term], variables: pd.DataFrame, needs_replicates: bool
) -> list[Design]:
    """Return one design for each cell of the columns that interact with `effect`, if any."""
    effect_terms = sorted((term for term in terms if set(effect.columns) <= set(term)), key=len)
    covariate_terms = [term for term in terms if term not in effect_terms]
    interacting_columns = [
        column
        for column in variables
        if column not in effect.columns and any(column in term for term in effect_terms)
    ]
    if numeric_columns := list(variables[interacting_columns].select_dtypes(float)):
        raise InputError(
            f"the effect of '{effect.columns[0]}' depends on the number '{numeric_columns[0]}' "
            f"in this design; write factor({numeric_columns[0]}) to test it at each value"
        )
    label_columns = [*interacting_columns, *effect.columns[::-1]]
    covariate_columns = [
        column
        for column in variables
        if column not in label_columns and any(column in term for term in covariate_terms)
    ]
    labels = _join_labels(variables[label_columns])
    group_sizes = labels.value_counts()
    effect_columns = np.column_stack([build_term_columns(variables, term) for term in effect_terms])
    covariate_blocks = [build_term_columns(variables, term) for term in covariate_terms]
    columns = np.column_stack([*covariate_blocks, effect_columns])

    designs = []
    for levels, members in _iterate_strata(variables[interacting_columns]):
        groups = _select_compared_groups(effect, variables, members)
        if levels and not all(group.any() for group in groups):
            continue
        _check_groups(effect, groups)
        if needs_replicates and effect.kind == "groups":
            _check_replicates(groups, labels)
        weights = _compute_contrast_weights(effect, effect_columns, groups, variables)
        matrix = build_effect_matrix(columns, np.pad(weights, (columns.shape[1] - len(weights), 0)))
        if matrix is None:
            raise InputError(
                f"the design matrix is rank deficient: '{':'.join(effect.columns)}' is confounded "
                f"with {quote_names(covariate_columns or interacting_columns)}"
            )
        if matrix.shape[1] >= len(matrix):
            raise InputError(
                f"the design has {matrix.shape[1]} coefficients for {len(matrix)} samples, which "
                "leaves no replicates"
            )
        name, description = _describe_effect(effect, levels, variables[covariate_columns])
        first, second = groups[-2:]
        designs.append(
            Design(
                matrix,
                first,
                second,
                groups=(labels[first].iloc[0], labels[second].iloc[0]),
                description=description,
                name=name,
                smallest_group=int(
                    min(group_sizes[group_sizes > 1], default=max(len(labels) // 2, 2))
                ),
                kind=effect.kind,
                labels=tuple(labels),
            )
        )
    if not designs:
        raise InputError(
            f"the design matrix is rank deficient: '{effect.columns[0]}' is confounded with "
            f"{quote_names(interacting_columns)}"
        )
    _check_covariates([name for name in covariate_columns if (name,) in terms], variables)
    return designs


def _iterate_strata(columns: pd.DataFrame) -> Iterator[tuple[dict[str, str], Mask]]:
    """Yield each cell's levels and sample mask, in the order of the sample table."""
    cells = label_cells(columns)
    for cell in pd.unique(cells):
        yield columns[cells == cell].iloc[0].to_dict(), cells == cell


def _select_compared_groups(effect: _Effect, variables: pd.DataFrame, members: Mask) -> list[Mask]:
    """Return the masks of the compared groups among `members`.

    These are A and B for a contrast; A and B in C, then in D, for an interaction; and the lowest
    and highest value for a trend.
    """
    if effect.kind == "trend":
        values = variables[effect.columns[0]].to_numpy()
        low, high = values[members].min(), values[members].max()
        return [members & (values == low), members & (values == high) & (high > low)]
    groups = [members]
    for column, levels in zip(effect.columns, effect.levels, strict=True):
        cells = variables[column].to_numpy()
        groups = [group & (cells == level) for level in levels for group in groups]
    return groups


def _compute_contrast_weights(
    effect: _Effect, effect_columns: Floats, groups: list[Mask], variables: pd.DataFrame
) -> Floats:
    """Return the effect as a linear combination of the coefficients of `effect_columns`."""
    rows = [group.argmax() for group in groups]
    if effect.kind == "trend":
        low, high = variables[effect.columns[0]].iloc[rows]
        return (effect_columns[rows[1]] - effect_columns[rows[0]]) / (high - low)
    return np.array([-1, 1] if effect.kind == "groups" else [1, -1, -1, 1]) @ effect_columns[rows]


def _check_groups(effect: _Effect, groups: list[Mask]) -> None:
    """Raise `InputError` if one of the sample masks in `groups` is empty."""
    for index, group in enumerate(groups):
        if effect.kind == "trend" and not group.any():
            raise InputError(f"column '{effect.columns[0]}' has the same number for all samples")
        if not group.any():
            level = effect.levels[0][index % 2]
            other_level = effect.levels[1][index // 2]
            raise InputError(
                f"the interaction needs samples that are both '{level}' and '{other_level}'"
            )


def _check_replicates(groups: list[Mask], labels: pd.Series) -> None:
    """Raise `InputError` if one of the sample masks in `groups` has fewer than two samples."""
    for group in groups:
        if group.sum() < 2:
            raise InputError(
                f"group '{labels[group].iloc[0]}' has no replicates: only "
                f"{quote_names(labels.index[group])}"
            )


def _check_covariates(names: list[str], variables: pd.DataFrame) -> None:
    """Reject a covariate that is collinear with the intercept and the preceding covariates."""
    blocks = [build_term_columns(variables, term) for term in [(), *((name,) for name in names)]]
    block_indices = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    if len(set(block_indices[find_independent_columns(np.column_stack(blocks))])) < len(blocks):
        raise InputError(f"the covariates {quote_names(names)} are constant or confounded")


def _join_labels(columns: pd.DataFrame) -> pd.Series:
    """Return each sample's values in `columns`, joined by spaces."""
    texts = columns.map(lambda value: value if isinstance(value, str) else f"{value:.12g}")
    return pd.Series([" ".join(row) for row in texts.to_numpy()], columns.index)


def _describe_effect(
    effect: _Effect, stratum: dict[str, str], covariate_columns: pd.DataFrame
) -> tuple[str, str]:
    """Return a design's name and description."""
    column = effect.columns[0]
    name = "_in_".join(f"{second}_vs_{first}" for first, second in effect.levels)
    ratios = [f"{second} over {first}" for first, second in effect.levels]
    if effect.kind == "trend":
        name, description = f"{column}_trend", f"{column}: the change for each unit"
    else:
        description = f"{column}: {ratios[0]}"
    if effect.kind == "interaction":
        first, second = effect.levels[1]
        description += f" in {effect.columns[1]} {second}, over the same in {first}"
    if stratum:
        name += "_in_" + "_".join(stratum.values())
        description += " in " + " and ".join(f"{key} {level}" for key, level in stratum.items())
    if not covariate_columns.columns.empty:
        description += ", adjusted for " + ", ".join(
            f"{key} ({'a number' if values.dtype == float else 'categories'})"
            for key, values in covariate_columns.items()
        )
    return name, description


def _combine_designs(designs: list[tuple[_Effect, Design]]) -> list[Design]:
    """Give the designs unique names and a common `smallest_group`, so that one filter applies."""
    name_counts = Counter(design.name for _, design in designs)
    smallest_group = min(design.smallest_group for _, design in designs)
    renamed = [
        replace(
            design,
            name="_".join([*effect.columns * (name_counts[design.name] > 1), design.name]),
            smallest_group=smallest_group,
        )
        for effect, design in designs
    ]
    if len({design.name for design in renamed}) < len(renamed):
        raise InputError(
            f"two comparisons would have the name '{name_counts.most_common(1)[0][0]}'"
        )
    return renamed
