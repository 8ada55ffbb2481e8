"""Gates: one trainable switch for each column."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Self

import numpy as np
from scipy.special import ndtr

from minigate.autograd import Array, Tensor, clip, normal_cdf


class Gate(ABC):
    """A switch for each column. Training code knows a gate by these methods only.

    `parameter` has one entry, or one row, for each column. Raising it opens the gate.
    """

    parameter: Tensor

    @abstractmethod
    def sample(self, noise: Array) -> Tensor:
        """z in training. The randomness is an argument, so that a test can freeze it."""

    @abstractmethod
    def inference(self) -> Array:
        """z after training, with no noise."""

    @abstractmethod
    def penalty(self) -> Tensor:
        """Ω: a sum over columns that grows as gates open."""

    @abstractmethod
    def openness(self) -> Array:
        """For each column, how open its gate is, from 0 to 1."""

    def noise(self, rng: np.random.Generator) -> Array:
        """One draw of what `sample` takes."""
        return rng.standard_normal(self.parameter.shape, self.parameter.dtype)

    def anneal(self, progress: float) -> None:  # noqa: B027
        """Hear how far training has come, from 0 to 1. A gate with a temperature cools here."""

    def shift(self, amount: float | Array) -> None:
        """Move the gates toward open (closed if negative): all alike, or each by its own amount."""
        self.parameter.data += amount

    def take(self, columns: Array) -> Self:
        """A new gate over these columns only, each in its present state."""
        subset = copy(self)
        subset.parameter = Tensor(self.parameter.data[columns], requires_grad=True)
        return subset


class StochasticGate(Gate):
    """z = clip(μ + σε, 0, 1), with ε standard normal (Yamada et al. 2020). μ is `parameter`."""

    def __init__(self, columns: int, mu: float = 0.5, sigma: float = 0.5):
        if not 0 < sigma < np.inf:
            raise ValueError(f"sigma must be a positive number, not {sigma}")
        self.parameter = Tensor(np.full(columns, mu), requires_grad=True)
        self.sigma = float(sigma)

    def sample(self, noise: Array) -> Tensor:
        return clip(self.parameter + self.sigma * noise, 0, 1)

    def inference(self) -> Array:
        return self.parameter.data.clip(0, 1)

    def penalty(self) -> Tensor:
        return normal_cdf(self.parameter / self.sigma).sum()

    def openness(self) -> Array:
        return np.asarray(ndtr(self.parameter.data / self.sigma))
