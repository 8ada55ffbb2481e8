"""Folds, from a count, a scikit-learn splitter or a list of them."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from minigate.autograd import Array
from minigate.stats.folds import Split, deal

from .target import Target


def read_splits(
    cv: Any,
    X: Array,
    target: Target,
    groups: Any,
    rng: np.random.Generator | None,
    shuffled: bool = False,
) -> list[Split]:
    """A list, so that every candidate sees the same folds.

    If `shuffled`, chance decides more than ties, so that each call gives quite other folds.
    """
    if groups is not None and np.shape(groups) != (X.shape[0],):
        raise ValueError(f"X has {X.shape[0]} rows, but groups has shape {np.shape(groups)}")
    if isinstance(cv, Integral) and int(cv) >= 2:
        if X.shape[0] < int(cv):
            raise ValueError(f"{cv} folds need at least {cv} rows, but X has {X.shape[0]}")
        codes = None
        if groups is not None:
            codes = np.unique(np.asarray(groups).astype(str), return_inverse=True)[1]
            if not codes.any():
                raise ValueError("all rows are in one group, so none can be held out")
        return deal(_strata(target, shuffled), int(cv), codes, rng, by_size=not shuffled)
    if isinstance(cv, str | type) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise ValueError(f"cv must be 2 or more folds, a splitter or a list of splits, not {cv!r}")
    pairs = list(cv.split(X, target.as_given, groups) if hasattr(cv, "split") else cv)
    try:
        rows = np.arange(X.shape[0])
        splits = [(rows[np.asarray(train)], rows[np.asarray(held)]) for train, held in pairs]
    except (IndexError, TypeError, ValueError) as error:
        raise ValueError(
            f"each split in cv must be two lists of rows that X has ({error})"
        ) from None
    if not splits or not all(len(train) and len(held) for train, held in splits):
        raise ValueError("cv gave no splits, or an empty one; a generator serves for one fit only")
    return splits


def _strata(target: Target, coarse: bool) -> Array:
    """What each fold should have its share of: each class, range of numbers, or the events."""
    if target.task == "survival":
        return target.values[:, 1]
    if target.is_classification or not coarse:
        return target.values
    return np.asarray(target.values > np.median(target.values))
