"""Networks that can score any subset of a few columns, since they train with some left out."""

from dataclasses import replace

import numpy as np

from minigate.autograd import Array, constant
from minigate.nn import MLP, descend
from minigate.selection.inputs.problem import Problem
from minigate.selection.plan import Course, Plan
from minigate.selection.racing.feeding import draw_batches, inputs_of, noise_adder
from minigate.selection.racing.race import new_network, rate_at

_FOLDS = 4
_COURSE = replace(Plan.final, steps=450, decay=2.5)
_LEAST_JITTER = 0.1  # Rows that lack a column are noisy, however clean the table is.
_ENOUGH_ROWS = 1000  # To score on. Further folds are not trained.
_MOST_ROWS = 4000  # The same, in one fold.


class Panel:
    """Each row is scored by a network that did not train on it."""

    def __init__(self, problem: Problem, noise_share: float, rng: np.random.Generator):
        columns, folds = np.arange(problem.columns), min(_FOLDS, problem.rows)
        course = _COURSE.suited_to(problem.rows, len(columns), noise_share)
        course = replace(course, jitter=max(course.jitter, _LEAST_JITTER))
        inputs = inputs_of(problem, columns, course.curves).reshape(problem.rows, len(columns), -1)
        inputs = np.dstack([inputs, np.zeros_like(inputs[:, :, :1])])  # This one says "absent".
        size = min(-(-problem.rows // folds), _MOST_ROWS)
        self.problem, self.folds = problem, []
        for start in range(0, min(problem.rows, _ENOUGH_ROWS), size):
            held = slice(start, start + size)
            train = np.delete(np.arange(problem.rows), held)
            model = _trained(problem, inputs, train, course, rng)
            weights = model.weights[0].data.reshape(*inputs.shape[1:], -1)
            whole = np.tensordot(inputs[held], weights, 2) + model.biases[0].data
            self.folds.append((model, weights, inputs[held], whole))
        self.whole_error = self.error([])
        self.drops = np.array([self.error([at]) - self.whole_error for at in columns.tolist()])

    def outputs(self, without: list[int]) -> Array:
        """For the first rows of the problem."""
        outputs = []
        for model, weights, inputs, whole in self.folds:
            absent = sum(weights[at, -1] - inputs[:, at] @ weights[at] for at in without)
            outputs.append(model.after_first(constant(whole + absent)).data)
        if self.problem.task.name == "survival":  # Each network's risks have a level of their own.
            outputs = [each - each.mean() for each in outputs]
        return np.concatenate(outputs)

    def error(self, without: list[int]) -> float:
        """The share of the target that is left unexplained."""
        outputs = self.outputs(without)
        # The partial likelihood punishes overconfidence so hard that any loss would look a gain.
        scales = (1, 0.7, 0.5, 0.35) if self.problem.task.name == "survival" else (1,)
        return min(self.problem.error(outputs * scale) for scale in scales)


def _trained(
    problem: Problem, inputs: Array, rows: Array, course: Course, rng: np.random.Generator
) -> MLP:
    _, columns, width = inputs.shape
    model, optimizer = new_network(columns * width, problem.target.shape[1], course, rng)
    batches = rows[draw_batches(np.ones(len(rows)), course.steps, rng)]
    add_noise = noise_adder(batches.shape[1] * columns * width, course.jitter, rng)
    absent = np.eye(width, dtype=np.float32)[-1]
    for step, batch in enumerate(batches):
        X = add_noise(inputs.take(batch, 0))
        # Half of the rows stay whole, or an interaction of many columns would seldom be seen.
        half = X[: len(X) // 2]
        half[rng.random(half.shape[:2], np.float32) < min(0.4, 1.2 / columns)] = absent
        optimizer.rate = rate_at(step / course.steps)
        outputs = model(constant(X.reshape(len(X), -1)))
        descend(problem.task.loss(outputs, constant(problem.loss_target[batch])), [optimizer])
    return model
