"""Dense signal in a wide table: so many columns tell the same that no few of them win the votes.

A half has few rows, so its significant columns are a handful, drawn nearly by lot from hundreds.
Each half therefore also lists the columns that tell the most singly, as in sure independence
screening. The other half scores both lists, and the long ones count only if they predict better.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from minigate.autograd import Array
from minigate.selection import Problem, Settings
from minigate.selection.problem import unique
from minigate.selection.terms import Term, bases, slopes_of
from minigate.stats.ridge import Ridge

from .shadows import shadows

_LISTED = 150  # By each half. Shorter lists repeat less well, and longer ones predict no better.
_BLOCK = 25  # So many are listed before the contrasts of classes are weighed again.
_EXPLAINED = 0.1  # Of the worst contrast's error. With a higher bar, hard classes list noise.
_SCORED = 50, _LISTED  # A few dozen useful columns are drowned in the whole list.
_CLEAR_GAIN = 3.0  # Standard errors. A sparse table taken for dense would keep its proxies.
_LEAST_VARIANCE = 1e-4  # Less is rounding error, in a column that is constant or follows `keep`.


def long_selections(
    problem: Problem,
    keep: Array,
    halves: Sequence[Array],
    selections: Sequence[Array],
    extra: int,
    rng: np.random.Generator,
) -> list[Array] | None:
    """Each half's selection, followed by its best single columns; or None if the signal is sparse.

    `halves` are masks of the problem's rows. `extra` shadows are numbered after the columns.
    """
    # With more rows than columns in a half, the tests have the power to find each useful one.
    is_wide = problem.rows < 2 * problem.columns
    # Held-out rows flatter columns that they helped to screen, or that share a trend with y.
    is_flattered = problem.is_screened or problem.structure.times is not None
    can_score = len(problem.responses) and min(half.sum() for half in halves) > 1
    if not is_wide or is_flattered or not can_score:
        return None
    values, responses = _adjusted(problem, keep)
    longer = []
    for half, selection in zip(halves, selections, strict=True):
        X, structure = values[:, half].T, problem.structure.take(np.flatnonzero(half))
        X = np.hstack([X, shadows(X, extra, structure, rng)[1]])
        longer.append(unique(selection, _best_singly(X, responses[:, half].T)))
    losses = partial(_losses, values, responses, halves)
    gains = losses(selections) - [
        losses([each[: len(keep) + n] for each in longer]) for n in _SCORED
    ]
    is_better = gains.mean(axis=1) > _CLEAR_GAIN * problem.structure.standard_error(gains)
    return longer if is_better.any() else None


def _adjusted(problem: Problem, keep: Array) -> tuple[Array, Array]:
    """The columns and the responses, less what the slopes and curves of `keep` explain of them."""
    both = np.vstack([problem.values, problem.responses])
    if len(keep):
        settings = Settings()
        size = min(settings.curves, 1 + problem.rows // settings.rows_per_curve)
        size = max(1, min(size, int(problem.rows / settings.rows_per_term / len(keep))))
        terms = slopes_of(keep) + [
            Term((column,), curve[None])
            for column, curves in zip(keep.tolist(), bases(problem, keep, size), strict=True)
            for curve in curves[1:]
        ]
        design = np.vstack([np.ones(problem.rows), *(t(problem, slice(None)) for t in terms)])
        both = _standardised(both - both @ np.linalg.pinv(design, 1e-5) @ design)
    if (identifier := problem.structure.identifier) is not None:
        both[problem.find(np.array([identifier]))] = 0  # It says nothing of a new group.
    return both[: problem.columns], both[problem.columns :]


def _best_singly(X: Array, Y: Array) -> Array:
    """The columns that correlate most with the responses, best first.

    A contrast of classes counts for less once the list has all but explained it. Otherwise the
    markers of one distinct class would fill the list.
    """
    X, Y = _standardised(X.T).T, Y - Y.mean(axis=0)
    sums, listed = X.T @ Y, np.arange(0)
    for _ in range(_LISTED // _BLOCK):
        errors = Y - X[:, listed] @ _slopes(X[:, listed], Y)
        left, contrasts = np.linalg.eigh(errors.T @ errors)
        weights = np.clip(left, 0, _EXPLAINED * left.max(initial=0))
        scores = np.square(sums @ contrasts) @ weights
        scores[listed] = 0
        listed = np.append(listed, np.argsort(-scores)[: min(_BLOCK, np.count_nonzero(scores))])
    return listed


def _standardised(values: Array) -> Array:
    """Each row with mean 0 and variance 1, or with zeros if it hardly varies."""
    centred = values - values.mean(axis=1, keepdims=True)
    variances = np.square(centred).mean(axis=1, keepdims=True)
    return np.asarray(centred * ((variances > _LEAST_VARIANCE) / np.sqrt(variances + 1e-12)))


def _slopes(X: Array, Y: Array) -> Array:
    """Of a ridge regression whose prior is that the columns share half of the variance."""
    return np.column_stack([Ridge(X, y, max(X.shape[1], 1)).weights for y in Y.T])


def _losses(
    values: Array, responses: Array, halves: Sequence[Array], selections: Sequence[Array]
) -> Array:
    """Each row's squared error, as a mean over the halves that left it out."""
    predictions = np.zeros((len(halves), *responses.shape), np.float32)
    for predicted, half, selection in zip(predictions, halves, selections, strict=True):
        X = values[selection[selection < len(values)]].T
        X = X - X[half].mean(axis=0)
        predicted[:, ~half] = (X[~half] @ _slopes(X[half], responses[:, half].T)).T
    # Selected columns overfit. Shrinking undoes that, so useless ones do no worse than none.
    shrinkage = np.clip(np.sum(predictions * responses) / (np.sum(predictions**2) + 1e-12), 0, 1)
    errors = np.square(responses - shrinkage * predictions).mean(axis=1)
    return np.asarray(np.average(errors, axis=0, weights=~np.array(halves)))
