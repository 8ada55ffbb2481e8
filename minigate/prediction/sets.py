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
_STEPS = 300
_STEPS_PER_CHECK = 60
_PATIENCE = 2  # Checks.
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
        _train(self._models, inputs, self._seen, lesson, held, rng)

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


def _train(
    models: list[_Model],
    inputs: Array,
    seen: Array,
    lesson: Lesson,
    held: Array,
    rng: np.random.Generator,
) -> None:
    """Train the network, and give it to each model that it helps on the held rows."""
    target, masks = lesson.target.astype(np.float32), np.array([each.mask for each in models])
    linear, values = np.array([each.linear(inputs) for each in models]), inputs[seen].T.copy()
    network, optimizer = lesson.new_network(len(seen) + linear.shape[2], rng)
    checked, baseline = np.flatnonzero(held)[:_MOST_CHECKED], np.float32(lesson.batch_baseline)
    least, waited = [lesson.held_out_loss(each[checked], target[checked]) for each in linear], 0
    for step, rows in enumerate(lesson.batches(held, _STEPS, rng), 1):
        optimizer.rate = RATE * min(1, 2 * (1 - (step - 1) / _STEPS))
        sets = (step + np.arange(len(rows))) % len(models)
        own = linear[sets, rows]
        outputs = _correction(network, values.take(rows, 0) * masks[sets], own) + (own + baseline)
        descend(lesson.task.loss(outputs, constant(target[rows])), [optimizer])
        if step % _STEPS_PER_CHECK:
            continue
        state, before = deepcopy(network), np.array(least)
        for at, (model, own) in enumerate(zip(models, linear[:, checked], strict=True)):
            correction = _correction(state, values[checked] * model.mask, own).data
            for trust in _TRUSTS:
                loss = lesson.held_out_loss(own + trust * correction, target[checked])
                if loss < least[at]:
                    model.network, model.trust, least[at] = state, trust, loss
        waited = 0 if np.mean(1 - least / (before + TINY)) > _PROGRESS else waited + 1
        if waited >= _PATIENCE:
            break
