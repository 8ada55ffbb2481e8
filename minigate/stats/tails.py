"""How often a useless column can be chosen, by the bound of Shah and Samworth (2013)."""

import math

import numpy as np

from minigate.autograd import Array

_SHAPES = np.geomspace(1e-6, 1e4, 1000)[:, None]


def vote_tails(share: float, pairs: int) -> Array:
    """For 0 to 2·pairs votes: the most chance that a useless column gets so many, or more.

    `share` is the part of all columns that one half-sample selects, on average.
    """
    tails = _tails(share, 2 * pairs, power=4)
    # Each vote beyond half must come from a pair in which both halves chose the column.
    tails[pairs:] = np.minimum(tails[pairs:], _tails(share**2, pairs, power=2))
    return tails


def _tails(mean_share: float, most: int, power: int) -> Array:
    """The heaviest tails of any count up to `most`, with this mean, that is (−1/power)-concave.

    Such a count has chances in proportion to (a + i)^−power as far as some i, then a part of
    the next, and then none. All values of a on a fine grid are tried.
    """
    mean, counts = mean_share * most, np.arange(most + 1)
    tails = np.ones(most + 1)
    first = math.ceil(2 * mean) + 1  # The bound says nothing about counts nearer the mean.
    if first > most:
        return tails
    weights = (1 + counts / _SHAPES) ** -power
    excess = np.cumsum(weights * (counts - mean), axis=1)
    # Each count gets its whole weight, or what is left of it when the mean is reached.
    room = np.hstack([np.zeros_like(_SHAPES), -excess[:, :-1]]) / np.maximum(counts - mean, 1e-300)
    chances = np.where(counts > mean, np.clip(room, 0, weights), weights)
    chances /= chances.sum(axis=1, keepdims=True)
    tails[first:] = chances[:, ::-1].cumsum(axis=1)[:, ::-1].max(axis=0)[first:]
    return tails
