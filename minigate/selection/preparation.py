"""From a table and its target to a `Problem`: which rows, and on what scale."""

import numpy as np

from minigate.autograd import Array
from minigate.nn.survival import martingale_residuals, ranked_times
from minigate.nn.tasks import REGRESSION, SURVIVAL, class_targets, outputs_for
from minigate.stats.columns import sample_rows
from minigate.stats.ranks import blocks

from .problem import Problem, SurvivalProblem
from .scaling import describe

_FEW_EVENTS = 1000
_COLUMNS_COMPARED = 200
_MANY_REPEATS = 0.1  # A share of the rows. Fewer hardly move a test.


def prepare(
    X: Array, y: Array, task_name: str, max_rows: int, rng: np.random.Generator
) -> tuple[Problem, Array]:
    """Return the problem, and the positions in X of its columns: those that are not constant."""
    rows = sample_rows(
        _survival_strata(y, max_rows) if task_name == "survival" else y, max_rows, rng
    )
    problem, varying = _problem(X, y[rows], rows, task_name)
    if len(first := _first_of_repeats(problem)) < len(rows):
        return _problem(X, y[rows[first]], rows[first], task_name)
    return problem, varying


def _first_of_repeats(problem: Problem) -> Array:
    """The rows without those that were pasted in again, which would each count as more evidence.

    Rows that only happen to be equal stay: the targets then differ, or chance gives such rows.
    """
    rng, everything = np.random.default_rng(0), np.arange(problem.rows)
    ranks = problem.ranks[np.sort(rng.permutation(problem.columns)[:_COLUMNS_COMPARED])]
    terms = ranks * rng.random((len(ranks), 1))
    _, first, kind = np.unique(terms.sum(axis=0), return_index=True, return_inverse=True)
    is_repeat = first[kind] != everything
    if is_repeat.mean() < _MANY_REPEATS:
        return everything
    originals = first[kind][is_repeat]
    is_same = (problem.ranks[:, is_repeat] == problem.ranks[:, originals]).all(axis=0)
    is_copy = is_same & (problem.loss_target[is_repeat] == problem.loss_target[originals]).all(1)
    by_chance = problem.rows - len(np.unique(rng.permuted(terms, axis=1).sum(axis=0)))
    if by_chance > 0.1 * is_copy.sum() or is_copy.sum() < 0.95 * is_same.sum():
        return everything
    return np.delete(everything, everything[is_repeat][is_copy])


def _problem(X: Array, y: Array, rows: Array, task_name: str) -> tuple[Problem, Array]:
    shape = X.shape[1], len(rows)
    values, ranks = np.empty(shape, np.float32), np.empty(shape, np.float32)
    order = np.empty(shape, np.min_scalar_type(len(rows)))
    for block in blocks(*shape):
        values[block], ranks[block], order[block] = describe(X[rows, block].T)
    varying = np.flatnonzero(np.ptp(ranks, axis=1))
    if len(varying) < X.shape[1]:
        values, ranks, order = values[varying], ranks[varying], order[varying]

    columns = values, ranks, order
    weights: Array = np.ones(len(y))
    if task_name == "survival":
        times = ranked_times(y).astype(np.float32)
        target = martingale_residuals(np.zeros((len(y), 1), np.float32), times)
        return SurvivalProblem(*columns, target, weights, SURVIVAL, times), varying
    if task_name == "classification":
        task, target = class_targets(y, outputs_for(y.max() + 1))
        weights = np.bincount(y)[y] ** -0.5
    else:
        task, target = REGRESSION, describe(y[None])[0].T
    return Problem(*columns, target.astype(np.float32), weights / weights.mean(), task), varying


def _survival_strata(y: Array, most: int) -> Array:
    """Events are favoured only if few would be drawn: that flatters columns tied to censoring."""
    event = y[:, 1]
    return np.asarray(event * (event.mean() * most < _FEW_EVENTS))
