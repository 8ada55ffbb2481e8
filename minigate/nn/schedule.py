"""What the search's and the predictors' training shares: a network, its batches and its rate."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from minigate.autograd import Array

from .network import MLP
from .optimizers import AdamW

BATCH = 128
_RATE = 0.01


def new_network(
    widths: Sequence[int], decay: float, rng: np.random.Generator, group: int = 1
) -> tuple[MLP, AdamW]:
    """`widths` are those of the inputs, the hidden layers and the outputs."""
    network = MLP(widths[0], widths[1:-1], widths[-1], rng, group=group, first_scale=0.3)
    return network, AdamW(network.parameters(), _RATE, decay, (0.9, 0.99), np.float32)


def batches(
    weights: Array, steps: int, optimizer: AdamW, rng: np.random.Generator, fading: float = 0.3
) -> Iterator[Array]:
    """The rows of each step. Each pass draws a row about as often as its weight.

    The optimizer's rate falls to zero over the last `fading` share of the steps.
    """
    size = min(BATCH, len(weights))
    marks = np.arange(len(weights)) + rng.random((math.ceil(steps * size / len(weights)), 1))
    drawn: Array = np.searchsorted(np.cumsum(weights / weights.mean(), dtype=float)[:-1], marks)
    drawn = rng.permuted(drawn, axis=1).ravel()[: steps * size].reshape(steps, size)
    for step, rows in enumerate(drawn):
        optimizer.rate = _RATE * min(1, (1 - step / steps) / fading)
        yield rows
