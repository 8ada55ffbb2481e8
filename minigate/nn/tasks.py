"""What a model is trained toward: the target as a matrix, its loss, and its score."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

lazy from minigate.autograd import Array, Operand, Tensor, constant, value_of

lazy from .losses import Loss, cross_entropy, logistic_loss, mse
lazy from .survival import cox_loss, explained_risk

TASKS = ("auto", "classification", "regression", "survival")


@dataclass(frozen=True)
class Task:
    """Each function takes a model's outputs, with a row for each example."""

    name: str
    loss: Loss
    score: Callable[[Array, Array], float]  # At most 1, and higher is better.
    predictions: Callable[[Array], Array]


def r_squared(outputs: Array, target: Array) -> float:
    error = np.mean(np.square(outputs - target), dtype=np.float64)
    return float(1 - error / max(target.var(axis=0, dtype=np.float64).mean(), 1e-30))


def accuracy(logits: Array, target: Array) -> float:
    if target.shape[1] == 1:
        return int(np.count_nonzero((logits > 0) == target)) / len(target)
    return int(np.count_nonzero(logits.argmax(axis=1) == target.argmax(axis=1))) / len(target)


def _chance(logits: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


def _class_chances(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def _mse_with_gaps(outputs: Tensor, target: Operand) -> Tensor:
    """Where the target is NaN, any output is right."""
    known = value_of(target)
    return mse(outputs, constant(np.where(np.isnan(known), outputs.data, known)))


REGRESSION = Task("regression", mse, r_squared, np.asarray)
WITH_GAPS = Task("regression", _mse_with_gaps, r_squared, np.asarray)
TWO_CLASSES = Task("classification", logistic_loss, accuracy, _chance)
MANY_CLASSES = Task("classification", cross_entropy, accuracy, _class_chances)
SURVIVAL = Task("survival", cox_loss, explained_risk, np.asarray)


def outputs_for(classes: int) -> int:
    """Two classes need only one logit."""
    return 1 if classes == 2 else classes


def class_targets(codes: Array, outputs: int) -> tuple[Task, Array]:
    """Classes numbered from 0: a column of 0 or 1 for one output, and one-hot rows for more."""
    if outputs == 1:
        return TWO_CLASSES, codes[:, None] == 1
    return MANY_CLASSES, codes[:, None] == np.arange(outputs)


def check_task(name: str, known: tuple[str, ...] = TASKS) -> None:
    if name not in known:
        raise ValueError(f"task must be one of {', '.join(map(repr, known))}, not {name!r}")
