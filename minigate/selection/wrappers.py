"""Forward selection, backward elimination and recursive elimination, around any model."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from minigate.autograd import Array
from minigate.stats.folds import Split

from .judges import Judge


@dataclass(frozen=True)
class Verdict:
    ranking: Array  # Best first.
    kept: int


def forward(judge: Judge, columns: int, k: int | None, tol: float | None) -> Verdict:
    """Add the column that scores best, until there are k or none earns its place."""
    waiting = np.arange(columns)
    judge.fit(waiting[:0])
    while len(waiting) and len(judge.columns) != k:
        scores = judge.with_each(waiting)
        order = _best_first(scores)
        refused = k is None and _falls_short(judge, scores[:, order[0]] - judge.scores, tol)
        waiting = waiting[order]
        if refused:
            break
        judge.fit(np.append(judge.columns, waiting[0]))
        waiting = waiting[1:]
    return Verdict(np.concatenate([judge.columns, waiting]), len(judge.columns))


def backward(judge: Judge, columns: int, k: int | None, tol: float | None) -> Verdict:
    """Drop the column that is missed least, until k are left or all earn their place."""
    judge.fit(np.arange(columns))
    dropped, least_missed = [], np.arange(0)
    while len(judge.columns):
        is_last = len(judge.columns) == 1 and k is not None
        scores = np.zeros((1, 1)) if is_last else judge.without_each()
        if len(judge.columns) == 1 and np.isnan(scores).any():  # The model needs a column.
            scores[:] = -np.inf
        least_missed = _best_first(scores)
        if len(judge.columns) == k or (
            k is None and not _falls_short(judge, judge.scores - scores[:, least_missed[0]], tol)
        ):
            break
        dropped.append(judge.columns[least_missed[0]])
        judge.drop(least_missed[:1])
    kept = judge.columns[least_missed[::-1][: len(judge.columns)]]
    return Verdict(np.concatenate([kept, dropped[::-1]]).astype(np.intp), len(kept))


def _best_first(scores: Array) -> Array:
    means = scores.mean(axis=0)
    if np.isnan(means).all():
        raise ValueError("no candidate could be scored: every score is NaN")
    return np.argsort(-means, kind="stable")  # NaN sorts last.


def _falls_short(judge: Judge, gains: Array, tol: float | None) -> bool:
    """Whether a column's gain on each fold is too little. A gain that is unknown is not."""
    if not np.isfinite(gains).all():
        return False
    return bool(gains.mean() <= judge.luck(gains) if tol is None else gains.mean() < tol)


def recursive(
    judge_for: Callable[[Sequence[Split]], Judge],
    columns: int,
    k: int | None,
    step: int | None,
    splits: Callable[[], Sequence[Split]],
    all_rows: Array,
) -> Verdict:
    """Drop the columns that the fitted model leans on least, `step` at a time, and refit.

    Without k, each fold does that on its own, and the smallest size is taken whose held-out score
    is within one standard error of the best.
    """
    if k is None:
        sizes = _sizes(columns, 0, step)
        judges = (judge_for([split]) for split in splits())
        scores = np.array([[j.scores[0] for _ in _eliminate(j, sizes)] for j in judges])
        best = scores[:, _best_first(scores)[0]]
        floor = best.mean() - best.std() / math.sqrt(max(len(best) - 1, 1)) - 1e-9
        k = min(size for size, score in zip(sizes, scores.mean(0), strict=True) if score >= floor)
    judge = judge_for([(all_rows, all_rows[:0])])
    dropped = list(_eliminate(judge, _sizes(columns, max(k, 1), step)))
    kept = judge.columns[np.argsort(-judge.importances(), kind="stable")]
    return Verdict(np.concatenate([kept, *dropped[::-1]]), k)


def _sizes(columns: int, k: int, step: int | None) -> list[int]:
    sizes = [columns]
    while sizes[-1] > k:
        # A single column is always tried, before none.
        fewest = k or int(sizes[-1] > 1)
        sizes.append(max(fewest, sizes[-1] - (step or max(1, sizes[-1] // 10))))
    return sizes


def _eliminate(judge: Judge, sizes: list[int]) -> Iterator[Array]:
    """Pauses at each size, with the columns that it has just dropped, best first."""
    judge.fit(np.arange(sizes[0]))
    yield np.arange(0)
    for before, after in pairwise(sizes):
        weakest = np.argsort(judge.importances(), kind="stable")[: before - after]
        dropped = judge.columns[weakest[::-1]]
        judge.drop(weakest)
        yield dropped
