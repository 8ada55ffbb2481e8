"""What the search's networks share: their inputs, their batches and their optimizer."""

import math
from collections.abc import Iterator

import numpy as np

from minigate.autograd import Array, Tensor, constant
from minigate.encoding import CURVE_SIZE
from minigate.nn import MLP, AdamW

from .problem import RANKS, Problem
from .settings import Settings

_BATCH = 128
_RATE = 0.01


def inputs_of(problem: Problem, columns: Array, settings: Settings, flag: bool = False) -> Array:
    """With shape (rows, columns, inputs): a value, cosines of its rank and perhaps a constant."""
    room = min(settings.inputs, 2 * problem.rows) // len(columns) - 1
    turns = np.arange(1, 2 + min(settings.curves - 2, max(room, 0)))
    table = CURVE_SIZE * np.cos(np.pi * RANKS[:, None] * turns)
    table = np.column_stack([table, *[np.full(len(table), 0.5)] * flag]).astype(np.float32)
    inputs: Array = table.take(problem.bins[columns].T, axis=0)
    inputs[:, :, 0] = problem.values[columns].T
    return inputs


def new_network(
    problem: Problem, widths: list[int], decay: float, rng: np.random.Generator, group: int = 1
) -> tuple[MLP, AdamW]:
    """`widths` are those of the inputs and the hidden layers."""
    outputs = 1 if problem.task.name == "survival" else problem.target.shape[1]
    network = MLP(widths[0], widths[1:], outputs, rng, group=group, first_scale=0.3)
    return network, AdamW(network.parameters(), _RATE, decay, (0.9, 0.99), np.float32)


def batches(
    problem: Problem, weights: Array, steps: int, optimizer: AdamW, rng: np.random.Generator
) -> Iterator[tuple[Array, Tensor]]:
    """The rows and targets of each step. Each pass draws a row about as often as its weight.

    The optimizer's rate falls to zero over the last steps.
    """
    size = min(_BATCH, len(weights))
    marks = np.arange(len(weights)) + rng.random((math.ceil(steps * size / len(weights)), 1))
    drawn: Array = np.searchsorted(np.cumsum(weights / weights.mean(), dtype=float)[:-1], marks)
    drawn = rng.permuted(drawn, axis=1).ravel()[: steps * size].reshape(steps, size)
    for step, rows in enumerate(drawn):
        optimizer.rate = _RATE * min(1, (1 - step / steps) / 0.3)
        yield rows, constant(problem.target.take(rows, 0))


class Jitter:
    """Adds noise to a batch, in place. Fresh noise would cost more than the step itself."""

    def __init__(self, width: int, scale: float, rng: np.random.Generator):
        self.rng = rng
        self.noise = np.float32(scale) * rng.standard_normal(_BATCH * width + 4096, np.float32)

    def __call__(self, batch: Array) -> Array:
        batch += self.noise[int(4096 * self.rng.random()) :][: batch.size].reshape(batch.shape)
        return batch
