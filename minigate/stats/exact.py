"""Matrix products with extra digits, from ordinary ones.

Numbers that share a grid and have few bits multiply and add with no rounding at all. So each factor
is cut into such parts, and only the small remainders are rounded (Ozaki, Ogita, Oishi and Rump).
"""

import numpy as np

from minigate.autograd import Array

from .columns import binary_size

_VECTOR_BITS = 12


def _leading(values: Array, size: Array | float, bits: int) -> Array:
    """Each value, which is below 2·size, rounded to a grid of `bits` bits."""
    shift = size * 2.0 ** (54 - bits) * 0.75
    leading: Array = values + shift
    leading -= shift
    return leading


def product(A: Array, B: Array) -> Array:
    """A @ B with about seven more digits to lose to cancellation. Entries of A are below 2."""
    bits = (52 - A.shape[1].bit_length()) // 2
    a, b = _leading(A, 1.0, bits), _leading(B, binary_size(np.abs(B).max(axis=0)), bits)
    return np.asarray(a @ b + (a @ (B - b) + (A - a) @ B))


class Residuals:
    """y − Aθ, and Aᵀ times that, each with about ten more digits. Entries of A are below 2."""

    def __init__(self, A: Array, y: Array):
        self.leading = _leading(A, 1.0, 52 - _VECTOR_BITS - max(A.shape).bit_length())
        self.rest, self.y = A - self.leading, y

    def __call__(self, theta: Array) -> tuple[Array, Array]:
        high, low = _total([self.y, *(_parts(-theta) @ self.leading.T), self.rest @ -theta])
        parts = _parts(high)
        parts[-1] += low
        return high, _total([*(parts @ self.leading), high @ self.rest])[0]


def _parts(vector: Array) -> Array:
    """Rows that add up to the vector. All but the last, which is tiny, have few bits."""
    parts, size = np.empty((5, len(vector))), binary_size(np.abs(vector).max())
    for at in range(4):
        parts[at] = _leading(vector, size / 2 ** (at * _VECTOR_BITS), _VECTOR_BITS)
        vector = vector - parts[at]
    parts[4] = vector
    return parts


def _total(terms: list[Array]) -> tuple[Array, Array]:
    """The sum, and what rounding took from it (Knuth's two-sum)."""
    total, lost = terms[0], np.zeros_like(terms[0])
    for term in terms[1:]:
        before, total = total, total + term
        added = total - before
        lost += (before - (total - added)) + (term - added)
    rounded = total + lost
    return rounded, lost - (rounded - total)
