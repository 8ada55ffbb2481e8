"""What the methods do to a table first: centre it, scale it, and shorten it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
lazy from scipy.linalg.lapack import dpstrf

from minigate.autograd import Array

TINY = float(np.finfo(float).tiny)
EPSILON = float(np.finfo(float).eps)


def binary_size(values: Array) -> Array:
    """The largest power of two that is not above each |value|. Dividing by it rounds nothing."""
    return np.asarray(np.ldexp(0.5, np.maximum(np.frexp(values)[1], -1000)))


@dataclass(frozen=True)
class Standardiser:
    """To mean 0 and variance 1, column by column. A constant column becomes zeros."""

    size: Array  # Dividing by this first keeps squares from overflowing or vanishing.
    mean: Array  # This and the spread are in units of `size`.
    spread: Array
    varies: Array

    @classmethod
    def learn(cls, X: Array) -> tuple[Self, Array]:
        """The standardiser, and X standardised."""
        low, high = X.min(axis=0).astype(float), X.max(axis=0).astype(float)
        size, varies = binary_size(np.maximum(-low, high)), low < high
        scaled = X / size
        mean = np.where(varies, means_of(scaled), low / size)
        scaled -= mean
        spread = np.where(varies, np.sqrt(sums_of_squares(scaled) / len(X)), 1)
        scaled /= spread
        return cls(size, mean, spread, varies), scaled

    @property
    def centre(self) -> Array:
        return np.asarray(self.mean * self.size)

    @property
    def unit(self) -> Array:
        return np.asarray(self.spread * self.size)

    def __call__(self, X: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.asarray((X / self.size - self.mean) / self.spread)

    def undo(self, scaled: Array) -> Array:
        return np.asarray((scaled * self.spread + self.mean) * self.size)


def means_of(X: Array) -> Array:
    """Of the columns. A product does this several times as fast as `mean`."""
    return np.asarray(np.ones(len(X)) @ X / len(X))


def sums_of_squares(X: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->j", X, X))


def compressed(X: Array, y: Array) -> tuple[Array, Array]:
    """A tall table in no more rows than it has columns, with every sum of products unchanged.

    Least squares sees nothing else, so a solver then never touches the original rows again.
    """
    if len(X) <= 2 * X.shape[1]:
        return X, y
    products = y @ X
    gram = np.block([[X.T @ X, products[:, None]], [products, y @ y]])
    factor, order, rank, _ = dpstrf(gram)  # Pivoted Cholesky, which allows dependent columns.
    rows = np.triu(factor[: max(rank, 1)])[:, np.argsort(order)]
    return np.ascontiguousarray(rows[:, :-1]), rows[:, -1].copy()


def indicators(codes: Array) -> Array:
    """A row of 0 and 1 for each class against the rest. Two classes need only one."""
    classes = np.arange(codes.max() + 1)
    return np.asarray(codes == classes[int(len(classes) == 2) :, None], float)


def cross_entropies(logits: Array, y: Array) -> Array:
    """For each row, with a y of 0 or 1. This form is several times as fast as logaddexp."""
    return np.asarray(np.log(1 + np.exp(-np.abs(logits))) + np.maximum(logits, 0) - logits * y)


def sample_rows(y: Array, most: int, rng: np.random.Generator) -> Array:
    """Shuffled rows, so that the order within ties says nothing about the target.

    Past `most` rows, common values of the target give up theirs first, and rare ones survive.
    """
    rows = np.arange(len(y))
    if len(y) > most:
        _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        rows = np.argpartition(rng.exponential(size=len(y)) * counts[codes], most)[:most]
    return rng.permutation(rows)


def effective_rows(weights: Array) -> float:
    """How many rows of equal weight these are worth: Kish's effective sample size."""
    weights = weights / weights.max()
    return float(weights.sum(dtype=float) ** 2 / np.square(weights).sum(dtype=float))


def in_proportion(weights: Array, count: int) -> Array:
    """So many rows, each about as often as its share of the weight."""
    ends = weights.cumsum(dtype=float)
    return np.asarray(np.searchsorted(ends, (np.arange(count) + 0.5) * (ends[-1] / count)))
