"""What the search's networks share: their inputs, their outputs and their noise."""

import numpy as np

from minigate.autograd import Array
from minigate.encoding import CURVE_SIZE
from minigate.nn.schedule import BATCH

from .problem import RANKS, Problem
from .settings import Settings


def inputs_of(problem: Problem, columns: Array, settings: Settings, flag: bool = False) -> Array:
    """With shape (rows, columns, inputs): a value, cosines of its rank and perhaps a constant."""
    room = min(settings.inputs, 2 * problem.rows) // len(columns) - 1
    turns = np.arange(1, 2 + min(settings.curves - 2, max(room, 0)))
    table = CURVE_SIZE * np.cos(np.pi * RANKS[:, None] * turns)
    table = np.column_stack([table, *[np.full(len(table), 0.5)] * flag]).astype(np.float32)
    inputs: Array = table.take(problem.bins[columns].T, axis=0)
    inputs[:, :, 0] = problem.values[columns].T
    return inputs


def outputs_of(problem: Problem) -> int:
    return 1 if problem.task.name == "survival" else int(problem.target.shape[1])


class Jitter:
    """Adds noise to a batch, in place. Fresh noise would cost more than the step itself."""

    def __init__(self, width: int, scale: float, rng: np.random.Generator):
        self.rng = rng
        self.noise = np.float32(scale) * rng.standard_normal(BATCH * width + 4096, np.float32)

    def __call__(self, batch: Array) -> Array:
        batch += self.noise[int(4096 * self.rng.random()) :][: batch.size].reshape(batch.shape)
        return batch
