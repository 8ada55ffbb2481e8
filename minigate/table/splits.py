"""Folds, from a count, a scikit-learn splitter or a list of them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from minigate.autograd import Array
from minigate.stats.folds import Split, splits_of
from minigate.stats.structure import Structure

from .target import Target


def dealt(
    count: int,
    structure: Structure,
    target: Target,
    rng: np.random.Generator | None,
    shuffled: bool = False,
) -> list[Split]:
    """So many folds, each with its share of the target. `Structure.folds` has the rest."""
    if len(structure) < count:
        raise ValueError(f"{count} folds need at least {count} rows, but X has {len(structure)}")
    return splits_of(structure.folds(count, _strata(target, shuffled), rng, shuffled))


def read_splits(cv: Any, X: Array, target: Target, groups: Any) -> list[Split]:
    """The user's own folds."""
    if isinstance(cv, str | type) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise ValueError(f"cv must be 2 or more folds, a splitter or a list of splits, not {cv!r}")
    pairs = list(cv.split(X, target.for_models, groups) if hasattr(cv, "split") else cv)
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
    if target.parts:  # The first stands for all, with its gaps as a value of their own.
        return np.nan_to_num(target.values[:, 0], nan=-1)
    if target.task == "survival":
        return np.asarray(target.values[:, 1] > 0)
    if target.is_classification or not coarse:
        return target.values
    return np.asarray(target.values > np.median(target.values))
