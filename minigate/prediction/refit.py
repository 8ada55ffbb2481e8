"""Trains a few networks on the kept columns. Each is stopped early by held-out rows of its own."""

from dataclasses import dataclass, replace

import numpy as np

from minigate.autograd import Array, Tensor, constant
from minigate.encoding import Data, choose_rows
from minigate.nn import MLP, AdamW, EarlyStopping, descend
from minigate.nn.survival import ranked_times
from minigate.nn.tasks import REGRESSION, SURVIVAL, Task, class_targets, outputs_for
from minigate.stats.columns import Standardiser
from minigate.stats.structure import Structure

from .encoding import Encoder, Numbering

_FOLDS = 6
_MOST_ROWS = 30_000
_STEPS = 800  # The most for each network.
_CURVES = 7
_ROWS_FOR_CURVES = 10  # For each column.
_BATCH = 128
_RATE = 0.01
_ROWS_AT_FULL_DECAY = 1000
_STEPS_PER_CHECK = 10
_PATIENCE = 15  # Checks.


@dataclass(frozen=True)
class Predictor:
    number: Numbering
    encode: Encoder
    networks: tuple[MLP, ...]
    baseline: Array  # Added to every output: the best guess that uses no column.
    task: Task
    target_scale: Standardiser | None  # For regression.

    def __call__(self, X: Array) -> Array:
        """A number or log hazard for each row or, for classes, a chance for each class."""
        blocks = np.array_split(X, 1 + len(X) // 8192)
        means = np.concatenate([self._mean(block.astype(np.float64)) for block in blocks])
        if self.target_scale:
            return self.target_scale.undo(means)[:, 0]
        if self.task.name == "survival":
            return means[:, 0]
        return np.hstack([1 - means, means]) if means.shape[1] == 1 else means

    def _mean(self, X: Array) -> Array:
        # In float64, so that a row's result hardly depends on the rows that come with it.
        inputs = constant(self.encode(self.number(X)).astype(np.float64))
        outputs = [network(inputs).data for network in self.networks] or [np.zeros((len(X), 1))]
        return np.asarray(np.mean([self.task.predictions(o + self.baseline) for o in outputs], 0))


def refit(data: Data, rng: np.random.Generator, effort: float = 1, networks: int = 3) -> Predictor:
    """Learn to predict the target from all columns."""
    y, scale = data.y, None
    most_rows, steps = max(3000, round(_MOST_ROWS * effort)), max(200, round(_STEPS * effort))
    strata = y if data.task == "classification" else np.zeros(len(y))
    rows, weights = choose_rows(data, strata, most_rows, rng)
    seen, structure = y[rows], data.structure_of(rows)
    if structure.identifier is not None or structure.clock is not None:
        structure = Structure(rows)  # It was kept for rows like those seen, so such are held out.
    X, parts = data.X[rows].astype(np.float64), data.components(rows)
    number, X = Numbering.learn(X, data.kinds, parts, structure)
    folds = structure.folds(_FOLDS, seen.reshape(len(seen), -1)[:, -1])
    if data.task == "classification":
        counts, sampled = np.bincount(y, data.weights), np.bincount(seen, weights)
        task, target = class_targets(seen, outputs_for(len(counts)))
        # Rare classes are drawn more often. That moves only the baseline, which is then put back.
        baselines = _logits(sampled**0.5), _logits(np.bincount(seen))
        lesson = _Lesson(task, target, weights * sampled[seen] ** -0.5, *baselines)
        baseline = _logits(counts)
    elif data.task == "survival":
        baseline = np.zeros(1)
        lesson = _Lesson(SURVIVAL, ranked_times(seen), weights, baseline, baseline)
    else:
        scale, target = Standardiser.learn(seen[:, None])
        baseline = np.average(target, axis=0, weights=weights)
        lesson = _Lesson(REGRESSION, target, weights, baseline, baseline)
    if not X.shape[1]:
        return Predictor(number, Encoder.learn(X, 0), (), baseline, lesson.task, scale)

    def fit(inputs: Array, fold: int) -> tuple[MLP, float]:
        return _train(inputs, lesson, folds == fold, steps, rng)

    # Curves help with sharp effects and blur smooth ones, so the first fold tries both ways.
    encoders = [Encoder.learn(X, curves=0)]
    if len(X) >= _ROWS_FOR_CURVES * X.shape[1]:
        encoders.append(replace(encoders[0], curves=_CURVES))
    inputs = [encode(X) for encode in encoders]
    first, *later = np.unique(folds)[:networks].tolist()
    tried, losses = zip(*(fit(each, first) for each in inputs), strict=True)
    best = int(np.argmin(losses))
    others = (fit(inputs[best], fold)[0] for fold in later)
    return Predictor(number, encoders[best], (tried[best], *others), baseline, lesson.task, scale)


def _logits(counts: Array) -> Array:
    return np.asarray(np.diff(np.log(counts)) if len(counts) == 2 else np.log(counts))


@dataclass(frozen=True)
class _Lesson:
    task: Task
    target: Array
    weights: Array  # How often each row is drawn into a batch.
    batch_baseline: Array
    held_out_baseline: Array


def _train(
    inputs: Array, lesson: _Lesson, held: Array, steps: int, rng: np.random.Generator
) -> tuple[MLP, float]:
    """The network in its best state, and its loss on the held rows."""
    target, weights = lesson.target.astype(np.float32), lesson.weights * ~held
    network = MLP(inputs.shape[1], (64, 32), len(lesson.batch_baseline), rng, first_scale=0.3)
    network.weights[-1].data *= 0.1  # Start close to the baseline, which is hard to beat on noise.
    decay = min(2, _ROWS_AT_FULL_DECAY / len(target))
    optimizer = AdamW(network.parameters(), _RATE, decay, (0.9, 0.99), np.float32)
    stopping = EarlyStopping(network.parameters(), _PATIENCE, min_epochs=0)

    def loss(rows: Array, baseline: Array) -> Tensor:
        outputs = network(constant(inputs[rows])) + baseline.astype(np.float32)
        return lesson.task.loss(outputs, constant(target[rows]))

    def held_out_loss() -> float:
        return loss(held, lesson.held_out_baseline).item()

    batches = rng.choice(len(target), (steps, min(_BATCH, len(target))), p=weights / weights.sum())
    for step, rows in enumerate(batches):
        if not step % _STEPS_PER_CHECK and stopping.update(-held_out_loss()):
            break
        optimizer.rate = _RATE * (1 - step / steps)
        descend(loss(rows, lesson.batch_baseline), [optimizer])
    stopping.restore()
    return network, held_out_loss()
