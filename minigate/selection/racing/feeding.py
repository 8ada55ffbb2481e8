"""What a network is fed: its inputs, the rows of each step, and noise."""

import math
from collections.abc import Callable

import numpy as np

from minigate.autograd import Array
from minigate.selection.inputs.problem import Problem
from minigate.selection.inputs.scaling import CURVE_SIZE

_BATCH = 128


def inputs_of(problem: Problem, columns: Array, curves: int) -> Array:
    """The network's inputs, row by row, with each column followed by its curves."""
    inputs = np.empty((problem.rows, len(columns), 1 + curves), np.float32)
    inputs[:, :, 0] = problem.values[columns].T
    if curves:
        inputs[:, :, 1:] = CURVE_SIZE * problem.curves(columns, range(2, 2 + curves)).transpose(
            2, 0, 1
        )
    return inputs.reshape(problem.rows, -1)


def draw_batches(weights: Array, steps: int, rng: np.random.Generator) -> Array:
    """The rows of each step. Every pass over the table draws each row as often as its weight."""
    size = min(_BATCH, len(weights))
    passes = math.ceil(steps * size / len(weights))
    marks = np.arange(len(weights)) + rng.random((passes, 1))
    rows = np.searchsorted(np.cumsum(weights)[:-1], marks)
    return rng.permuted(rows, axis=1).ravel()[: steps * size].reshape(steps, size)


def noise_adder(size: int, scale: float, rng: np.random.Generator) -> Callable[[Array], Array]:
    """A function that adds noise to a batch. Fresh noise would cost more than the step itself."""
    if not scale:
        return lambda batch: batch
    noise = scale * rng.standard_normal(size + 4096, np.float32)

    def add(batch: Array) -> Array:
        batch += noise[int(4096 * rng.random()) :][: batch.size].reshape(batch.shape)
        return batch

    return add
