"""Folds for cross-validation."""

from typing import TypeAlias

import numpy as np

from minigate.autograd import Array

Split: TypeAlias = tuple[Array, Array]  # The rows to train on, and those held out.


def deal(
    y: Array,
    count: int,
    groups: Array | None,
    rng: np.random.Generator | None,
    by_size: bool = True,
) -> list[Split]:
    """Deal rows into folds in the order of the target, so that each has every class and range.

    With `groups`, coded from 0, each goes whole to the emptiest fold: if `by_size`, the largest
    first.
    `rng` shuffles the rows or groups that tie.
    """
    keys = y if groups is None else -np.bincount(groups)
    shuffled = rng.permutation(len(keys)) if rng else np.arange(len(keys))
    order, fold = shuffled[np.argsort(keys[shuffled], kind="stable")], np.empty(len(keys), np.intp)
    count = min(count, len(keys))
    if groups is None:
        # Back and forth, or the first fold would get the lowest of every round.
        fold[order] = np.resize(np.r_[:count, count - 1 : -1 : -1], len(keys))
    else:
        filled = np.zeros(count)
        for group in order if by_size else shuffled:
            fold[group] = filled.argmin()
            filled[fold[group]] -= keys[group]
        fold = fold[groups]
    return [(np.flatnonzero(fold != at), np.flatnonzero(fold == at)) for at in range(count)]


def standard_error(scores: Array) -> float:
    """Of the mean of these scores."""
    return float(scores.std() / np.sqrt(max(len(scores) - 1, 1)))
