"""Compiled negative binomial fits for DESeq2 and edgeR, one feature at a time.

Counts and means have shape (feature_count, sample_count). The optimizers use the steps and stopping
rules of the R packages, because those determine the estimate where the likelihood is flat. Each
kernel writes its results into its last arguments. Without allocation numba needs no reference
counting, which would cost more than the arithmetic of these short loops. Offsets and library sizes
have one row for each feature, or a single row for all.
"""

import math
from typing import NamedTuple

import numpy as np

from spikebench.core.arrays import Floats, Integers, Mask
from spikebench.runtime.kernels import define_kernel
from spikebench.stats.sparse_design import SparseDesign, Workspace

MAX_ITERATIONS, MAX_DAMPED_ITERATIONS = 100, 250
CURVATURE_STEP_MIN_SAMPLES = 100
MAX_COEFFICIENT = 30.0
RIDGE = 1e-6 / math.log(2) ** 2
HALF_LOG_TAU = 0.5 * math.log(math.tau)

compile_kernel = define_kernel(_nrt=False, fastmath={"contract"})
compile_inline = define_kernel(_nrt=False, fastmath={"contract"}, forceinline=True)


class OptimizerOptions(NamedTuple):
    """Options of `fit_levenberg`. The defaults are edgeR's (McCarthy et al. 2012)."""

    newton: bool = False
    """Use Newton's method, which reaches the optimum sooner than Fisher scoring.

    Without a ridge it is not used for a feature with zeros, whose optimum may be at infinity.
    """
    ridge: float = 0.0
    tolerance: float = 1e-6


@compile_kernel
def maximize_dispersion_posteriors(
    counts: Floats,
    means: Floats,
    design: SparseDesign,
    prior_means: Floats,
    prior_precision: float,
    min_log_dispersion: float,
    workspace: Workspace,
    log_dispersions: Floats,
    iteration_counts: Integers,
    has_improved: Mask,
) -> None:
    """Maximize each feature's Cox-Reid posterior by DESeq2's backtracking gradient ascent.

    `log_dispersions` holds the initial values and receives the estimates. `has_improved` is set
    where the posterior increased by more than one part in a million. With many samples the
    posterior is sharply peaked and every path reaches the same mode, so the curvature sets the step
    size.
    """
    uses_curvature = counts.shape[1] >= CURVATURE_STEP_MIN_SAMPLES
    for row in range(len(counts)):
        arguments = counts[row], means[row], design, prior_means[row], prior_precision
        log_posterior, gradient = _compute_log_posterior(
            log_dispersions[row], *arguments, workspace
        )
        initial_log_posterior = log_posterior
        step_size = 1 / max(abs(gradient), 1) if uses_curvature else 1.0
        accepted_count = 0
        while iteration_counts[row] < MAX_ITERATIONS:
            iteration_counts[row] += 1
            proposal = min(max(log_dispersions[row] + step_size * gradient, -30.0), 10.0)
            if proposal != log_dispersions[row] + step_size * gradient:
                step_size = (proposal - log_dispersions[row]) / gradient
            proposed_log_posterior, proposed_gradient = _compute_log_posterior(
                proposal, *arguments, workspace
            )
            gain = proposed_log_posterior - log_posterior
            curvature = (gradient - proposed_gradient) / (proposal - log_dispersions[row])
            # As in R, the required gain may be lost to rounding in this sum.
            if not proposed_log_posterior >= log_posterior + 1e-4 * step_size * gradient**2:
                step_size = (
                    min(step_size / 2, 1 / curvature)
                    if uses_curvature and curvature > 1
                    else step_size / 2
                )
                continue
            log_dispersions[row] = proposal
            log_posterior = proposed_log_posterior
            gradient = proposed_gradient
            accepted_count += 1
            if gain < 1e-6 or proposal < min_log_dispersion:
                break
            step_size = min(1.1 * step_size, 1.0) / (2 if accepted_count % 5 == 0 else 1)
            if uses_curvature and curvature > 1:
                step_size = 1 / curvature
        has_improved[row] = (
            log_posterior >= initial_log_posterior + abs(initial_log_posterior) / 1e6
        )


@compile_kernel
def evaluate_posterior_grid(
    counts: Floats,
    means: Floats,
    design: SparseDesign,
    grids: Floats,
    prior_means: Floats,
    prior_precision: float,
    workspace: Workspace,
    posteriors: Floats,
) -> None:
    """Write the log posterior at each log dispersion in `grids` to `posteriors`.

    Both have shape (feature_count, point_count).
    """
    for row in range(len(counts)):
        arguments = counts[row], means[row], design, prior_means[row], prior_precision
        for point in range(grids.shape[1]):
            posteriors[row, point] = _compute_log_posterior(
                grids[row, point], *arguments, workspace
            )[0]


@compile_kernel
def fit_irls(
    counts: Floats,
    log_factors: Floats,
    design: SparseDesign,
    dispersions: Floats,
    min_mean: float,
    tolerance: float,
    workspace: Workspace,
    estimates: Floats,
    converged: Mask,
) -> None:
    """Fit coefficients by DESeq2's iteratively reweighted least squares.

    `estimates`, shape (feature_count, coefficient_count), holds the initial values and receives the
    coefficients, in natural logarithms.
    """
    sample_count, min_log_mean = counts.shape[1], math.log(min_mean)
    for row in range(len(counts)):
        shape, coefficients = 1 / dispersions[row], estimates[row]
        offsets = log_factors[min(row, len(log_factors) - 1)]
        constant = _sum_log_gammas(counts[row], shape) - _sum_log_gammas(counts[row], 1.0)
        constant -= sample_count * _compute_log_gamma(shape, shape)[0]
        previous_deviance = np.inf
        for iteration in range(MAX_ITERATIONS):
            likelihood = constant
            workspace.score[:] = 0
            for sample in range(sample_count):
                count = counts[row, sample]
                log_mean = max(
                    offsets[sample] + _multiply_row(design, sample, coefficients), min_log_mean
                )
                mean = math.exp(log_mean)
                if iteration:
                    likelihood += count * log_mean - (count + shape) * math.log(mean + shape)
                workspace.weights[sample] = weight = mean * shape / (mean + shape)
                response = log_mean - offsets[sample] + (count - mean) / mean
                _add_row(design, sample, weight * response, workspace.score)
            deviance = -2 * likelihood
            if iteration > 1 and abs(deviance - previous_deviance) < tolerance * (
                abs(deviance) + 0.1
            ):
                converged[row] = True
                break
            previous_deviance = deviance
            _factorize_information(design, RIDGE, workspace)
            _solve_information(workspace, coefficients)
            diverged = False
            for value in coefficients:
                diverged |= not abs(value) <= MAX_COEFFICIENT
            if diverged:
                break


@compile_kernel
def compute_leverages_and_variances(
    weights: Floats,
    design: SparseDesign,
    ridge: float,
    workspace: Workspace,
    leverages: Floats,
    variances: Floats,
) -> None:
    """Write the hat matrix's diagonal and the last coefficient's sandwich variance.

    `weights` and `leverages` have shape (feature_count, sample_count).
    """
    for column in range(len(workspace.score)):
        workspace.score[column] = design.columns[column] == len(workspace.score) - 1
    for row in range(len(weights)):
        _copy_vector(weights[row], workspace.weights)
        _factorize_information(design, ridge, workspace)
        _solve_information(workspace, workspace.step)
        variances[row] = 0
        for sample, weight in enumerate(workspace.weights):
            leverages[row, sample] = weight * _compute_quadratic_form(design, sample, workspace)
            variances[row] += weight * _multiply_row(design, sample, workspace.step) ** 2


@compile_kernel
def fit_levenberg(
    counts: Floats,
    offsets: Floats,
    design: SparseDesign,
    dispersions: Floats,
    options: OptimizerOptions,
    workspace: Workspace,
    coefficients: Floats,
    likelihoods: Floats,
) -> None:
    """Fit maximum likelihood coefficients by Levenberg's method.

    `coefficients` holds the initial values and receives the estimates. `likelihoods`, unless it is
    empty, receives each fit's Cox-Reid adjusted profile log likelihood.
    """
    for row in range(len(counts)):
        shape = 1 / dispersions[row]
        log_likelihood = _fit_feature_levenberg(
            counts[row],
            offsets[min(row, len(offsets) - 1)],
            design,
            shape,
            options,
            workspace,
            coefficients[row],
        )
        if len(likelihoods):
            log_likelihood += _sum_log_gammas(counts[row], shape, shape)
            log_likelihood -= counts.shape[1] * _compute_log_gamma(shape, shape)[0]
            likelihoods[row] = log_likelihood - 0.5 * _factorize_information(design, 0.0, workspace)


@compile_kernel
def fit_group_rates(
    counts: Floats, library_sizes: Floats, dispersions: Floats, rates: Floats
) -> None:
    """Write to `rates` each feature's maximum likelihood mean per unit of library size.

    The samples in `counts` form one group.
    """
    for row in range(len(counts)):
        rates[row] = _fit_group_rate(
            counts[row], library_sizes[min(row, len(library_sizes) - 1)], 1 / dispersions[row]
        )


@compile_kernel
def add_group_likelihoods(
    counts: Floats, library_sizes: Floats, dispersions: Floats, likelihoods: Floats
) -> None:
    """Add one group's adjusted profile log likelihood to `likelihoods`.

    Terms that depend only on the counts are omitted.
    """
    shape = log_gamma_shape = np.nan
    for row in range(len(counts)):
        if shape != 1 / dispersions[row]:
            shape = 1 / dispersions[row]
            log_gamma_shape = _compute_log_gamma(shape, shape)[0]
        sizes = library_sizes[min(row, len(library_sizes) - 1)]
        rate = _fit_group_rate(counts[row], sizes, shape)
        if rate == 0:
            continue
        log_likelihood, information, total, factors = 0.0, 0.0, 0.0, (0.0, 1.0)
        for sample, count in enumerate(counts[row]):
            mean = rate * sizes[sample]
            value, _, factor = _compute_gamma_terms(count + shape, mean + shape)
            log_likelihood = log_likelihood + value - log_gamma_shape
            total = total + count
            factors = _multiply_product(factors, factor)
            information += mean * shape / (mean + shape)
        log_likelihood += total * math.log(rate) + 0.5 * _compute_product_log(
            _multiply_product(factors, 1 / information)
        )
        likelihoods[row] += log_likelihood


@compile_inline
def _fit_group_rate(counts: Floats, library_sizes: Floats, shape: float) -> float:
    """Estimate one feature's rate by Newton's method, with an error near the last step squared."""
    rate = 0.0
    for sample in range(len(counts)):
        rate += counts[sample] / library_sizes[sample]
    rate /= len(counts)
    for _ in range(MAX_ITERATIONS if rate else 0):
        score = curvature = 0.0
        for sample in range(len(counts)):
            weight = 1 / (rate * library_sizes[sample] + shape)
            score += (counts[sample] - rate * library_sizes[sample]) * weight
            curvature += (counts[sample] + shape) * library_sizes[sample] * weight * weight
        step = max(score / curvature, -0.5 * rate)
        rate += step
        if abs(step) < 1e-5 * rate:
            break
    return rate


@compile_inline
def _fit_feature_levenberg(
    counts: Floats,
    offsets: Floats,
    design: SparseDesign,
    shape: float,
    options: OptimizerOptions,
    workspace: Workspace,
    coefficients: Floats,
) -> float:
    """Update `coefficients` to the fit of one feature and return its log likelihood.

    The fit's weights remain in `workspace`.
    """
    arguments, newton = (counts, offsets, design, shape, options.ridge), options.newton
    for count in counts:
        newton &= count > 0 or options.ridge > 0
    log_likelihood = _compute_log_likelihood(*arguments, coefficients, workspace)
    information = _compute_max_information(design, workspace)
    damping, damping_divisor, iteration_count = max(1e-6 * information, 1e-13), 10, 0
    while iteration_count < MAX_DAMPED_ITERATIONS:
        for column in range(len(coefficients)):
            workspace.score[column] = -options.ridge * coefficients[column]
        for sample, mean in enumerate(workspace.means):
            reciprocal = 1 / (mean + shape)
            _add_row(design, sample, (counts[sample] - mean) * shape * reciprocal, workspace.score)
            if newton:
                workspace.weights[sample] *= (counts[sample] + shape) * reciprocal
        _factorize_information(design, damping + options.ridge, workspace)
        _solve_information(workspace, workspace.step)
        gain = 0.0
        for column in range(len(coefficients)):
            workspace.proposal[column] = coefficients[column] + workspace.step[column]
            gain += workspace.score[column] * workspace.step[column]
        proposed_log_likelihood = _compute_log_likelihood(*arguments, workspace.proposal, workspace)
        has_converged = 0 <= gain < options.tolerance  # Rounding can hide such a gain.
        if has_converged or proposed_log_likelihood >= log_likelihood:
            _copy_vector(workspace.proposal, coefficients)
            log_likelihood = proposed_log_likelihood
            damping = max(damping / damping_divisor, 1e-100)
            damping_divisor = 10
            iteration_count = iteration_count + 1
        else:
            _compute_log_likelihood(*arguments, coefficients, workspace)
            damping, damping_divisor = 2 * damping, 1
        if has_converged or not damping <= 1e13 * max(information, 1):
            break
    return log_likelihood


@compile_inline
def _compute_log_likelihood(
    counts: Floats,
    offsets: Floats,
    design: SparseDesign,
    shape: float,
    ridge: float,
    coefficients: Floats,
    workspace: Workspace,
) -> float:
    """Return the log likelihood's terms in the means; store means and weights in `workspace`."""
    log_likelihood, dispersion = 0.0, 1 / shape
    for coefficient in coefficients:
        log_likelihood -= 0.5 * ridge * coefficient**2
    for sample, count in enumerate(counts):
        log_mean = offsets[sample] + _multiply_row(design, sample, coefficients)
        workspace.means[sample] = math.exp(log_mean)
        log_likelihood += count * log_mean
    for sample, count in enumerate(counts):
        inflation = 1 + workspace.means[sample] * dispersion
        workspace.weights[sample] = workspace.means[sample] / inflation
        log_likelihood -= (count + shape) * math.log(inflation)
    return log_likelihood


@compile_inline
def _compute_log_posterior(
    log_dispersion: float,
    counts: Floats,
    means: Floats,
    design: SparseDesign,
    prior_mean: float,
    prior_precision: float,
    workspace: Workspace,
) -> tuple[float, float]:
    """Return the log posterior, up to DESeq2's constant, and its gradient in `log_dispersion`."""
    shape = math.exp(-log_dispersion)
    log_gamma_shape, digamma_shape = _compute_log_gamma(shape, shape)
    log_posterior = -0.5 * prior_precision * (log_dispersion - prior_mean) ** 2
    gradient = -prior_precision * (log_dispersion - prior_mean)
    factors = 0.0, 1.0
    for sample in range(len(counts)):
        count, mean = counts[sample], means[sample]
        log_gamma, digamma, factor = _compute_gamma_terms(count + shape, mean + shape)
        reciprocal, factors = 1 / (mean + shape), _multiply_product(factors, factor)
        log_posterior += log_gamma - log_gamma_shape
        gradient += shape * (digamma_shape - digamma + (count - mean) * reciprocal)
        workspace.weights[sample] = mean * shape * reciprocal
    log_posterior += 0.5 * (
        _compute_product_log(factors) - _factorize_information(design, 0.0, workspace)
    )
    trace = 0.0
    for sample, weight in enumerate(workspace.weights):
        trace += weight * weight * _compute_quadratic_form(design, sample, workspace)
    return log_posterior, gradient + 0.5 * trace / shape


@compile_inline
def _factorize_information(design: SparseDesign, ridge: float, workspace: Workspace) -> float:
    """Factorize X'WX + `ridge` into `workspace` by eliminating the block columns.

    Return the log determinant if `ridge` is 0, and NaN otherwise.
    """
    dense, blocks, values = design.dense, design.blocks, design.values
    weights = workspace.weights
    reciprocals = workspace.reciprocals
    centres = workspace.centers
    centred = workspace.centered
    reciprocals[:] = ridge
    for sample, weight in enumerate(weights):
        reciprocals[blocks[sample]] += weight * values[sample] ** 2
    determinant = 0.0, 1.0
    for block, total in enumerate(reciprocals):
        reciprocals[block] = 1 / total
        determinant = _multiply_product(determinant, total)
    for row in range(len(dense)):
        for block in range(len(reciprocals)):
            centres[row, block] = 0
        for sample, weight in enumerate(weights):
            centres[row, blocks[sample]] += weight * values[sample] * dense[row, sample]
        for block in range(len(reciprocals)):
            centres[row, block] *= reciprocals[block]
        for sample in range(len(weights)):
            centred[row, sample] = (
                dense[row, sample] - values[sample] * centres[row, blocks[sample]]
            )
        for column in range(row + 1):
            total = ridge if row == column else 0.0
            for block in range(len(reciprocals)):
                total += ridge * centres[row, block] * centres[column, block]
            for sample, weight in enumerate(weights):
                total += weight * centred[row, sample] * centred[column, sample]
            workspace.inverse[row, column] = workspace.inverse[column, row] = total
    for pivot in range(len(dense)):
        determinant = _multiply_product(determinant, _eliminate_pivot(workspace.inverse, pivot))
    return np.nan if ridge else _compute_product_log(determinant)


@compile_inline
def _eliminate_pivot(matrix: Floats, pivot: int) -> float:
    """Perform one step of Gauss-Jordan inversion in place, and return the pivot's value."""
    value, matrix[pivot, pivot] = matrix[pivot, pivot], 1.0
    for column in range(len(matrix)):
        matrix[pivot, column] *= 1 / value
    for row in range(len(matrix)):
        if row != pivot:
            factor, matrix[row, pivot] = matrix[row, pivot], 0.0
            for column in range(len(matrix)):
                matrix[row, column] -= factor * matrix[pivot, column]
    return value


@compile_inline
def _solve_information(workspace: Workspace, solution: Floats) -> None:
    """Write the factorized matrix's inverse times `workspace.score` to `solution`."""
    dense, blocks = workspace.centers.shape
    for row in range(dense):
        solution[row] = 0
    for column in range(dense):
        remainder = workspace.score[column]
        for block in range(blocks):
            remainder -= workspace.centers[column, block] * workspace.score[dense + block]
        for row in range(dense):
            solution[row] += workspace.inverse[row, column] * remainder
    for block in range(blocks):
        total = workspace.score[dense + block] * workspace.reciprocals[block]
        for column in range(dense):
            total -= workspace.centers[column, block] * solution[column]
        solution[dense + block] = total


@compile_inline
def _compute_quadratic_form(design: SparseDesign, sample: int, workspace: Workspace) -> float:
    """Return x' (X'WX)^-1 x for the design row x of `sample`."""
    total = design.values[sample] ** 2 * workspace.reciprocals[design.blocks[sample]]
    for row in range(len(workspace.inverse)):
        for column in range(len(workspace.inverse)):
            total += (
                workspace.centered[row, sample]
                * workspace.inverse[row, column]
                * workspace.centered[column, sample]
            )
    return total


@compile_inline
def _compute_max_information(design: SparseDesign, workspace: Workspace) -> float:
    """Return the maximum of the diagonal of X'WX."""
    largest = 0.0
    workspace.reciprocals[:] = 0
    for sample, weight in enumerate(workspace.weights):
        workspace.reciprocals[design.blocks[sample]] += weight * design.values[sample] ** 2
        largest = max(largest, workspace.reciprocals[design.blocks[sample]])
    for column in range(len(design.dense)):
        total = 0.0
        for sample, weight in enumerate(workspace.weights):
            total += weight * design.dense[column, sample] ** 2
        largest = max(largest, total)
    return largest


@compile_inline
def _multiply_row(design: SparseDesign, sample: int, coefficients: Floats) -> float:
    """Return the dot product of the design row of `sample` and `coefficients`."""
    dense = len(design.dense)
    total = design.values[sample] * coefficients[np.uint64(dense) + design.blocks[sample]]
    for column in range(dense):
        total += design.dense[column, sample] * coefficients[column]
    return total


@compile_inline
def _add_row(design: SparseDesign, sample: int, multiple: float, totals: Floats) -> None:
    """Add `multiple` times the design row of `sample` to `totals`."""
    dense = len(design.dense)
    totals[np.uint64(dense) + design.blocks[sample]] += multiple * design.values[sample]
    for column in range(dense):
        totals[column] += multiple * design.dense[column, sample]


@compile_inline
def _copy_vector(source: Floats, target: Floats) -> None:
    for index, value in enumerate(source):
        target[index] = value


@compile_inline
def _compute_gamma_terms(x: float, base: float = 1.0) -> tuple[float, float, float]:
    """Evaluate log(Gamma(x) / base^x) by Stirling's series, with a single logarithm.

    Return (value, derivative in x, factor), where the full result is value + log(factor) / 2. A
    caller can multiply many factors and take one logarithm of their product.
    """
    shifted_x, product, derivative, shift_count = x, 1.0, 0.0, 0
    while shifted_x < 8:
        product, derivative = product * shifted_x, derivative * shifted_x + product
        shifted_x, shift_count = shifted_x + 1, shift_count + 1
    factor = inverse = 1 / shifted_x
    log_ratio, square = math.log(shifted_x / base), inverse * inverse
    series = 1 / 12 - square * (
        1 / 360 - square * (1 / 1260 - square * (1 / 1680 - square * (1 / 1188)))
    )
    value = x * log_ratio - shifted_x + HALF_LOG_TAU + inverse * series
    series = 1 / 12 - square * (
        1 / 120 - square * (1 / 252 - square * (1 / 240 - square * (1 / 132)))
    )
    digamma = log_ratio - 0.5 * inverse - square * series
    if shift_count:
        factor = factor * (shifted_x**shift_count / product) ** 2
        digamma = digamma - derivative / product
    return value, digamma, factor


@compile_inline
def _compute_log_gamma(x: float, base: float = 1.0) -> tuple[float, float]:
    """Return log(Gamma(x) / base^x) and its derivative in x."""
    value, digamma, factor = _compute_gamma_terms(x, base)
    return value + 0.5 * math.log(factor), digamma


@compile_inline
def _sum_log_gammas(counts: Floats, shift: float, base: float = 1.0) -> float:
    """Return the sum of log(Gamma(x) / base^x) over x = `counts` + `shift`."""
    total, factors = 0.0, (0.0, 1.0)
    for count in counts:
        value, _, factor = _compute_gamma_terms(count + shift, base)
        total, factors = total + value, _multiply_product(factors, factor)
    return total + 0.5 * _compute_product_log(factors)


@compile_inline
def _multiply_product(product: tuple[float, float], factor: float) -> tuple[float, float]:
    """Multiply a running product, stored as (logarithm, pending factor) to avoid overflow."""
    logarithm, pending_factor = product[0], product[1] * factor
    return (
        (logarithm, pending_factor)
        if 1e-100 < pending_factor < 1e100
        else (logarithm + math.log(pending_factor), 1.0)
    )


@compile_inline
def _compute_product_log(product: tuple[float, float]) -> float:
    """Return the logarithm of a product built by `_multiply_product`."""
    return product[0] + math.log(product[1])
