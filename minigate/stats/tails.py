"""How often a useless column can be chosen, by the bound of Shah and Samworth (2013)."""

import math

import numpy as np
from scipy.optimize import brentq

from minigate.autograd import Array

_ROUNDING = 1e-9  # More than the relative error of a tail, so that none is understated.
_LEAST_MEAN = 1e-30  # A mean of 0 has no power law.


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
    the next, and then none. Each tail peaks where that part is whole, so each end is tried with
    the one a that gives it the mean.
    """
    mean, tails = max(mean_share * most, _LEAST_MEAN), np.zeros(most + 1)
    first = math.ceil(2 * mean) + 1  # The bound says nothing about counts nearer the mean.
    for end in range(first, most + 1):
        chances = _power_law(mean, end, power)
        tails[: end + 1] = np.maximum(tails[: end + 1], chances[::-1].cumsum()[::-1])
    tails[:first] = 1
    return np.minimum(tails * (1 + _ROUNDING), 1)


def _power_law(mean: float, end: int, power: int) -> Array:
    """Chances in proportion to (a + i)^−power for i from 0 to `end`, with a mean below end / 2."""
    counts = np.arange(end + 1)

    def weights(log_a: float) -> Array:
        return np.asarray((1 + counts * math.exp(-log_a)) ** -power)

    def excess(log_a: float) -> float:
        """On a log scale it is nearly linear, so the root takes few steps."""
        each = weights(log_a)
        return math.log(each @ counts / each.sum() / mean)

    found = weights(brentq(excess, -40, 25))  # From all the weight on 0, to an even spread.
    return np.asarray(found / found.sum())
