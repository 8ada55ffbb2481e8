"""Forward selection, backward elimination and recursive elimination, around any model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from minigate.autograd import Array
from minigate.stats.folds import Split, standard_error
from minigate.work import Workers

from .judges import Judge

_LOOK_AHEAD = 3  # Columns may pay off only together, and a flexible model does badly on just one.


@dataclass(frozen=True)
class Verdict:
    ranking: Array  # Best first.
    kept: int


def forward(judge: Judge, keep: Array, k: int | None, tol: float | None) -> Verdict:
    """From `keep`, add the column that scores best, until there are k or none earns its place."""
    waiting, kept = np.delete(np.arange(len(judge.blocks)), keep), len(keep)
    judge.fit(keep)
    standard = judge.scores if k is None else np.zeros(1)
    while len(waiting) and len(judge.columns) != k and len(judge.columns) - kept < _LOOK_AHEAD:
        waiting = waiting[_best_first(judge.with_each(waiting))]
        judge.fit(np.append(judge.columns, waiting[0]))
        judge.runner.step("columns added")
        waiting, added = waiting[1:], len(judge.columns) - kept
        scores = judge.scores if k is None else standard
        if k is not None or not _falls_short(judge, (scores - standard) / added, tol):
            kept, standard = kept + added, scores
    return Verdict(np.concatenate([judge.columns, waiting]), kept)


def backward(judge: Judge, keep: Array, k: int | None, tol: float | None) -> Verdict:
    """Drop the column that is missed least, until k are left or all earn their place."""
    judge.fit(np.arange(len(judge.blocks)))
    dropped: list[int] = []
    while len(judge.columns) > max(1, len(keep)):
        scores = judge.without_each()
        least_missed = _free_first(judge, _best_first(scores), keep)
        losses = judge.scores - scores[:, least_missed[0]] if k is None else None
        if len(judge.columns) == k or (losses is not None and not _falls_short(judge, losses, tol)):
            kept = judge.columns[least_missed[::-1]]
            return Verdict(np.array([*kept, *dropped[::-1]]), len(kept))
        dropped.append(judge.columns[least_missed[0]])
        judge.drop(least_missed[:1])
        judge.runner.step("columns dropped")
    if k is None and not len(keep):  # The last is held against none, which some cannot score.
        k = int(not _falls_short(judge, judge.scores - judge.without_each()[:, 0], tol))
    return Verdict(np.array([*judge.columns, *dropped[::-1]]), k or len(keep))


def _free_first(judge: Judge, positions: Array, keep: Array) -> Array:
    if not len(keep):
        return positions
    return positions[np.argsort(np.isin(judge.columns[positions], keep), kind="stable")]


def _best_first(scores: Array) -> Array:
    means = scores.mean(axis=0)
    if np.isnan(means).all():
        raise ValueError(
            "no candidate could be scored: every score is NaN, as when a fold lacks a class"
        )
    return np.argsort(-means, kind="stable")  # NaN sorts last.


def _falls_short(judge: Judge, gains: Array, tol: float | None) -> bool:
    """Whether a column's gain on each fold is too little. A gain that is unknown is not."""
    if not np.isfinite(gains).all():
        return False
    return bool(gains.mean() <= judge.luck(gains) if tol is None else gains.mean() < tol)


def recursive(
    judge_for: Callable[[Sequence[Split]], Judge],
    columns: int,
    keep: Array,
    k: int | None,
    step: int | None,
    splits: Callable[[], Sequence[Split]],
    all_rows: Array,
    workers: Workers,
) -> Verdict:
    """Drop the columns that the fitted model leans on least, `step` at a time, and refit.

    Without k, each fold does that on its own, and the smallest size is taken whose held-out score
    is within one standard error of the best.
    """
    with workers.sharing(judge_for) as runner:
        if k is None:
            sizes = _sizes(columns, len(keep), step)
            scores = np.array(runner.map("folds", partial(_scores_by_size, sizes, keep), splits()))
            best = scores[:, _best_first(scores)[0]]
            floor = best.mean() - standard_error(best) - 1e-9
            k = int(np.array(sizes)[scores.mean(axis=0) >= floor].min())
        judge, dropped = judge_for([(all_rows, all_rows[:0])]), []
        for batch in _eliminate(judge, _sizes(columns, max(k, 1), step), keep):
            dropped.append(batch)
            runner.step("fits")
    kept = judge.columns[np.argsort(-judge.importances(), kind="stable")]
    return Verdict(np.concatenate([kept, *dropped[::-1]]), k)


def _scores_by_size(
    sizes: list[int], keep: Array, judge_for: Callable[[Sequence[Split]], Judge], split: Split
) -> list[float]:
    judge = judge_for([split])
    return [judge.scores[0] for _ in _eliminate(judge, sizes, keep)]


def _sizes(columns: int, k: int, step: int | None) -> list[int]:
    sizes = [columns]
    while sizes[-1] > k:
        # A single column is always tried, before none.
        fewest = k or int(sizes[-1] > 1)
        sizes.append(max(fewest, sizes[-1] - (step or max(1, sizes[-1] // 10))))
    return sizes


def _eliminate(judge: Judge, sizes: list[int], keep: Array) -> Iterator[Array]:
    """Pauses at each size, with the columns that it has just dropped, best first."""
    judge.fit(np.arange(sizes[0]))
    yield np.arange(0)
    for before, after in pairwise(sizes):
        weakest = np.argsort(judge.importances(), kind="stable")
        weakest = _free_first(judge, weakest, keep)[: before - after]
        dropped = judge.columns[weakest[::-1]]
        judge.drop(weakest)
        yield dropped
