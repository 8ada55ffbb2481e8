"""What chance alone would give each term's score, for the test of significance."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from minigate.autograd import Array
from minigate.encoding import components
from minigate.nn.tasks import TWO_CLASSES
from minigate.stats.structure import sums_by

from .model import Model, Regression
from .problem import Problem
from .settings import Settings
from .terms import Term


class Noise(NamedTuple):
    errors: Array  # Their sums of products, for responses of length 1.
    inflation: Array  # Each term's robust variance over its plain one.
    jumps: Array  # How far each term's score is from normal.
    # For several targets, those two have a column for each response.


def independent_noise(regression: Regression, model: Model, settings: Settings) -> Noise:
    problem, variances, floor = regression.design.problem, model.variances, 0.0
    if variances is not None:
        errors = np.array([[problem.rows - len(regression.inverse)]]) / regression.lengths[-1] ** 2
    else:
        floor = _floor(problem, settings)
        errors = regression.errors + floor * np.eye(len(model.responses))
        if problem.task == TWO_CLASSES:  # A rare class's errors are no sign of noisy rows.
            variances = model.weights
    # The floor is not to weaken a test while little is explained.
    inflation = _inflation(regression, model, variances, settings.noise_floor) / (1 + floor)
    blocks = (values for _, values in regression.scaled())
    jumps_of = _each_jumps if problem.several else _jumps
    return Noise(errors, inflation, jumps_of(blocks, model.errors, regression.coefficients))


def dependent_noise(regression: Regression, model: Model, settings: Settings) -> Noise:
    """The whitened errors of `model` set the noise, so nominees get score tests.

    Whitening may be wrong in many ways, so a jackknife checks it over each kind of unit.
    """
    assert model.covariance
    cosines, errors, count = model.covariance.cosines, model.whitened, len(regression.inverse)
    structure, rows = cosines.structure, errors.shape[1]
    products = errors @ errors.T / rows
    # A target that is fixed within groups leaves most coefficients at 0, and the others no quieter.
    products += max(1 - products.diagonal().mean(), 1e-6) * np.eye(len(errors))
    root = np.sqrt(model.weights, dtype=np.float32)
    terms = model.covariance.whitened(next(regression.scaled())[1] * root / rows**0.5)
    is_several = regression.design.problem.several is not None
    some = (errors / np.sqrt(products.diagonal())[:, None])[: None if is_several else 3]
    by_row = cosines.undo(terms)
    errors_by_row = cosines.undo(some)

    views: list[tuple[Array, Array, Array | None]] = [
        (by_row, errors_by_row, None),
        (terms, some, None),
    ]
    if structure.groups is not None and structure.groups.max() + 1 < rows:
        views.append((by_row, errors_by_row, structure.groups))

    def jackknife(terms: Array, errors: Array, units: Array | None) -> Array:
        found = _jackknife(terms, errors, units)
        return found if is_several else np.asarray(np.maximum(found[0], found.mean(axis=0)))

    inflation = np.max([jackknife(*view) for view in views], axis=0, initial=1)
    if structure.times is not None and structure.times.max() + 1 < rows:
        # What the rows of one time share is noise for every column but the time itself.
        positions = regression.design.problem.positions
        at = [
            (positions[[*term.columns]] != structure.clock).any()
            for term in regression.design.terms
        ]
        by_time = jackknife(by_row, errors_by_row, structure.times)
        inflation = np.maximum(inflation, by_time * at)
    if structure.groups is None and structure.units is not None:
        inflation /= _beside_drift(regression.design.terms, by_row, structure.units)

    signs, jumps_of = regression.coefficients, _each_jumps if is_several else _jumps
    jumps = jumps_of([by_row], errors_by_row, signs)
    if structure.groups is not None:  # A rare flag may meet a rare class in whole groups.
        means = terms[:, cosines.means]
        by_group = jumps_of([means], some[:, cosines.means], signs).T * np.vecdot(means, means)
        jumps = np.maximum(jumps, by_group.T)
    lengths = regression.lengths[count:]
    return Noise(products * rows / np.outer(lengths, lengths), inflation.T, jumps)


def _beside_drift(terms: list[Term], values: Array, periods: Array) -> Array:
    """The share of each product that is left if its factors' effects may differ by period.

    An effect may wax and wane, and any drifting column then seems to be its partner.
    """
    shares, sets = np.ones(len(terms)), [set(term.columns) for term in terms]
    for at in np.flatnonzero([len(each) > 1 for each in sets]).tolist():
        factors = values[[each < sets[at] for each in sets]]
        if len(factors):
            sizes = sums_by(periods, np.square(factors)) + 1e-12
            explained = (sums_by(periods, factors * values[at]) ** 2 / sizes).sum(axis=1).max()
            shares[at] = max(1 - explained / (values[at] @ values[at] + 1e-12), 1e-3)
    return shares


def _jackknife(terms: Array, errors: Array, units: Array | None) -> Array:
    """The variance of the scores of terms of length 1, from leaving out each unit in turn."""

    def by_unit(values: Array) -> Array:
        return values if units is None else sums_by(units, values)

    leverage, found = by_unit(np.square(terms)), []
    for each in errors:
        scores = by_unit(terms * each)
        scores -= scores.sum(axis=1, keepdims=True) * leverage
        scores /= np.maximum(1 - leverage, 0.05)
        found.append(np.vecdot(scores, scores))
    return np.array(found)


def _floor(problem: Problem, settings: Settings) -> float:
    """What is added to a linear model's noise.

    Among many columns, a few flags can fit classes exactly by luck. So the evidence for an exact
    fit is held near twice the classes' entropy.
    """
    if problem.task.name != "classification" or problem.tested < problem.rows:
        return settings.noise_floor
    shares = problem.target.mean(axis=0, dtype=float)
    entropy = entr(np.append(shares, max(1 - shares.sum(), 0))).sum()
    return max(1 / math.expm1(4 * entropy + 1 / problem.rows), settings.noise_floor)


def _inflation(
    regression: Regression, model: Model, variances: Array | None, floor: float
) -> Array:
    """Each term's sandwich variance over its plain one.

    Less than the average would more often be luck than true, so that is the least.
    """
    weights, rows = model.weights, len(model.weights)
    if variances is not None:
        spread = (weights * variances).astype(np.float32) / rows
        found = sum(np.square(values) @ spread[block] for block, values in regression.scaled())
        return np.asarray(np.maximum(found, np.average(variances, weights=weights)))
    errors, slopes = model.responses - regression.fitted(), regression.coefficients
    squares, twice = np.square(errors) + floor, np.square(weights) / rows
    fitted, change = np.zeros((2, *slopes.shape))
    for block, values in regression.scaled():
        leverage = np.square(values) * twice[block]
        fitted += leverage @ squares[:, block].T
        leverage *= values
        change += 2 * slopes * (leverage @ errors[:, block].T)
        change += slopes**2 * np.vecdot(leverage, values)[:, None]
    # With no effect, the errors with and without the term agree. With one, either can mislead:
    # those without it hold the effect, and those with it hold its misfit in the tails.
    plain = squares @ weights / rows
    both = fitted / plain, (fitted + change) / (plain + slopes**2)
    if regression.design.problem.several:
        return np.asarray(np.maximum(np.minimum(*both), squares @ twice / plain))
    return np.asarray(
        np.maximum(np.mean(both, axis=2).min(axis=0), np.mean(squares @ twice / plain))
    )


def _jumps(blocks: Iterable[Array], residuals: Array, signs: Array) -> Array:
    """The size of the jumps of a Poisson sum with each score's skewness or kurtosis."""
    if len(residuals) == 1:
        return _each_jumps(blocks, residuals, signs)[:, 0]
    (skewness, kurtosis), errors = _shape(blocks), components(residuals.T)
    squares, (responses, rows) = np.square(errors), errors.shape
    skewness = skewness**2 * np.square(np.vecdot(squares, errors) / rows).sum()
    kurtosis *= max(np.mean(squares.sum(axis=0) ** 2) - responses * (responses + 2), 0)
    return np.asarray(np.sqrt(np.maximum(skewness, kurtosis) / rows) + 1e-4)


def _each_jumps(blocks: Iterable[Array], residuals: Array, signs: Array) -> Array:
    """The same for each response by itself. Skewness then lengthens one tail only."""
    centred = residuals - residuals.mean(axis=1, keepdims=True)
    skewness, kurtosis = map(np.outer, _shape(blocks), _shape([centred]), strict=True)
    skewness = skewness**2 * (skewness * signs > 0)
    return np.asarray(np.sqrt(np.maximum(skewness, kurtosis) / residuals.shape[1]) + 1e-4)


def _shape(blocks: Iterable[Array]) -> tuple[Array, Array]:
    """The skewness of each row, and any excess of kurtosis."""
    sums, rows = np.zeros(()), 0
    for values in blocks:
        squares, rows = np.square(values), rows + values.shape[1]
        sums = np.add(
            sums, [squares.sum(axis=1), *(np.vecdot(squares, x) for x in (values, squares))]
        )
    second, third, fourth = sums / rows + [[1e-20], [0], [0]]
    return third / second**1.5, np.maximum(fourth / second**2 - 3, 0)
