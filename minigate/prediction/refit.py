"""Trains a few networks on the kept columns. Each is stopped early by held-out rows of its own."""

from dataclasses import dataclass

import numpy as np

from minigate.autograd import Array, Tensor, constant
from minigate.nn import MLP, AdamW, EarlyStopping, descend
from minigate.nn.tasks import REGRESSION, Task, class_targets, outputs_for
from minigate.selection import Plan

from .encoding import Encoder, Standardiser

_NETWORKS = 3
_FOLDS = 6
_MOST_HELD_OUT = 1000
_ROWS_FOR_CURVES = 10  # For each column.
_BATCH = 128
_RATE = 0.01
_ROWS_AT_FULL_DECAY = 1000
_STEPS_PER_CHECK = 10
_PATIENCE = 15  # Checks.


@dataclass(frozen=True)
class Predictor:
    encode: Encoder
    networks: tuple[MLP, ...]
    baseline: Array  # Added to every output: the best guess that uses no column.
    task: Task
    target_scale: Standardiser | None  # For regression.

    def __call__(self, X: Array) -> Array:
        """A number for each row or, for classes, a chance for each class."""
        blocks = np.array_split(X, 1 + len(X) // 8192)
        means = np.concatenate([self._mean(block.astype(np.float64)) for block in blocks])
        if self.target_scale:
            return self.target_scale.undo(means)[:, 0]
        return np.hstack([1 - means, means]) if means.shape[1] == 1 else means

    def _mean(self, X: Array) -> Array:
        # In float64, so that a row's result hardly depends on the rows that come with it.
        inputs = constant(self.encode(X).astype(np.float64))
        outputs = [network(inputs).data for network in self.networks] or [np.zeros((len(X), 1))]
        return np.asarray(np.mean([self.task.predictions(o + self.baseline) for o in outputs], 0))


def refit(X: Array, y: Array, task: str, plan: Plan, rng: np.random.Generator) -> Predictor:
    """Learn to predict y from all columns of X. Classes are coded from 0."""
    rows = rng.permutation(len(y))[: plan.max_rows]
    rows = rows[np.argsort(y[rows], kind="stable")]  # So that each fold spans the target.
    X, scale = X[rows].astype(np.float64), None
    if task == "classification":
        log_counts = np.log(np.bincount(y))
        goal, target = class_targets(y[rows], outputs_for(len(log_counts)))
        baseline = np.diff(log_counts) if len(log_counts) == 2 else log_counts
    else:
        scale = Standardiser.learn(y[:, None])
        goal, target, baseline = REGRESSION, scale(y[rows, None]), np.zeros(1)
    if not X.shape[1]:
        return Predictor(Encoder.learn(X, 0), (), baseline, goal, scale)

    folds = np.arange(len(X)) % max(_FOLDS, len(X) // _MOST_HELD_OUT)

    def fit(encode: Encoder, fold: int) -> tuple[MLP, float]:
        return _train(encode(X), target, folds == fold, baseline, goal, plan.refit_steps, rng)

    # Curves help with sharp effects and blur smooth ones, so the first fold tries both ways.
    choices = (0, plan.final.curves) if len(X) >= _ROWS_FOR_CURVES * X.shape[1] else (0,)
    encoders = [Encoder.learn(X, curves) for curves in choices]
    (first, _), encode = min(((fit(each, 0), each) for each in encoders), key=lambda t: t[0][1])
    others = (fit(encode, fold)[0] for fold in range(1, min(_NETWORKS, len(X))))
    return Predictor(encode, (first, *others), baseline, goal, scale)


def _train(
    inputs: Array,
    target: Array,
    held: Array,
    baseline: Array,
    task: Task,
    steps: int,
    rng: np.random.Generator,
) -> tuple[MLP, float]:
    """The network in its best state, and its loss on the held rows."""
    network = MLP(inputs.shape[1], (64, 32), len(baseline), rng, first_scale=0.3)
    network.weights[-1].data *= 0.1  # Start close to the baseline, which is hard to beat on noise.
    decay = min(2, _ROWS_AT_FULL_DECAY / len(target))
    optimizer = AdamW(network.parameters(), _RATE, decay, (0.9, 0.99), np.float32)
    stopping = EarlyStopping(network.parameters(), _PATIENCE, min_epochs=0)
    target, offset = target.astype(np.float32), constant(baseline.astype(np.float32))

    def loss(rows: Array) -> Tensor:
        return task.loss(network(constant(inputs[rows])) + offset, constant(target[rows]))

    batches = rng.choice(np.flatnonzero(~held), (steps, min(_BATCH, len(target))))
    for step, rows in enumerate(batches):
        if not step % _STEPS_PER_CHECK and stopping.update(-loss(held).item()):
            break
        optimizer.rate = _RATE * (1 - step / steps)
        descend(loss(rows), [optimizer])
    stopping.restore()
    return network, loss(held).item()
