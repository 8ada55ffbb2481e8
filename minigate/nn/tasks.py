"""What a model is trained toward: the target as a matrix, its loss, and its score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from minigate.autograd import Array

from .losses import Loss, cross_entropy, logistic_loss, mse
from .survival import check_survival, cox_loss, explained_risk, ranked_times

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


def _class_chances(logits: Array) -> Array:
    return np.asarray(softmax(logits, axis=1))


REGRESSION = Task("regression", mse, r_squared, np.asarray)
TWO_CLASSES = Task("classification", logistic_loss, accuracy, expit)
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


def check_task(name: str) -> None:
    if name not in TASKS:
        raise ValueError(f"task must be one of {', '.join(map(repr, TASKS))}, not {name!r}")


def encode(parts: Sequence[Array], outputs: int, name: str) -> tuple[Task, list[Array]]:
    """The task for a model with this many outputs, and a matrix for each part of the target."""
    check_task(name)
    columns = [part.reshape(len(part), -1) for part in parts]
    if len({(part.shape[1], part.dtype.kind in "US") for part in columns}) > 1:
        raise ValueError("the training and validation targets differ in their columns or type")
    y, ends = np.concatenate(columns), np.cumsum([len(part) for part in parts])[:-1]
    if np.any(y != y) or (y.dtype.kind == "f" and np.isinf(y).any()):
        raise ValueError("the target has a missing (NaN) or infinite value")

    if name == "survival":
        check_survival(y := y.astype(np.float64))
        return SURVIVAL, np.split(ranked_times(y), ends)
    if name != "regression" and y.shape[1] == 1:
        labels, codes = np.unique(y.ravel(), return_inverse=True)
        is_text = y.dtype.kind in "OUS" and isinstance(labels[0], str | bytes)
        if name == "classification" or is_text or outputs > 1 or len(labels) <= 2:
            if not 2 <= len(labels) <= max(outputs, 2):
                raise ValueError(
                    f"the target has {len(labels)} different values and the model {outputs} "
                    "outputs: classes need 2 or more values and an output for each, "
                    "and regression needs one output"
                )
            if outputs > 1 and not is_text and np.isin(labels, np.arange(outputs)).all():
                codes = y.ravel()  # Output j then stands for label j, even if one is absent.
            task, target = class_targets(codes, outputs)
            return task, np.split(target, ends)
    if y.shape[1] != outputs:
        raise ValueError(f"the target has {y.shape[1]} columns, but the model {outputs} outputs")
    return MANY_CLASSES if name == "classification" else REGRESSION, np.split(y, ends)
