"""The statistics that all scans share.

A surprise is -ln(p · tests): the log of how much rarer a result is than the best that chance
would give in that many tests. Near 0 is ordinary luck; 4.6 is a one in a hundred.
"""

import math

import numpy as np

from minigate.autograd import Array

TINY = np.float32(1e-20)
_TAME = 5.0  # A kurtosis. That of a normal column is 3.


def surprise(chi_square: Array, freedom: int | Array, tests: float) -> Array:
    """From Chernoff's bound on the tail of chi-square, with its leading correction.

    Unlike p itself, this neither underflows nor costs more than the scan.
    """
    excess = np.maximum(chi_square / freedom - 1, 0)
    exponent = freedom * (excess - np.log1p(excess)) / 2
    return np.asarray(exponent + np.log1p(np.sqrt(np.pi * freedom) * excess) - math.log(tests))


def score_test(sums: Array, weighted_squares: Array, squares: Array | float) -> Array:
    """(Σ r·b)² over the larger of Σ r²b² and Σ b², for a residual r and a column function b.

    The first divisor is not fooled by long tails, nor the second by rare classes.
    """
    return np.asarray(sums**2 / (np.maximum(weighted_squares, squares) + TINY))


def bounded(sums: Array, squares: Array, reach: Array) -> Array:
    """The chi-square with the tail of Bennett's bound, for terms no larger than `reach`.

    It holds however few the terms are, as when a rare flag meets a rare class.
    """
    excess = reach * np.abs(sums, dtype=float) / squares
    return np.asarray(2 * squares / reach**2 * ((1 + excess) * np.log1p(excess) - excess))


def is_tame(values: Array) -> Array:
    """Whether each standardised row lacks long tails, so that no few entries can sway a sum."""
    return np.asarray(np.mean(np.square(np.square(values)), axis=-1) < _TAME)


def directions(residual: Array, most: int) -> Array:
    """The residual's strongest uncorrelated parts, each a row with mean 0 and variance 1."""
    centred = residual - residual.mean(axis=0, dtype=np.float64)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    strong = np.flatnonzero(variances > max(1e-4 * variances.max(initial=0), 1e-10))[::-1][:most]
    parts = centred @ (axes[:, strong] / np.sqrt(variances[strong]))
    return np.ascontiguousarray(parts.T, np.float32)
