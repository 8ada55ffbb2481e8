"""Optimizers. Each takes the gradients that `backpropagate` returns, and moves its tensors."""

import math
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike

from minigate.autograd import Array, Tensor

from .checks import require_number


class Optimizer(Protocol):
    def step(self, gradients: Mapping[Tensor, Array]) -> None: ...


class AdamW:
    """Adam with decoupled weight decay (Loshchilov and Hutter 2019).

    It moves its tensors into one flat array, so that a step costs a dozen NumPy calls in all.
    With `dtype`, they take that precision, which spares a conversion at every step.
    `l2` is the classical weight decay, the gradient of l2/2 · Σ values².
    """

    def __init__(
        self,
        tensors: Sequence[Tensor],
        rate: float = 0.001,
        decay: float = 0.0,
        betas: tuple[float, float] = (0.9, 0.999),
        dtype: DTypeLike | None = None,
        l2: float = 0.0,
    ):
        self.tensors, self.betas, self.steps = list(tensors), betas, 0
        self.rate = require_number("a learning rate", rate, zero_allowed=True)
        self.decay = require_number("the weight decay", decay, zero_allowed=True)
        self.l2 = require_number("the weight decay", l2, zero_allowed=True)
        values = np.concatenate([tensor.data for tensor in tensors], axis=None, dtype=dtype)
        self._adopt(values, np.zeros_like(values), np.zeros_like(values))

    def _adopt(self, values: Array, velocity: Array, squares: Array) -> None:
        self.values, self.velocity, self.squares = values, velocity, squares
        start = 0
        for tensor in self.tensors:
            tensor.data = values[start : start + tensor.size].reshape(tensor.shape)
            start += tensor.size

    def step(self, gradients: Mapping[Tensor, Array]) -> None:
        """A tensor that is missing from `gradients` has a gradient of zero."""
        self.steps += 1
        first, second = self.betas
        parts = [gradients[t] if t in gradients else np.zeros_like(t.data) for t in self.tensors]
        work = np.concatenate(parts, axis=None)
        if self.l2:
            work += self.l2 * self.values
        self.velocity *= first
        self.velocity += work
        work *= work
        self.squares *= second
        self.squares += work
        # Both are decaying sums. Dividing by the sum of their weights makes them unbiased means.
        velocity_weight = (1 - first**self.steps) / (1 - first)
        root_weight = math.sqrt((1 - second**self.steps) / (1 - second))
        np.sqrt(self.squares, out=work)
        work += 1e-8 * root_weight
        np.divide(self.velocity, work, out=work)
        work *= self.rate * root_weight / velocity_weight
        if self.decay:
            self.values *= 1 - self.rate * self.decay
        self.values -= work
        if not self.steps % 100:
            # Behind a closed gate, momentum would decay into subnormal numbers, which are slow.
            self.velocity *= np.abs(self.velocity) > 1e-25

    def keep_rows(self, tensor: Tensor, rows: Array) -> None:
        """Shrink one tensor, and what is remembered of it, to the rows marked True."""
        kept = np.concatenate(
            [
                np.repeat(rows, each.size // len(rows))
                if each is tensor
                else np.ones(each.size, bool)
                for each in self.tensors
            ]
        )
        tensor.data = tensor.data[rows]
        self._adopt(self.values[kept], self.velocity[kept], self.squares[kept])


class SharedMomentum:
    """Momentum, divided by one running RMS that all elements share.

    Adam would scale each gate by its own RMS, and so move useless gates as fast as useful ones.
    """

    def __init__(self, tensor: Tensor, rate: float):
        self.tensor, self.rate = tensor, rate
        self.velocity = np.zeros_like(tensor.data)
        self.squares = self.weight = 0.0

    def step(self, gradients: Mapping[Tensor, Array]) -> None:
        gradient = gradients[self.tensor]
        self.velocity *= 0.9
        self.velocity += gradient
        self.squares = 0.99 * self.squares + float(np.vdot(gradient, gradient)) / gradient.size
        self.weight = 0.99 * self.weight + 1
        rms = math.sqrt(self.squares / self.weight) + 1e-12
        self.tensor.data -= self.velocity * (0.1 * self.rate / rms)

    def follow(self, tensor: Tensor, rows: Array) -> None:
        """Carry on with a new tensor that holds these rows of the old one."""
        self.tensor, self.velocity = tensor, self.velocity[rows]
