"""The X and y that users hand to `train`: checked, and put in the form that its loss takes."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from minigate.autograd import Array, value_of

from .survival import check_survival, ranked_times
from .tasks import MANY_CLASSES, REGRESSION, SURVIVAL, Task, check_task, class_targets

_ORDINARY = 30.0  # Values this many times larger or smaller than 1 are not standardised.


@dataclass(frozen=True)
class Examples:
    X: Array  # Finite floats.
    y: Array  # Finite numbers or text, with a row for each row of X.
    kind: str  # "" or "validation ", for messages.


def read_examples(X: Any, y: Any, columns: int, kind: str = "") -> Examples:
    rows, target = value_of(X), value_of(y)
    if rows.ndim != 2 or rows.shape[1] != columns or not len(rows):
        raise ValueError(f"{kind}X has shape {rows.shape}, but the gate needs (rows, {columns})")
    if target.shape[:1] != rows.shape[:1]:
        raise ValueError(f"{kind}X has {len(rows)} rows, but {kind}y has shape {target.shape}")
    target = target.reshape(len(rows), -1)
    is_text = target.dtype.kind in "OUS" and all(isinstance(v, str | bytes) for v in target.flat)
    target = target.astype(str) if is_text else _finite(target, f"{kind}y")
    return Examples(_finite(rows, f"{kind}X"), target, kind)


def read_validation(validation: Any, X: Any, columns: int) -> Examples:
    if not isinstance(validation, tuple | list) or len(validation) != 2:
        raise ValueError("validation must be a pair: (X_val, y_val)")
    names = _labels(X), _labels(validation[0])
    if all(names) and names[0] != names[1]:
        raise ValueError("the validation X has other columns than X, or in another order")
    return read_examples(validation[0], validation[1], columns, "validation ")


def _labels(X: Any) -> list[Any]:
    """A frame's. Arrow's `columns` are the arrays themselves."""
    return list(X.column_names if hasattr(type(X), "column_names") else getattr(X, "columns", []))


def _finite(values: Array, name: str) -> Array:
    try:
        values = np.ascontiguousarray(values, np.float32 if values.dtype == np.float32 else float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} has missing values, or text among numbers ({error})") from None
    if not np.isfinite([values.min(), values.max()]).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise ValueError(f"{name} has {values[row, column]} in column {column}, row {row}")
    return values


class TargetCoding:
    """The task for a model with this many outputs, as the training target shows it."""

    def __init__(self, y: Array, outputs: int, task_name: str):
        check_task(task_name)
        self.outputs, self.width, self.labels = outputs, y.shape[1], None
        self.task: Task = MANY_CLASSES if task_name == "classification" else REGRESSION
        values, is_text = np.unique(y), y.dtype.kind == "U"
        if task_name == "survival":
            self.task = SURVIVAL
        elif y.shape[1] == 1 and (
            task_name == "classification"
            or (task_name == "auto" and (is_text or outputs > 1 or len(values) <= 2))
        ):
            if not 2 <= len(values) <= max(outputs, 2):
                raise ValueError(
                    f"y has {len(values)} different values and the model {outputs} outputs: "
                    "classes need 2 or more values and an output for each, and regression one"
                )
            are_positions = outputs > 1 and not is_text and np.isin(values, range(outputs)).all()
            self.labels = np.arange(outputs) if are_positions else values
            self.task = class_targets(np.arange(2), outputs)[0]
        elif y.shape[1] != outputs:
            hint = "; for time and event, set task='survival'" * (y.shape[1] == 2)
            raise ValueError(f"y has {y.shape[1]} columns, but the model {outputs} outputs{hint}")

    def __call__(self, examples: Examples) -> Array:
        y, name = examples.y, f"{examples.kind}y"
        if y.shape[1] != self.width:
            raise ValueError(f"{name} has {y.shape[1]} columns, but y has {self.width}")
        if self.labels is not None:
            if unknown := set(y.ravel().tolist()) - set(self.labels.tolist()):
                raise ValueError(f"{name} has the label {min(unknown)!r}, which y does not")
            return class_targets(np.searchsorted(self.labels, y.ravel()), self.outputs)[1]
        if y.dtype.kind == "U":
            raise ValueError(f"{self.task.name} needs numbers, but {name} holds text")
        if self.task == SURVIVAL:
            check_survival(y, name)
            return ranked_times(y)
        return y


def warn_if_unscaled(name: str, values: Array) -> None:
    some = np.abs(values[:: 1 + len(values) // 16])
    if np.median(some, axis=0).max() > _ORDINARY or 0 < np.ptp(values) < 3 / _ORDINARY:
        warnings.warn(
            f"{name} is not standardised (it runs from {values.min():.3g} to {values.max():.3g}), "
            "so the learning rates and lam will not suit it",
            stacklevel=3,
        )
