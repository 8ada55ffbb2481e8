"""Gates: one trainable switch for each column. The correlated gate has a file of its own."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from typing import Self

import numpy as np
lazy from scipy.special import expit, ndtr

from minigate.autograd import Array, Tensor, clip, normal_cdf, sigmoid, straight_through

from .checks import require_count, require_number

HALF_OPEN = 0.5


class Gate(ABC):
    """A switch for each column. Training code knows a gate by these names only.

    `parameter` has one entry, or one row, for each column.
    """

    parameter: Tensor
    decay_per_lam = 0.0  # Times λ, the weight decay that `train` gives the model by default.
    keeps_copies = False  # Whether `GateSelector` should keep a column's near copies with it.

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

    def is_open(self) -> Array:
        """Which columns are selected."""
        return self.openness() > HALF_OPEN

    def noise(self, rng: np.random.Generator) -> Array:
        """One draw of what `sample` takes."""
        return rng.standard_normal(self.parameter.shape, self.parameter.dtype)

    def observe(self, X: Array) -> None:  # noqa: B027
        """See the training rows, once, before the first step."""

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


def check_gate(gate: object) -> None:
    """Refuse a gate that no gradient could reach, as it would never learn."""
    if not isinstance(gate, Gate):
        raise ValueError(f"a gate must be a minigate.nn.Gate, not a {type(gate).__name__}")
    with np.errstate(all="ignore"):
        z = gate.sample(gate.noise(np.random.default_rng(0)))
    if not (isinstance(z, Tensor) and z.requires_grad and gate.parameter.requires_grad):
        raise ValueError(
            f"no gradient reaches the parameter of {type(gate).__name__}: make it with "
            "requires_grad=True, and compute `sample` from the tensor and not from its .data"
        )


def _for_each(columns: int, start: float | tuple[float, float]) -> Tensor:
    require_count("the number of columns", columns)
    if not np.isfinite(start).all():
        raise ValueError(f"a gate must start at a finite value, not {start}")
    return Tensor(np.full((columns, *np.shape(start)), start), requires_grad=True)


class StochasticGate(Gate):
    """z = clip(μ + σε, 0, 1), with ε standard normal (Yamada et al. 2020). μ is `parameter`."""

    def __init__(self, columns: int, mu: float = 0.5, sigma: float = 0.5):
        self.parameter = _for_each(columns, mu)
        self.sigma = require_number("sigma", sigma)

    def sample(self, noise: Array) -> Tensor:
        return clip(self.parameter + self.sigma * noise, 0, 1)

    def inference(self) -> Array:
        return self.parameter.data.clip(0, 1)

    def penalty(self) -> Tensor:
        return normal_cdf(self.parameter / self.sigma).sum()

    def openness(self) -> Array:
        return np.asarray(ndtr(self.parameter.data / self.sigma))


class StraightThroughGate(Gate):
    """z = 1 where p = sigmoid(logit) > 0.5, else 0, with the gradient of p (Bengio et al. 2013).

    It starts open: a closed gate would pass no signal for the model to learn from.
    """

    def __init__(self, columns: int, logit: float = 0.5):
        self.parameter = _for_each(columns, logit)

    def sample(self, noise: Array) -> Tensor:
        p = sigmoid(self.parameter)
        return straight_through(p > 0.5, p)

    def inference(self) -> Array:
        return self.is_open().astype(self.parameter.dtype)

    def penalty(self) -> Tensor:
        return sigmoid(self.parameter).sum()

    def openness(self) -> Array:
        return np.asarray(expit(self.parameter.data))


class GumbelGate(Gate):
    """z is a hard sample of "off" or "on", with the gradient of a soft one (Jang et al. 2017).

    `parameter` has a row of two logits for each column: off, then on. It starts open.
    `schedule` maps progress, from 0 to 1, to a temperature. By default that falls to a tenth.
    """

    def __init__(
        self,
        columns: int,
        temperature: float = 1.0,
        schedule: Callable[[float], float] | None = None,
        logits: tuple[float, float] = (0.0, 1.5),
    ):
        self.parameter = _for_each(columns, logits)
        self.temperature, self.schedule = temperature, schedule

    @property
    def temperature(self) -> float:
        """τ at present. Setting it also sets where the next annealing starts."""
        return self._temperature

    @temperature.setter
    def temperature(self, value: float) -> None:
        self._temperature = self._first_temperature = require_number("the temperature", value)

    def anneal(self, progress: float) -> None:
        cooled = (
            self.schedule(progress) if self.schedule else self._first_temperature * 0.1**progress
        )
        self._temperature = require_number("the temperature", cooled)

    def noise(self, rng: np.random.Generator) -> Array:
        """Uniform draws, one for each logit."""
        return rng.random(self.parameter.shape, self.parameter.dtype)

    def sample(self, noise: Array) -> Tensor:
        margin = np.finfo(noise.dtype).eps  # A draw of exactly 0 or 1 would give infinite noise.
        gumbel = -np.log(-np.log(noise.clip(margin, 1 - margin)))
        lead = _lead_of_on(self.parameter + gumbel)
        return straight_through(lead > 0, sigmoid(lead / self.temperature))

    def inference(self) -> Array:
        return self.is_open().astype(self.parameter.dtype)

    def penalty(self) -> Tensor:
        return sigmoid(_lead_of_on(self.parameter)).sum()

    def openness(self) -> Array:
        off, on = self.parameter.data.T
        return np.asarray(expit(on - off))

    def shift(self, amount: float | Array) -> None:
        off, on = self.parameter.data.T
        off -= amount
        on += amount


def _lead_of_on(logits: Tensor) -> Tensor:
    """on − off. The softmax of two logits is the sigmoid of their difference."""
    return logits @ np.array([-1, 1], logits.dtype)


class L1Gate(Gate):
    """z = w and Ω = Σ |w|. w is `parameter`.

    Descent never lands exactly on zero, so after training a |w| up to `threshold` counts as zero.
    """

    # Or the model would grow to make up for a small w, at no cost. Tied to λ, the decay holds the
    # w of a useful column at much the same size whatever λ is.
    decay_per_lam = 0.2

    def __init__(self, columns: int, w: float = 0.5, threshold: float = 0.1):
        self.parameter = _for_each(columns, w)
        self.threshold = require_number("threshold", threshold)

    def sample(self, noise: Array) -> Tensor:
        return self.parameter

    def inference(self) -> Array:
        return np.where(self.is_open(), self.parameter.data, 0)

    def penalty(self) -> Tensor:
        return abs(self.parameter).sum()

    def openness(self) -> Array:
        squares = self.parameter.data**2
        return np.asarray(squares / (squares + self.threshold**2))

    def shift(self, amount: float | Array) -> None:
        """Toward closed, this is the proximal step of Σ |w|: it stops at zero."""
        w = self.parameter.data
        np.copysign(np.maximum(np.abs(w) + amount, 0), w, out=w)
