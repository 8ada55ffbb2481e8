"""Useless columns, added to each half to measure how often such a column is chosen."""

import numpy as np

from minigate.autograd import Array
from minigate.stats.sparse import cells
from minigate.stats.structure import Structure, codes_of


def shadow_count(columns: int) -> int:
    return min(max(columns // 4, 8), 60)


def shadows(
    X: Array, count: int, structure: Structure, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Columns that are surely useless: some of X's, with their rows moved but still as dependent.

    Returns which columns they were made from, and their values.
    """
    rows, times = X.shape[0], structure.times
    columns = np.resize(rng.permutation(X.shape[1]), count)
    codes = codes_of(structure.places) if structure.units is None else structure.units
    in_time = structure.in_time

    def by_unit() -> Array:
        return np.asarray(
            in_time[np.argsort(rng.permutation(codes.max() + 1)[codes[in_time]], kind="stable")]
        )

    shuffled = np.empty((rows, len(columns)), X.dtype)
    for at, column in enumerate(columns):
        if structure.groups is None and times is not None:
            source, place = np.roll(in_time[::-1], rng.integers(rows)), in_time
        else:
            source, place = by_unit(), by_unit()
        shuffled[place, at] = cells(X, source, np.array([column]))[:, 0]
    return columns, shuffled
