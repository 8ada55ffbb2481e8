"""A network learns what ridge regressions miss. Each row of a batch shows it one of them."""

from copy import deepcopy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from minigate.autograd import Array, Tensor, constant
from minigate.nn import MLP, descend
from minigate.nn.schedule import batches, new_network
from minigate.stats.columns import TINY

from .lesson import Lesson
from .linear import Linear

_TRUSTS = (0.5, 1.0)
_LUCK = 4.0  # In rows' worth of loss. The best of many checks gains so much by chance.
_ROWS_AT_FULL_DECAY = 1000


class Schedule(NamedTuple):
    steps: int
    steps_per_check: int
    patience: int  # Checks.
    progress: float  # Of the held-out loss. A check that gains no more uses up patience.


@dataclass
class Corrected:
    linear: Linear
    mask: Array  # Of the inputs that the network sees.
    network: MLP | None = None  # As it was when it served this regression best.
    trust: float = 0.0

    def __call__(self, inputs: Array, seen: Array) -> Array:
        linear = self.linear(inputs)
        if self.network is None:
            return linear
        correction = _correction(self.network, inputs[seen].T * self.mask, linear)
        return np.asarray(linear + self.trust * correction.data)


def _correction(network: MLP, masked: Array, linear: Array) -> Tensor:
    """The network also hears what the ridge says, and so can bend it."""
    return network(constant(np.concatenate([masked, np.arcsinh(linear)], axis=1)))


class Trainer:
    """Trains the network, and gives it to each model that it helps on the `checked` rows."""

    def __init__(
        self,
        models: list[Corrected],
        inputs: Array,
        seen: Array,
        lesson: Lesson,
        held: Array,
        checked: Array,
        rng: np.random.Generator,
    ):
        self.models, self.lesson, self.checked, self.rng = models, lesson, checked, rng
        self.linear = np.array([each.linear(inputs) for each in models])
        self.values, self.target = inputs[seen].T.copy(), lesson.target.astype(np.float32)
        outputs, decay = len(lesson.baseline), min(2, _ROWS_AT_FULL_DECAY / len(held))
        self.network, self.optimizer = new_network(
            [len(seen) + outputs, 64, 32, outputs], decay, rng
        )
        self.network.weights[-1].data *= 0.1  # Start close to the ridge: on noise, it is the best.
        self.draws = lesson.draws * ~held
        self.first = np.array([self.loss(each[checked]) for each in self.linear])
        self.least = self.first / (1 + _LUCK / len(checked))

    def run(self, schedule: Schedule, shown: Array) -> None:
        """On the models at these positions."""
        masks, lesson, waited = np.array([each.mask for each in self.models]), self.lesson, 0
        baseline = lesson.batch_baseline.astype(np.float32)
        drawn = batches(self.draws, schedule.steps, self.optimizer, self.rng, fading=1)
        for step, rows in enumerate(drawn):
            sets = shown[(step + np.arange(len(rows))) % len(shown)]
            masked, linear = self.values.take(rows, 0) * masks[sets], self.linear[sets, rows]
            outputs = _correction(self.network, masked, linear) + (linear + baseline)
            descend(lesson.task.loss(outputs, constant(self.target[rows])), [self.optimizer])
            if not (step + 1) % schedule.steps_per_check:
                waited = 0 if self._check(shown) > schedule.progress else waited + 1
                if waited >= schedule.patience:
                    break

    def loss(self, outputs: Array) -> float:
        return self.lesson.held_out_loss(outputs, self.target[self.checked])

    def _check(self, shown: Array) -> float:
        """Returns the mean share by which these models' losses fell."""
        state, before = None, self.least[shown]
        for at in shown:
            model, linear = self.models[at], self.linear[at, self.checked]
            masked = self.values[self.checked] * model.mask
            correction = _correction(self.network, masked, linear).data
            for trust in _TRUSTS:
                if (loss := self.loss(linear + trust * correction)) < self.least[at]:
                    state = state or deepcopy(self.network)
                    model.network, model.trust, self.least[at] = state, trust, loss
        return float(np.mean((before - self.least[shown]) / (before + TINY)))
