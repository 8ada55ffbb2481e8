"""Scalings that are learned from training rows, and then applied to any row."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from minigate.autograd import Array
from minigate.selection.scaling import describe, waves

_KNOTS = 257


@dataclass(frozen=True)
class Standardiser:
    """To mean 0 and variance 1, column by column."""

    size: Array  # Dividing by this first keeps squares from overflowing.
    mean: Array
    spread: Array

    @classmethod
    def learn(cls, X: Array) -> Self:
        size = np.maximum(np.abs(X).max(axis=0), np.finfo(float).tiny)
        return cls(size, (X / size).mean(axis=0), np.maximum((X / size).std(axis=0), 1e-15))

    def __call__(self, X: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.asarray((X / self.size - self.mean) / self.spread)

    def undo(self, scaled: Array) -> Array:
        return np.asarray((scaled * self.spread + self.mean) * self.size)


@dataclass(frozen=True)
class Encoder:
    """Gives each column as its standardised value, a correction for long tails, and curves."""

    standardise: Standardiser
    knots: Array  # Quantiles of each column, with shape (columns, knots).
    corrections: Array  # At each knot: the value that the search saw, less the standardised one.
    ranks: Array
    curves: int

    @classmethod
    def learn(cls, X: Array, curves: int) -> Self:
        standardise, (values, ranks, order) = Standardiser.learn(X), describe(X.T)
        rows = order[:, np.linspace(0, len(X) - 1, _KNOTS).astype(np.intp)]
        knots, corrections, ranks = (
            np.take_along_axis(each, rows, axis=1)
            for each in (X.T, values - standardise(X).T, ranks)
        )
        return cls(standardise, knots, corrections, ranks, curves)

    def __call__(self, X: Array) -> Array:
        """The network's inputs, row by row."""
        low, high = self.standardise(self.knots[:, [0, -1]].T)
        inputs = np.empty((*X.shape, 2 + self.curves), np.float32)
        # Lines carry on for one range beyond the training rows, and no further.
        inputs[..., 0] = self.standardise(X).clip(2 * low - high, 2 * high - low)
        for at, (column, knots) in enumerate(zip(X.T, self.knots, strict=True)):
            inputs[:, at, 1] = np.interp(column, knots, self.corrections[at])
            ranks = np.interp(column, knots, self.ranks[at]).astype(np.float32)
            inputs[:, at, 2:] = 0.3 * waves(ranks, range(2, 2 + self.curves)).T
        return inputs.reshape(len(X), X.shape[1] * inputs.shape[2])
