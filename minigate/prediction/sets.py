"""Predicts from each of several sets of columns, for about the price of one network.

Each set has a ridge regression of its own, on lines and perhaps curves. One network then learns
what all of those miss: each row of a batch shows it one set, with the other columns masked.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Self

import numpy as np

from minigate.autograd import Array, Tensor, constant
from minigate.encoding import Data
from minigate.nn import MLP, descend
from minigate.stats.columns import TINY

from .encoding import CURVES, ROWS_FOR_CURVES, Encoder
from .lesson import MOST_ROWS, RATE, Lesson, for_users
from .linear import Linear, ridges

_MOST_CURVES = 128  # In one set.
_LINES_SEEN, _CURVES_SEEN = 80, 32  # By the network. More would slow each step.
_STEPS, _MORE_STEPS = 300, 600
_MUCH = 0.1  # Of the loss with no columns. A set that gains so much would gain from more steps.
_STEPS_PER_CHECK = 60
_PATIENCE, _MORE_PATIENCE = 2, 8  # Checks.
_PROGRESS = 0.01  # Of the sets' held-out loss. A check that gains less uses up patience.
_MOST_CHECKED = 600  # Rows.
_TRUSTS = (0.5, 1.0)


@dataclass(frozen=True)
class _Inputs:
    """The value of each number, then the lines of long-tailed ones, and then some curves."""

    encode: Encoder
    curved: Array  # The number that each curve belongs to.
    orders: Array  # Which of its curves that is.

    @classmethod
    def learn(cls, X: Array, sets: list[Array]) -> tuple[Self, list[list[Array]]]:
        """Also returns the inputs of each set: without curves and, if it has room, with them."""
        encode = Encoder.learn(X, CURVES)
        levels = 1 + np.count_nonzero(np.diff(encode.knots), axis=1)
        most, allowed = (levels - 2).clip(0, CURVES), np.zeros((len(sets), X.shape[1]), np.intp)
        for row, numbers in zip(allowed, sets, strict=True):
            count = max(int(np.count_nonzero(most[numbers])), 1)
            if len(X) >= ROWS_FOR_CURVES * count:
                row[numbers] = most[numbers].clip(0, _MOST_CURVES // count)
        curved, orders = np.nonzero(np.arange(CURVES) < allowed.max(axis=0)[:, None])
        straight, choices = np.append(np.arange(X.shape[1]), encode.long_tailed), []
        for row, numbers in zip(allowed, sets, strict=True):
            lines = np.flatnonzero(np.isin(straight, numbers))
            curves = len(straight) + np.flatnonzero(orders < row[curved])
            choices.append([lines, *[np.append(lines, curves)] * bool(len(curves))])
        return cls(encode, curved, orders), choices

    def __call__(self, X: Array) -> Array:
        """With shape (inputs, rows)."""
        numbers, places = np.unique(self.curved, return_inverse=True)
        parts = *self.encode.lines(X), self.encode.waves(X, numbers)[:, places, self.orders]
        return np.ascontiguousarray(np.vstack([each.T for each in parts], dtype=np.float32))


@dataclass
class _Model:
    """For one set."""

    linear: Linear
    mask: Array  # Of the inputs that the network sees.
    network: MLP | None = None  # The shared one, as it was when it served this set best.
    trust: float = 0.0

    def __call__(self, inputs: Array, seen: Array) -> Array:
        linear = self.linear(inputs)
        if self.network is None:
            return linear
        correction = _correction(self.network, inputs[seen].T * self.mask, linear)
        return np.asarray(linear + self.trust * correction.data)


class SetPredictor:
    """A prediction from one set reads no column outside that set."""

    def __init__(self, data: Data, sets: Sequence[Array], rng: np.random.Generator):
        self._lesson = lesson = Lesson.learn(data, MOST_ROWS, rng)
        self._is_empty, self._models = [not len(each) for each in sets], list[_Model]()
        if all(self._is_empty):
            return
        owners = lesson.number.owners
        numbers = [np.flatnonzero(np.isin(owners, each)) for each in sets if len(each)]
        self._inputs, choices = _Inputs.learn(lesson.X, numbers)
        inputs, held = self._inputs(lesson.X), lesson.folds == lesson.folds.min()
        linears = ridges(inputs, choices, lesson, held)
        self._seen = _for_the_network(linears, len(inputs), len(self._inputs.curved))
        self._models = [
            _Model(each, np.isin(self._seen, each.inputs).astype(np.float32)) for each in linears
        ]
        trainer = _Trainer(self._models, inputs, self._seen, lesson, held, rng)
        trainer.run(_STEPS, np.arange(len(self._models)), _PATIENCE)
        if len(unfinished := np.flatnonzero(trainer.gains > _MUCH)):
            trainer.run(_MORE_STEPS, unfinished, _MORE_PATIENCE)

    def __call__(self, X: Array) -> list[Array]:
        """For each set, what a `Predictor` would give."""
        lesson, blocks = self._lesson, np.array_split(X, 1 + len(X) // 8192)
        outputs = np.tile(lesson.baseline, (len(self._is_empty), len(X), 1))
        if self._models:
            outputs[np.logical_not(self._is_empty)] += np.hstack([*map(self._outputs, blocks)])
        return [
            for_users(lesson.task.predictions(each), lesson.task, lesson.target_scale)
            for each in outputs
        ]

    def _outputs(self, X: Array) -> Array:
        inputs = self._inputs(self._lesson.number(X.astype(np.float64)))
        return np.array([model(inputs, self._seen) for model in self._models])


def _for_the_network(linears: list[Linear], inputs: int, curves: int) -> Array:
    """The lines of the smallest sets, steepest first; and the steepest curves."""
    slopes, smallest = np.zeros(inputs), np.full(inputs, np.inf)
    for each in linears:
        slopes[each.inputs] = np.maximum(slopes[each.inputs], np.linalg.norm(each.slopes, axis=1))
        smallest[each.inputs] = np.minimum(smallest[each.inputs], len(each.inputs))
    lines = inputs - curves
    straight = np.lexsort([-slopes[:lines], smallest[:lines]])[:_LINES_SEEN]
    curved = lines + np.argsort(-slopes[lines:], kind="stable")[:_CURVES_SEEN]
    return np.append(straight, curved[slopes[curved] > 0])


def _correction(network: MLP, masked: Array, linear: Array) -> Tensor:
    """The network also hears what the ridge says, and so can bend it."""
    return network(constant(np.concatenate([masked, np.arcsinh(linear)], axis=1)))


class _Trainer:
    """Trains the network, and gives it to each model that it helps on the held rows."""

    def __init__(
        self,
        models: list[_Model],
        inputs: Array,
        seen: Array,
        lesson: Lesson,
        held: Array,
        rng: np.random.Generator,
    ):
        self.models, self.lesson, self.held, self.rng = models, lesson, held, rng
        self.linear = np.array([each.linear(inputs) for each in models])
        self.values, self.target = inputs[seen].T.copy(), lesson.target.astype(np.float32)
        self.network, self.optimizer = lesson.new_network(len(seen) + self.linear.shape[2], rng)
        self.checked = np.flatnonzero(held)[:_MOST_CHECKED]
        self.first = np.array([self._loss(each[self.checked]) for each in self.linear])
        self.least = self.first.copy()

    @property
    def gains(self) -> Array:
        """For each model, as a share of the loss with no columns, less what luck might give."""
        null = self._loss(0 * self.linear[0, self.checked])
        return np.asarray(
            (self.first - self.least) / max(null, 1e-9) - 2 / len(self.checked) ** 0.5
        )

    def run(self, steps: int, shown: Array, patience: int) -> None:
        """On the models at these positions, with a rate that falls to zero."""
        masks, lesson, waited = np.array([each.mask for each in self.models]), self.lesson, 0
        baseline = lesson.batch_baseline.astype(np.float32)
        for step, rows in enumerate(lesson.batches(self.held, steps, self.rng)):
            self.optimizer.rate = RATE * min(1, 2 * (1 - step / steps))
            sets = shown[(step + np.arange(len(rows))) % len(shown)]
            masked, linear = self.values.take(rows, 0) * masks[sets], self.linear[sets, rows]
            outputs = _correction(self.network, masked, linear) + (linear + baseline)
            descend(lesson.task.loss(outputs, constant(self.target[rows])), [self.optimizer])
            if not (step + 1) % _STEPS_PER_CHECK:
                waited = 0 if self._check(shown) > _PROGRESS else waited + 1
                if waited >= patience:
                    break

    def _check(self, shown: Array) -> float:
        """Returns the mean share by which these models' losses fell."""
        state, before = deepcopy(self.network), self.least[shown]
        for at in shown:
            model, linear = self.models[at], self.linear[at, self.checked]
            correction = _correction(state, self.values[self.checked] * model.mask, linear).data
            for trust in _TRUSTS:
                if (loss := self._loss(linear + trust * correction)) < self.least[at]:
                    model.network, model.trust, self.least[at] = state, trust, loss
        return float(np.mean((before - self.least[shown]) / (before + TINY)))

    def _loss(self, outputs: Array) -> float:
        return self.lesson.held_out_loss(outputs, self.target[self.checked])
