"""A column whose repeated values mark the rows of one subject, customer or site."""

import math

import numpy as np

from minigate.autograd import Array

from .glance import Glance

_FEWEST = 8  # Groups. A column with fewer levels is a category, which the search adjusts for.
_FEWEST_UNNAMED = 50  # The same if it does not look like an identifier, or √rows if that is less.
_FEWEST_ALIKE = 1.5  # Rows in the average row's group, if it does not. Fewer hardly move a test.
_LARGEST = 0.25  # Share of the rows in one group.
_ALIKE = 0.25  # The mean correlation within groups, over the other columns.
_SURE = 4.5  # Standard errors.
_PAIRS, _COMPARED = 200, 24  # For a column that does not look like an identifier.


def find_groups(glance: Glance, is_named: Array, neighbours: Array) -> int | None:
    """The glance's column whose ties are most alike in the other columns, if any is.

    A column that `is_named` like an identifier needs only one other column to agree.
    `neighbours` are the glance's rows in the order of time.
    """
    rows, ranked = len(glance.rows), glance.sorted
    reach = math.ceil(_LARGEST * rows)
    is_candidate = (glance.levels >= _FEWEST) & (glance.filled - glance.levels >= _FEWEST)
    is_candidate &= ~(ranked[:, reach:] == ranked[:, :-reach]).any(axis=1)
    is_candidate &= is_named | (glance.levels >= min(_FEWEST_UNNAMED, rows**0.5))
    # Two rows of one group are both in the glance less often than one is.
    ties = (glance.filled - glance.levels) * len(glance.y) / rows
    is_candidate &= ~glance.is_date & (is_named | (2 * ties >= (_FEWEST_ALIKE - 1) * rows))
    if not is_candidate.any():
        return None
    varied = np.flatnonzero(glance.scores.any(axis=1))
    some = varied[:: 1 + len(varied) // (_COMPARED + 1)]
    scores, found = glance.scores.T.copy(), {}
    few = np.ascontiguousarray(scores[:, some])
    for at in np.flatnonzero(is_candidate).tolist():
        others, compared = (scores[:, varied], varied) if is_named[at] else (few, some)
        pairs = _pairs(glance.values[at], 5 * _PAIRS if is_named[at] else _PAIRS)
        first, same, next_level = others[pairs][:, :, compared != at]
        if len(first) < _FEWEST or not first.size:
            continue
        # Rows of the next level are as alike if the column is a measurement that the others follow.
        gains = (np.square(first - next_level) - np.square(first - same)) / 2
        if is_named[at]:
            if _standard_errors(gains).max() > _SURE:
                found[at] = 1 + gains.mean()
        elif gains.mean() > _ALIKE and _standard_errors(gains.mean(axis=1)) > _SURE:
            # An hour of the day has alike rows too, but in a series its neighbours are more so.
            borders = np.flatnonzero(np.diff(glance.values[at, neighbours]))
            steps = few[neighbours[borders]] - few[neighbours[borders + 1]]
            if np.square(steps[:, some != at]).mean() > np.square(first - same).mean():
                # Of columns that give the same groups, a label is likelier the identifier.
                found[at] = gains.mean() + 0.05 * glance.is_whole[at]
    return max(found, key=found.__getitem__, default=None)


def _pairs(labels: Array, most: int) -> Array:
    """Triples of rows, spread evenly over the levels: two of one level, and one of the next."""
    order = np.argsort(labels)[: np.count_nonzero(~np.isnan(labels))]
    starts = np.flatnonzero(np.diff(labels[order], prepend=np.nan) != 0)
    sizes = np.diff(starts, append=len(order))
    depth = np.arange(len(order)) - starts.repeat(sizes)
    ends = (starts + sizes).repeat(sizes)
    at = np.flatnonzero((depth % 2 == 0) & (np.arange(len(order)) + 1 < ends))
    at = at[np.argsort(depth[at], kind="stable")[:most]]
    return np.asarray(order[np.array([at, at + 1, (ends[at] + depth[at]) % len(order)])])


def _standard_errors(gains: Array) -> Array:
    """How far their mean is above 0."""
    return np.asarray(gains.mean(axis=0) * len(gains) ** 0.5 / (gains.std(axis=0) + 0.1))
