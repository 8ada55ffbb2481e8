"""The screen for a column that came in as a proxy for a better one.

Adding the better column's terms one by one would not show it, since the proxy already holds them.
"""

import math

import numpy as np

from minigate.autograd import Array
from minigate.selection.model import RIDGE, Model, Regression
from minigate.selection.problem import Problem
from minigate.selection.settings import Settings
from minigate.selection.terms import Design, Term, bases
from minigate.stats.ranks import slices

_ROWS = 2000  # Enough to tell which columns are close.


def substituted(problem: Problem, model: Model, free: Array, settings: Settings) -> list[Term]:
    """The model's terms, with `free` columns replaced wherever a correlated one fits better."""
    if problem.is_reconstruction:  # A kept column may be a mere curve of a better one.
        alike = _curve_correlations(problem, free, settings.curves - 2)
    else:
        alike = problem.correlations(free, slice(None))
    alike[np.arange(len(free)), free] = 0
    nearest = np.argsort(-alike, axis=1)[:, : settings.relatives]
    pairs = [(at, other) for others in nearest.T for at, other in enumerate(others.tolist())]
    pairs = [(int(free[at]), other) for at, other in pairs if alike[at, other] > settings.related]
    if not (pairs := pairs[: settings.relatives * settings.nominees // 2]):
        return model.terms
    columns = np.unique(pairs)
    size = min(settings.curves - 2, 1 + problem.rows // settings.rows_per_curve // len(free))
    basis = dict(zip(columns.tolist(), bases(problem, columns, size), strict=True))
    # Both sides get a slope and curves, or the one whose shape was fitted would win.
    own = {
        at: [
            Term((at,)),
            *(Term((at,), each[None], n) for n, each in enumerate(curves) if n and each.any()),
        ]
        for at, curves in basis.items()
    }

    products = [term for term in model.terms if term.kind == "product"]
    trials = {
        (old, new): own[new]
        + [
            t.swapped(problem, old, new, basis[new])
            for t in products
            if old in t.columns and new not in t.columns
        ]
        for old, new in pairs
    }
    everything = [*model.terms, *(t for each in (*own.values(), *trials.values()) for t in each)]
    place = {term: at for at, term in enumerate(dict.fromkeys(everything))}
    design = Design(problem, list(place))
    parts = [
        (Regression.sums(design, m.responses, m.weights, m.covariance)[0], np.sum(m.weights > 0))
        for m in model.parts or [model]
    ]

    def misfit(terms: list[Term]) -> float:
        """Minus the log likelihood, which is on the scale of −ln p."""
        at, count, total = [place[term] for term in terms], len(place), 0.0
        for sums, rows in parts:
            gram, cross = sums[np.ix_(at, at)] + RIDGE * np.eye(len(at)), sums[at, count:]
            left = 1 + settings.noise_floor - (cross * np.linalg.solve(gram, cross)).sum(axis=0)
            if problem.is_reconstruction:  # A component counts by its size.
                left[:] = np.average(left, weights=problem.shares)
            total += float(rows / 2 * np.log(np.maximum(left, RIDGE)).sum())
        return total

    gains, price = {}, math.log(problem.tested) + settings.threshold(problem.rows)
    price -= settings.step_up * math.log(len(free))
    for old in dict(pairs):
        others, stays = (
            [t for t in model.terms if old not in t.columns],
            misfit(model.terms + own[old]),
        )
        for new in (new for each, new in pairs if each == old):
            # Making do with a column that is already in saves the price of one.
            saved = (new in model.columns) * price
            gains[old, new] = stays - misfit(others + trials[old, new]) + saved
    terms, touched = model.terms, set[int]()
    for old, new in sorted(gains, key=lambda pair: -gains[pair]):
        involved = {new}.union(*(term.columns for term in terms if old in term.columns))
        if gains[old, new] > 0 and not involved & touched:
            terms = [term for term in terms if old not in term.columns] + trials[old, new]
            touched |= involved
    return terms


def _curve_correlations(problem: Problem, some: Array, size: int) -> Array:
    """The correlation of each of some columns with the closest curve of each column."""
    rows, squares = min(problem.rows, _ROWS), np.zeros((problem.columns, len(some)))
    own = problem.values[some, :rows].T
    for block in slices(problem.columns, rows):
        tables = bases(problem, np.arange(problem.columns)[block], size)
        curves = np.take_along_axis(tables, problem.bins[block, None, :rows], axis=2)
        sums = (curves.reshape(-1, rows) @ own).reshape(len(tables), size, len(some))
        squares[block] = np.square(sums / rows).sum(axis=1)
    return np.sqrt(squares.T)
