"""Rows that are like their neighbours, in the table's order or in that of a date.

Rows that were merely sorted are alike too, but only as far as what they were sorted by explains.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, ndtr, ndtri

from minigate.autograd import Array
from minigate.encoding import components
from minigate.stats.columns import indicators
from minigate.stats.covariance import Cosines, Covariance
from minigate.stats.structure import Structure, codes_of, sums_by

from .glance import Glance, runs_of

_LEVEL = 5e-4  # The chance that independent rows are taken for a series, in one order.
_FEWEST_ROWS, _FEWEST_RUNS = 20, 40
_SIGNIFICANT, _RISK = 3.8, 0.05  # About the z that the gates ask for; false picks in a table.
_FEW_LEVELS, _FEWEST_STEPS = 30, 4  # Of a sort key.
_BLOCKS, _BLOCK_ROWS = 30, 8
_FLOOR = 0.02  # Of a column's variance. A smooth function of a sort key leaves less in a block.


class Order(NamedTuple):
    times: Array
    column: int | None  # The glance's column that holds them, if one does.
    autocorrelation: float  # The mean over the columns.


def find_series(glance: Glance, groups: Array | None, given: Array | None) -> Order | None:
    """The order in which the rows are most like their neighbours, if they form a series.

    With `groups`, only what changes within them counts, or what the rows of one date share.
    """
    rows = np.arange(len(glance.y))
    if len(rows) < _FEWEST_ROWS:
        return None
    clocks = np.flatnonzero(glance.is_date)
    clocks = np.union1d(clocks, [at for at in glance.serials if _counts_rows(glance, at)])
    clocks = clocks.astype(np.intp)

    def likeness(times: Array, ties: Array, groups: Array | None) -> float:
        order = rows if times is rows else ties[np.argsort(times[ties], kind="stable")]
        order = order if groups is None else order[np.argsort(groups[order], kind="stable")]
        some = order[runs_of(len(rows))]
        seen = glance if np.array_equal(some, glance.rows) else replace(glance, rows=some)
        return _likeness(seen, clocks, np.zeros(len(some)) if groups is None else groups[some])

    if given is not None:
        return Order(given, None, most) if (most := likeness(given, rows, groups)) else None
    most = in_order = likeness(rows, rows, groups)
    best = Order(rows, None, most) if most else None
    for at in clocks[glance.filled[clocks] > 0.9 * len(glance.rows)].tolist():
        times = glance.column(at)
        steps = np.diff(times)
        if is_in_order := (steps >= 0).all() or (steps <= 0).all():
            if not glance.is_date[at]:
                continue
            # Rows of one date keep the table's order, which must then run the same way.
            times = times if (steps >= 0).all() else -times
        # In any other order, ties are shuffled, or they would bring in the table's sorting.
        ties = rows if is_in_order else np.random.default_rng(0).permutation(len(rows))
        found = in_order if is_in_order else likeness(times, ties, groups)
        found = found or (likeness(times, ties, None) if groups is not None else 0)
        if found and found >= 0.95 * most:
            most, best = found, Order(times, at, found)
    return best


def is_harmless(glance: Glance) -> bool:
    """Whether the table's order matters so little that ignoring it would seldom bring a false pick.

    Many files drift a little. The errors are taken to depend as the target or the columns do.
    """
    y = glance.y[glance.rows, 0]
    target = components(
        indicators(codes_of(y)).T if y.dtype.kind == "i" else codes_of(y)[:, None], 3
    )
    scores = glance.scores[glance.scores.any(axis=1)]
    scores = scores - scores @ target.T / len(y) @ target
    cosines = Cosines(Structure(np.arange(len(y)), times=np.arange(len(y))))
    power = np.square(cosines(scores)) + 1e-12
    spectra = (Covariance.of(each, cosines, 1e-9).variances for each in (target, scores))
    inflation = np.max([power @ each / each.mean() for each in spectra], axis=0) / power.sum(axis=1)
    inflation = 1 + np.maximum(inflation - 1, 0) * len(glance.y) / len(y)  # As a drift's would.
    risk = 2 * ndtr(-_SIGNIFICANT / np.sqrt(inflation)).mean() * glance.X.shape[1]
    return bool(risk < _RISK)


def find_runs(glance: Glance) -> Array | None:
    """Groups of neighbouring rows, in place of a series whose classes are sorted or come in turn.

    Such classes were laid out, and their pattern says nothing of how far the dependence reaches.
    The columns say it: a run is a few times as long as it takes for their means to be unrelated.
    """
    y, rows = glance.y[glance.rows, 0], len(glance.rows)
    if y.dtype.kind != "i":
        return None
    is_key, period = _sort_keys(glance, glance.serials, np.zeros(rows))[0], y.max() + 1
    is_in_turn = np.mean(y[period:] == y[:-period]) > 0.95 > np.mean(y[1:] == y[:-1])
    if not (is_key[-1] or is_in_turn) or is_key[:-1].all():
        return None
    scores = _within_classes(glance.scores[~is_key[:-1]], y)
    for power in range(1, max(rows // _FEWEST_RUNS, 2).bit_length()):
        length = 2**power
        means = scores[:, : rows // length * length].reshape(len(scores), -1, length).mean(axis=2)
        means /= means.std(axis=1, keepdims=True) + 1e-12
        found, is_series = _autocorrelations(means, np.zeros(rows // length), _LEVEL / len(means))
        if not is_series.any():
            break
    # If most columns drift, any may do so with the class; unless they were sorted as well.
    if np.median(found) > 0.5 and not is_key[:-1].any():
        return None
    y, length = glance.y[:, 0], min(4 * length, max(len(glance.y) // _FEWEST_RUNS, 2))
    return codes_of(np.arange(len(y)) // length * period + y * (not is_in_turn))


def _within_classes(scores: Array, y: Array) -> Array:
    return np.asarray(scores - (sums_by(y, scores) / np.maximum(np.bincount(y), 1))[:, y])


def _counts_rows(glance: Glance, at: int) -> bool:
    return bool(np.ptp(glance.values[at] / 2) < len(glance.y))


def _likeness(glance: Glance, clocks: Array, groups: Array) -> float:
    """The mean autocorrelation of the columns, or 0 if none has more than luck would give it."""
    is_key, cells = _sort_keys(glance, clocks, groups)
    is_sorted, is_key = is_key.any(), is_key[:-1]
    sorted_by, is_key[clocks] = np.flatnonzero(is_key), True
    blocks, y = _blocks(cells, _BLOCKS if is_sorted else 1), glance.y[glance.rows, 0]
    if is_key.all() or np.sum(np.diff(blocks) == 0) < _FEWEST_ROWS - 1:
        return 0.0
    scores, chance = glance.scores[~is_key], _LEVEL / np.sum(~is_key) / 2
    found, is_series = _autocorrelations(scores, blocks, chance)
    if is_series.any():  # A column may follow a sort key closely, or classes that come in turn.
        keys, scores = glance.scores[sorted_by], scores[is_series]
        scores = scores - np.linalg.lstsq(keys.T, scores.T)[0].T @ keys
        scores = _within_classes(scores, y) if y.dtype.kind == "i" else scores
        is_series = _autocorrelations(scores, blocks, chance)[1]
    return float(max(found.mean(), 1e-6)) if is_series.any() else 0.0


def _autocorrelations(scores: Array, blocks: Array, chance: float) -> tuple[Array, Array]:
    """Each column's, within the blocks; and whether luck alone has less chance of giving it."""
    starts, rows = np.flatnonzero(np.diff(blocks, prepend=-1)), len(blocks)
    # Neighbours are held against any two rows of their block, so a block's own level is no sign.
    steps, pairs = np.diff(scores, axis=1) * (np.diff(blocks) == 0), rows - len(starts)
    spread = (np.vecdot(scores, scores) - _between(scores, starts)) / pairs
    found = (spread - np.vecdot(steps, steps) / (2 * pairs)) / (spread + _FLOOR)
    # Luck gives more to a column that is near one value in most rows.
    kurtosis = np.mean(np.square(np.square(scores)), axis=1)
    is_series = found * pairs**0.5 > -ndtri(chance) * (1 + kurtosis / pairs**0.5)
    if len(starts) == 1 and rows >= _BLOCKS * _BLOCK_ROWS:  # A slow drift can hide under noise.
        drift = _between(scores, np.arange(_BLOCKS) * rows // _BLOCKS)
        is_series |= drift > chdtri(_BLOCKS - 1, chance) * (1 + kurtosis * _BLOCKS / rows)
    return found, is_series


def _between(scores: Array, starts: Array) -> Array:
    """The sum of squares that the means of these runs explain."""
    sizes = np.diff(starts, append=scores.shape[1])
    return np.asarray(np.square(np.add.reduceat(scores, starts, axis=1)) @ (1 / sizes))


def _sort_keys(glance: Glance, clocks: Array, groups: Array) -> tuple[Array, Array]:
    """Whether the rows are sorted by each column, and by the target; and the runs that they form.

    A later key is sorted only within the levels of the earlier ones.
    """
    y = glance.y[glance.rows, 0]
    values = np.vstack([glance.values, y])
    levels = np.append(glance.levels, len(np.unique(y)))
    is_discrete = np.append(glance.levels <= _FEW_LEVELS, y.dtype.kind == "i")
    rises, falls = values[:, 1:] > values[:, :-1], values[:, 1:] < values[:, :-1]
    is_key, is_inside = np.zeros(len(values), bool), np.diff(groups) == 0
    is_border, is_open = ~is_inside, np.ones(len(values), bool)
    is_open[clocks] = False
    while True:
        up, down = (np.count_nonzero(each & is_inside, axis=1) for each in (rises, falls))
        is_monotone = (np.minimum(up, down) <= 0.05 * (up + down)) & (up + down >= _FEWEST_STEPS)
        # Files that were sorted and then joined have each level in a few runs, in any order.
        is_in_runs = is_discrete & (up + down < 2 * levels) & (up + down < is_inside.sum() / 4)
        is_new = is_open & (up + down > 0) & (is_monotone | is_in_runs)
        is_key, is_open = is_key | is_new, is_open & ~is_new
        if not (is_new & is_discrete).any():
            return is_key, np.append(0, is_border.cumsum())
        is_inside &= ~(rises | falls)[is_new & is_discrete].any(axis=0)
        if np.sum(~is_inside) < len(y) / _BLOCK_ROWS:  # Years and months would leave single rows.
            is_border = ~is_inside


def _blocks(cells: Array, count: int) -> Array:
    """Each run cut into up to so many blocks."""
    starts = np.flatnonzero(np.diff(cells, prepend=-1))
    sizes = np.diff(starts, append=len(cells))
    within = np.arange(len(cells)) - starts.repeat(sizes)
    return np.asarray(
        cells * count
        + within // np.maximum(-(-sizes // count), _BLOCK_ROWS if count > 1 else 1).repeat(sizes)
    )
