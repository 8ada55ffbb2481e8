"""Screens for the effect of one column: its slope, its curves, or a finer shape."""

import math
from functools import cache

import numpy as np

from minigate.autograd import Array
from minigate.selection.joint import combined
from minigate.selection.model import RIDGE, Model, Regression
from minigate.selection.problem import BINS, RANKS, Problem, bin_sums
from minigate.selection.settings import Settings
from minigate.selection.significance import log_p
from minigate.selection.terms import Term, bases
from minigate.stats.ranks import slices


def novelty(problem: Problem, model: Model) -> Array:
    """For each column, the share of its variance that the model's terms leave."""
    regression, weights, count = model.regression, model.weights, len(model.terms)
    sums, squares = np.zeros((problem.columns, count + 1)), np.zeros(problem.columns)
    for rows, design in regression.design:
        known = np.vstack([design * weights[rows], weights[rows]]).T
        for block in slices(problem.columns, len(known) // 8 + 1):
            sums[block] += problem.values[block, rows] @ known
            squares[block] += np.square(problem.values[block, rows]) @ weights[rows]
    shared = (sums[:, :-1] - sums[:, -1:] * regression.means[:count]) / regression.lengths[:count]
    left = (
        squares - sums[:, -1] ** 2 / weights.sum() - np.vecdot(shared @ regression.inverse, shared)
    )
    return np.asarray(np.maximum(left / weights.sum(), 5 * RIDGE))


def slopes(problem: Problem, model: Model) -> Array:
    """For each column, −ln p of the straight-line effect of what it adds to the model."""
    if problem.several:
        scores = np.hstack(
            [*map(_slope_scores, problem.parts, model.parts or [model], strict=True)]
        )
        if not problem.is_reconstruction:
            return combined(scores, 1, model)
        left = problem.shares * model.regression.errors.diagonal()
        return log_p(scores @ left / (left.mean() + 1e-20), len(left))
    scores = _slope_scores(problem, model)
    return np.asarray(np.maximum(log_p(scores[:, 0], 1), log_p(scores.sum(axis=1), len(scores.T))))


def _slope_scores(problem: Problem, model: Model) -> Array:
    """A chi-square for each column and response."""
    if not (covariance := model.covariance):
        scores = np.square(problem.values @ model.residuals.T) / problem.rows
    else:  # Each column is scored as it is, and by its averages.
        slow = covariance.cosines.is_slow
        scores = np.zeros((problem.columns, len(model.responses)))
        for shares in 1 / np.sqrt(covariance.variances), slow / np.sqrt(covariance.variances):
            sizes = np.einsum("ij,ij,j->i", problem.spectra, problem.spectra, shares**2) + 1e-6
            sums = problem.spectra @ (model.whitened * shares).T
            scores = np.maximum(scores, np.square(sums) / sizes[:, None])
    return np.asarray(scores / novelty(problem, model)[:, None])


def curves(problem: Problem, residuals: Array, columns: Array, settings: Settings) -> list[Term]:
    """Those curves of these columns that may pay their cost."""
    size = min(settings.curves, 1 + problem.rows // settings.rows_per_curve)
    tables = bases(problem, columns, size)
    sums = np.dstack([bin_sums(problem.bins[columns], each) for each in residuals])
    scores = log_p(np.square(tables @ sums).sum(axis=2) / problem.rows, len(residuals))
    found = np.argwhere(scores > settings.term_cost).tolist()
    return [Term((int(columns[at]),), tables[at, nth, None], nth) for at, nth in found if nth]


def shapes(problem: Problem, residuals: Array, count: int) -> tuple[Array, list[Term]]:
    """Each column's evidence of a wave, a step, a spike or coded levels; and the best terms."""
    tried, rows = _shapes(problem.rows), problem.rows
    scores, picks = np.empty((2, problem.columns)), np.empty(problem.columns, np.intp)
    for block in slices(problem.columns, BINS):
        counts = problem.counts[block]
        sums = np.array([bin_sums(problem.bins[block], each) for each in residuals])
        spread = np.maximum(counts @ tried.T**2 - (counts @ tried.T) ** 2 / rows, 0.5)
        by_shape = np.square(sums @ tried.T).sum(axis=0) / spread
        by_level = (np.square(sums).sum(axis=0) / np.maximum(counts, 1)).sum(axis=1)
        picks[block], levels = by_shape.argmax(axis=1), np.count_nonzero(counts, axis=1)
        scores[0, block] = log_p(by_shape.max(axis=1), len(sums)) - np.log(len(tried))
        scores[1, block] = log_p(by_level, len(sums) * np.maximum(levels - 1, 1))
    # A mean for each level costs many parameters, so it must be significant as it stands.
    scores[1, scores[1] < np.log(problem.tested)] = -np.inf

    def term(column: int) -> Term:
        if scores[0, column] >= scores[1, column]:
            return Term((column,), tried[picks[column], None], len(tried))
        counts = problem.counts[column]
        sums = np.vstack([bin_sums(problem.bins[column, None], each) for each in residuals])
        means = sums / np.maximum(counts, 1)
        return Term(
            (column,), means[np.vecdot(means, sums).argmax(), None], 1, int(np.sum(counts > 0)) - 1
        )

    best = scores.max(axis=0)
    first = np.argsort(-best)[:count]
    is_curved = np.count_nonzero(problem.counts[first], axis=1) > 2
    return best, [term(at) for at in first[is_curved & (best[first] > 2)].tolist()]


@cache
def _shapes(rows: int) -> Array:
    """Cosines of the rank, tails and windows: those that hold about a dozen rows or more."""
    found: list[Array] = [
        np.cos(np.pi * turns * RANKS) for turns in range(1, 2 + min(23, rows // 12))
    ]
    for share in 0.5 ** np.arange(1, 7):
        found += [share > RANKS, 1 - share < RANKS] if share * rows >= 8 else []
    for width in (1 / 4, 1 / 10, 1 / 24):
        centres = np.arange(width, 1 - width / 2, width / 2)
        found += list(np.abs(RANKS - centres[:, None]) < width / 2) if width * rows >= 12 else []
    return np.array(found, np.float32)


def differences(problem: Problem, residuals: Array, columns: Array, settings: Settings) -> Array:
    """Pairs among the first of these columns that are alike, and whose difference matters."""
    rows = 64  # So few find each column's nearest.
    columns = columns[: 2 + int(math.sqrt(settings.quick_work / rows))]
    glance = problem.values[:, :rows][columns]
    glance /= np.linalg.norm(glance, axis=1, keepdims=True) + 1e-12
    nearest, scores = np.empty_like(columns), np.empty(len(columns))
    for block in slices(len(columns), max(len(columns), problem.rows)):
        alike = np.abs(glance[block] @ glance.T)
        np.fill_diagonal(alike[:, block], 0)
        nearest[block] = columns[alike.argmax(axis=1)]
        one, other = problem.values[columns[block]], problem.values[nearest[block]]
        one -= np.sign(np.vecdot(one, other))[:, None] * other
        scores[block] = np.square(one @ residuals.T).sum(axis=1) / (np.vecdot(one, one) + 1e-3)
    return np.column_stack([columns, nearest])[
        np.argsort(-scores)[: settings.nominees // 4]
    ].ravel()


def dense_signal(
    problem: Problem, model: Model, known: Array, work: float, rng: np.random.Generator
) -> float:
    """−ln p of the joint test that only the `known` columns have slopes (Goeman's global test).

    The sum of their squared scores is held against the same sum for shuffled residuals.
    """
    draws, residuals = 128, model.residuals[:3] if model.covariance else model.leading
    others = np.flatnonzero(~problem.copies(slice(None), known).any(axis=1))
    if problem.is_screened:  # Only the most often filled were not picked for their slopes.
        others = others[np.argsort(problem.counts[others].max(axis=1))[: len(others) // 5]]
    others = rng.permutation(others)[: 1 + int(work / draws / (residuals.size + 1))]
    if problem.cosines:  # Shuffling would undo their dependence.
        drawn = problem.cosines.flipped(residuals, draws, rng)
        drawn[::draws] = residuals
    else:
        shuffles = rng.permuted(np.tile(np.arange(problem.rows), (draws, 1)), axis=1)
        shuffles[0] = np.arange(problem.rows)
        drawn = residuals.take(shuffles, axis=1).reshape(-1, problem.rows)
    # Shuffled residuals must be as unrelated to the model's terms as the true ones are.
    drawn -= Regression(model.regression.design, drawn, np.ones(problem.rows)).fitted()
    drawn /= np.linalg.norm(drawn, axis=1, keepdims=True) + 1e-12
    weights = 1 / (novelty(problem, model)[others] + 0.02)
    sums = (weights @ np.square(problem.values[others] @ drawn.T)).reshape(-1, draws).sum(axis=0)
    mean, variance = sums[1:].mean(), sums[1:].var(ddof=1) + 1e-12
    return float(log_p(2 * mean / variance * sums[0], 2 * mean**2 / variance + 1e-12))
