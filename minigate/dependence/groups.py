"""A column whose repeated values mark the rows of one subject, customer or site."""

import math

import numpy as np

from minigate.autograd import Array
from minigate.encoding import components
from minigate.stats.structure import FEWEST_GROUPS, codes_of

from .glance import Glance

MANY_LEVELS = 50  # So many labels are names. Other columns need as many values, or √rows if less.
_FEWEST_ALIKE = 1.5  # Rows in the average row's group, for those. Fewer hardly move a test.
_LARGEST = 0.25  # The share of the rows in one group, for those.
_ALIKE = 0.25  # The mean correlation within groups, over the other columns.
_SURE, _LIKELY = 4.5, 3  # Standard errors; fewer if the name already suggests groups.
_PAIRS, _COMPARED = 200, 24  # For a column that does not look like an identifier.


def find_groups(glance: Glance, is_named: Array, neighbours: Array) -> int | None:
    """The glance's column whose ties are most alike in the other columns, if any is.

    One that looks like an identifier needs only one other column to agree. If it `is_named` like
    one, the target will do.
    `neighbours` are the glance's rows in the order of time.
    """
    rows, ranked = len(glance.rows), glance.sorted
    reach, is_label = (
        math.ceil(_LARGEST * rows),
        is_named | (glance.kinds[glance.columns] >= MANY_LEVELS),
    )
    is_candidate = (glance.levels >= FEWEST_GROUPS) & (
        glance.filled - glance.levels >= FEWEST_GROUPS
    )
    is_candidate &= is_named | ~(ranked[:, reach:] == ranked[:, :-reach]).any(axis=1)
    is_candidate &= is_label | (glance.levels >= min(MANY_LEVELS, rows**0.5))
    # Two rows of one group are both in the glance less often than one is.
    ties = (glance.filled - glance.levels) * len(glance.y) / rows
    is_candidate &= ~glance.is_date & (is_label | (2 * ties >= (_FEWEST_ALIKE - 1) * rows))
    if not is_candidate.any():
        return None
    varied = np.flatnonzero(glance.scores.any(axis=1))
    some = varied[:: 1 + len(varied) // (_COMPARED + 1)]
    scores, found = glance.scores.T.copy(), {}
    few = np.ascontiguousarray(scores[:, some])
    for at in np.flatnonzero(is_candidate).tolist():
        others, compared = (scores[:, varied], varied) if is_label[at] else (few, some)
        if is_named[at]:
            target = components(codes_of(glance.y[glance.rows, 0])[:, None])
            others, compared = (
                np.hstack([others, target.T]),
                np.append(compared, [-1] * len(target)),
            )
        pairs = _pairs(glance.values[at], 5 * _PAIRS if is_label[at] else _PAIRS)
        first, same, next_level = others[pairs][:, :, compared != at]
        if len(first) < FEWEST_GROUPS or not first.size:
            continue
        # Rows of the next level are as alike if the column is a measurement that the others follow.
        gains = (np.square(first - next_level) - np.square(first - same)) / 2
        if is_label[at]:
            if _standard_errors(gains).max() > (_LIKELY if is_named[at] else _SURE):
                found[at] = 1 + gains.mean()
        elif gains.mean() > _ALIKE and _standard_errors(gains.mean(axis=1)) > _SURE:
            # An hour of the day has alike rows too, but in a series its neighbours are more so.
            borders = np.flatnonzero(np.diff(glance.values[at, neighbours]))
            steps = few[neighbours[borders]] - few[neighbours[borders + 1]]
            if np.square(steps[:, some != at]).mean() > np.square(first - same).mean():
                # Of columns that give the same groups, a label is likelier the identifier.
                found[at] = gains.mean() + 0.2 * glance.is_whole[at]
    return max(found, key=found.__getitem__, default=None)


def series_labels(glance: Glance, is_named: Array, times: Array | None) -> int | None:
    """A column that may tell a few series apart, by its name or by never repeating at one time."""
    few = np.flatnonzero((glance.levels > 1) & (glance.levels < FEWEST_GROUPS))
    clocks = glance.values[glance.is_date] if times is None else times[None, glance.rows]
    for codes in map(codes_of, clocks):
        if codes.max() < 0.75 * len(codes):
            for at in few.tolist():
                pairs = codes * (FEWEST_GROUPS + 1) + codes_of(glance.values[at])
                if len(np.unique(pairs)) > 0.95 * len(codes):
                    return at
    return next(iter(few[is_named[few]].tolist()), None)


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
