"""Whether a kept column matters alone and, if not, which others it needs."""

import math
from itertools import combinations

import numpy as np

from minigate.autograd import Array
from minigate.selection.inputs.problem import Problem
from minigate.selection.scanning import scans
from minigate.selection.sizing.retrial import dependent

from .panel import Panel

_MOST_CANDIDATES = 30  # The best columns.
_CLEAR = 4.6  # A surprise of one in a hundred, for a column that is already proven.
_LITTLE = 0.15  # Of what a column is worth beside the others.
_OVERSHADOWED = 10  # Without a column so much stronger, the networks see no faint one.
_WORK = 1e8


def partners(problem: Problem, panel: Panel, column: int) -> Array | None:
    """None if it needs none. Empty if it does, but they cannot be named."""
    others, worth = np.delete(np.arange(problem.columns), column), panel.drops[column]
    if not len(others) or _shows(problem, column, problem.target, others[:0], worth):
        return None
    residual, candidates = problem.additive_residual(others), others[:_MOST_CANDIDATES]
    if _shows(problem, column, residual, others, worth):
        # Only beside the others: it is faint, or it cancels the noise of one that is like it.
        is_suppressor = column in dependent(problem, np.arange(problem.columns))
        closest = problem.overlaps(others, np.array([column])).argmax()
        return others[closest, None] if is_suppressor else None

    joint = np.array([_together(problem, residual, other, column) for other in candidates])
    if joint.max() > _CLEAR + math.log(len(candidates)):
        return _leading(candidates, joint, joint.max() / 2)
    if worth < 4 * _CLEAR * min(panel.whole_error, 1) / problem.rows + 1e-3:
        return others[:0]
    # No pair shows it, so ask the networks without which others it loses its worth.
    candidates = candidates[panel.drops[candidates] < _OVERSHADOWED * worth]
    both = np.array([panel.error([column, other]) for other in candidates]) - panel.whole_error
    lost = 1 - (both - panel.drops[candidates]) / worth
    return _leading(candidates, lost, max(0.3, 0.7 * lost.max(initial=0)))


def interactions(problem: Problem) -> list[tuple[int, int]]:
    """The pairs of columns that tell more together than a sum of their curves does, best first."""
    residual = problem.additive_residual(np.arange(problem.columns))
    pairs = list(combinations(range(problem.columns), 2))
    joint = np.array([_together(problem, residual, *pair) for pair in pairs])
    clear = _leading(np.arange(len(pairs)), joint, _CLEAR + math.log(len(pairs) + 1))
    return [pairs[at] for at in clear]


def _together(problem: Problem, residual: Array, one: int, other: int) -> float:
    pair = problem.take(np.array([one, other]))
    return float(scans.quick(pair, residual, np.arange(1), _WORK)[2, 1])


def _shows(problem: Problem, column: int, residual: Array, known: Array, worth: float) -> bool:
    """Whether the column by itself explains a clear part of this residual, beside its worth."""
    few = problem.take(np.append(known, column))
    surprises = scans.quick(few, residual, np.arange(len(known)), work=0)
    surprise = surprises[:, -1].max() + math.log(few.columns)
    # A surprise is about half of the rows' worth of residual that a column explains.
    gain = 2 * surprise / problem.rows * problem.share_of_target(residual)
    line = np.square(few.values[-1] @ residual / problem.rows).sum() / problem.target.var(0).sum()
    gain = max(gain, line)  # Of a rare flag, it is far less.
    return bool(surprise > _CLEAR and gain > _LITTLE * worth)


def _leading(columns: Array, scores: Array, least: float) -> Array:
    return np.asarray(columns[np.argsort(-scores)][: np.sum(scores > least)])
