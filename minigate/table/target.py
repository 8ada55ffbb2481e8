"""y, and the task that it implies."""

from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from minigate.autograd import Array

TASKS = ("auto", "classification", "regression")
MAX_CLASSES = 1000


@dataclass(frozen=True)
class Target:
    values: Array  # Numbers, or for classes each row's position in `classes`.
    classes: Array | None

    @property
    def task(self) -> str:
        return "regression" if self.classes is None else "classification"


def read_target(y: Any, rows: int, task: str) -> Target:
    if task not in TASKS:
        raise ValueError(f"task must be one of {', '.join(map(repr, TASKS))}, not {task!r}")
    values = _column(y, rows)
    is_text = values.dtype.kind in "US"
    levels, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    if task == "auto":
        is_classes = is_text or _is_category(y) or _look_like_labels(levels, counts)
        task = "classification" if is_classes else "regression"

    if len(levels) == 1:
        fault = "is constant" if task == "regression" else "is constant, with one class only"
        raise ValueError(f"the target {fault}: every row is {levels[0].item()!r}")
    if task == "regression":
        if is_text:
            raise ValueError(
                f"regression needs numbers, but the target holds {levels[-1].item()!r}"
            )
        return Target(values.astype(np.float64), None)
    if len(levels) > min(MAX_CLASSES, max(rows / 2, 2)):
        raise ValueError(
            f"the target has {len(levels)} different values in {rows} rows, which is too many for "
            f"classes (at most {MAX_CLASSES}, and half the rows); a continuous target must be "
            "numbers, with the task 'regression'"
        )
    return Target(codes, levels)


def _is_category(y: Any) -> bool:
    return str(getattr(y, "dtype", "")) == "category"


def _column(y: Any, rows: int) -> Array:
    """y as finite numbers or as text, one for each row."""
    if y is None:
        raise ValueError("a target y is required")
    # As objects, so that NumPy does not turn a NaN among text into the label "nan".
    values = np.asarray(y, object if isinstance(y, list | tuple) else None)
    if values.ndim == 0 or values.shape[1:] not in ((), (1,)):
        raise ValueError(f"the target must be one column, but its shape is {values.shape}")
    if len(values) != rows:
        raise ValueError(f"X has {rows} rows but the target has {len(values)}")
    values, missing = values.ravel(), np.ma.getmask(y).ravel()

    if _is_category(y) and values.dtype.kind not in "biuf":  # Its labels may be anything.
        values, missing = values.astype(str), np.asarray(y.isna())
    if values.dtype.kind in "OT":
        values = values.astype(object)
        is_text = np.array([isinstance(value, str) for value in values])
        is_number = np.array([isinstance(value, Real | Decimal | np.bool_) for value in values])
        numbers = np.zeros(rows)
        numbers[is_number] = values[is_number]
        missing = missing | ~(is_text | is_number) | np.isnan(numbers)
        values = values.astype(str) if is_text.any() else numbers
    if values.dtype.kind not in "biufUS":
        raise ValueError(f"the target must hold numbers or text, not {values.dtype}")
    if values.dtype.kind == "f":
        missing = missing | np.isnan(values)
        if np.isinf(values).any():
            raise ValueError(f"the target has an infinite value in row {np.isinf(values).argmax()}")
    if missing.any():
        raise ValueError(
            f"the target is missing (NaN), or neither number nor text, in row {missing.argmax()}"
        )
    return values


def _look_like_labels(levels: Array, counts: Array) -> bool:
    """Whole numbers are labels if they are few, or if they number classes of a like size."""
    if len(levels) <= 2:
        return True
    if np.any(levels != np.round(levels)) or counts.mean() < 2:
        return False
    numbered = levels[0] in (0, 1) and levels[-1] - levels[0] == len(levels) - 1
    # Counts and ages thin out toward their ends, where classes do not.
    balanced = counts.min() >= max(2, counts.max() / 20)
    return bool(len(levels) <= 10 or (len(levels) <= 100 and numbered and balanced))
