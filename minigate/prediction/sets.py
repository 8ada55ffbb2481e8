"""Predicts from each of several sets of columns, for about the price of one network.

Each set has a ridge regression of its own, on lines and perhaps curves. One network then learns
what all of those miss: each row of a batch shows it one set, with the other columns masked.
"""

from collections.abc import Sequence

import numpy as np

from minigate.autograd import Array
from minigate.encoding import Data

from .corrections import Corrected, Schedule, Trainer
from .encoding import Inputs
from .lesson import MOST_ROWS, Lesson
from .linear import Linear, ridges
from .predictor import for_users

_LINES_SEEN, _CURVES_SEEN = 80, 32  # By the network. More would slow each step.
_FIRST = Schedule(steps=300, steps_per_check=60, patience=2, progress=0.01)
_MORE = _FIRST._replace(steps=600, patience=8)
_MUCH = 0.1  # Of the loss with no columns. A set that gains so much would gain from more steps.
_MOST_CHECKED = 600  # Rows.


class SetPredictor:
    """A prediction from one set reads no column outside that set."""

    def __init__(self, data: Data, sets: Sequence[Array], rng: np.random.Generator):
        self._lesson = lesson = Lesson.learn(data, MOST_ROWS, rng)
        self._is_empty, self._models = [not len(each) for each in sets], list[Corrected]()
        if all(self._is_empty):
            return
        owners = lesson.number.owners
        numbers = [np.flatnonzero(np.isin(owners, each)) for each in sets if len(each)]
        self._inputs, choices = Inputs.learn(lesson.X, numbers)
        inputs, held = self._inputs(lesson.X), lesson.folds == lesson.folds.min()
        linears = ridges(inputs, choices, lesson, held)
        self._seen = _for_the_network(linears, len(inputs), len(self._inputs.curved))
        self._models = [
            Corrected(each, np.isin(self._seen, each.inputs).astype(np.float32)) for each in linears
        ]
        checked = np.flatnonzero(held)[:_MOST_CHECKED]
        trainer = Trainer(self._models, inputs, self._seen, lesson, held, checked, rng)
        # One or two sets are learned by heart so soon that the usual checks would miss their best.
        often = _FIRST._replace(steps_per_check=20, patience=6)
        trainer.run(_FIRST if len(self._models) > 2 else often, np.arange(len(self._models)))
        null = max(trainer.loss(0 * trainer.linear[0, checked]), 1e-9)
        gains = (trainer.first - trainer.least) / null - 2 / len(checked) ** 0.5  # Less any luck.
        if len(unfinished := np.flatnonzero(gains > _MUCH)):
            trainer.run(_MORE, unfinished)

    def __call__(self, X: Array) -> list[Array]:
        """For each set, what a `Predictor` would give."""
        lesson, blocks = self._lesson, np.array_split(X, 1 + len(X) // 8192)
        outputs = np.tile(lesson.baseline, (len(self._is_empty), len(X), 1))
        if self._models:
            outputs[np.logical_not(self._is_empty)] += np.hstack([*map(self._outputs, blocks)])
        return [
            for_users(lesson.task.predictions(each), lesson.task, lesson.target_scale, lesson.least)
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
