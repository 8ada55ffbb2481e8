"""y, and the task that it implies."""

from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from minigate.autograd import Array
from minigate.nn.survival import check_survival
from minigate.nn.tasks import check_task

from .cells import is_absent
from .frames import as_cells, is_category

MAX_CLASSES = 1000


class Part(NamedTuple):
    """One of several targets."""

    name: str
    classes: Array | None

    @property
    def task(self) -> str:
        return "regression" if self.classes is None else "classification"


@dataclass(frozen=True)
class Target:
    """y once it has been read. With several targets, it can stand wherever y does."""

    task: str
    values: Array  # Numbers; each row's position in `classes`; or a time and an event.
    classes: Array | None = None
    is_used: Array | None = None  # For each row that was given, if some were left out.
    parts: tuple[Part, ...] = ()  # If there are several. Each has a column of values, NaN in gaps.
    sources: Array | None = None  # For reconstruction, the column of X that each of those is.

    def rows(self, chosen: Array) -> Target:
        return replace(self, values=self.values[chosen], is_used=None)

    def only(self, at: int) -> tuple[Target, Array]:
        """One of several targets, and the rows that have it."""
        part, rows = self.parts[at], np.flatnonzero(~np.isnan(self.values[:, at]))
        values = self.values[rows, at].astype(float if part.classes is None else np.intp)
        return Target(part.task, values, part.classes), rows

    @property
    def is_label(self) -> Array | None:
        """For each of several targets, whether it is of classes."""
        return np.array([each.classes is not None for each in self.parts]) if self.parts else None

    @property
    def is_classification(self) -> bool:
        return self.classes is not None

    @cached_property
    def for_models(self) -> Array:
        """For any model, scorer or splitter: the user's own labels if scikit-learn takes them.

        Others, such as intervals and fractions, are numbered from 0 in their own order.
        """
        if self.classes is None:
            return self.values
        labels = self.classes.tolist()
        is_whole = all(
            isinstance(each, Real | np.bool_) and float(each).is_integer() for each in labels
        )
        if is_whole or all(isinstance(each, str) for each in labels):
            return np.asarray(np.array(labels)[self.values])
        try:
            return np.asarray(self.classes.argsort().argsort()[self.values])
        except TypeError:  # They have no order.
            return self.values


def read_target(y: Any, rows: int, task: str, is_wanted: Array | None = None) -> Target:
    """Given `is_wanted`, the other rows and those with no target are left out."""
    check_task(task)
    if task == "survival":
        pairs, is_used = _present(*_time_and_event(y, rows), is_wanted)
        check_survival(pairs)
        return Target(task, pairs, is_used=is_used)
    values, is_used = _present(*_column(y, rows), is_wanted)
    is_text, rows = values.dtype.kind in "US", len(values)
    if task != "classification" and not is_category(y) and _is_plainly_continuous(values):
        return Target("regression", values.astype(np.float64), is_used=is_used)
    levels = np.unique(values)
    codes = np.searchsorted(levels, values)
    counts, examples = np.bincount(codes), np.empty(len(levels), np.intp)
    examples[codes] = np.arange(rows) if is_used is None else np.flatnonzero(is_used)
    if task == "auto":
        is_classes = is_text or is_category(y) or _look_like_labels(levels, counts)
        task = "classification" if is_classes else "regression"

    if len(levels) == 1:
        fault = "is constant" if task == "regression" else "is constant, with one class only"
        raise ValueError(f"the target {fault}: every row is {levels[0].item()!r}")
    if task == "regression":
        return Target(task, _as_numbers(values, "a regression target"), is_used=is_used)
    if len(levels) > min(MAX_CLASSES, max(rows / 2, 2)):
        raise ValueError(
            f"the target has {len(levels)} different values in {rows} rows, which is too many for "
            f"classes (at most {MAX_CLASSES}, and half the rows); a continuous target must be "
            "numbers, with the task 'regression'"
        )
    return Target(task, codes, _own_labels(y, examples), is_used)


def _present(values: Array, missing: Array, is_wanted: Array | None) -> tuple[Array, Array | None]:
    if is_wanted is None and missing.any():
        raise ValueError(f"the target is missing (NaN) in row {missing.argmax()}")
    if is_wanted is None or (is_used := is_wanted & ~missing).all():
        return values, None
    if is_used.sum() < 2:
        raise ValueError("the target is missing (NaN) in all rows, or in all but one")
    return values[is_used], is_used


def is_missing(y: Any, rows: int) -> Array:
    return _column(y, rows)[1]


def has_target(y: Any, rows: int) -> Array:
    if (missing := is_missing(y, rows)).all():
        raise ValueError("the target is missing (NaN) in all rows")
    return ~missing


def read_numbers(y: Any, rows: int) -> Array:
    """A regression target to score against. Unlike one to fit, it may be constant."""
    return _as_numbers(_present(*_column(y, rows), None)[0], "a regression target")


def _as_numbers(values: Array, name: str) -> Array:
    try:
        numbers = values.astype(np.float64)
    except ValueError as error:
        raise ValueError(f"{name} needs numbers ({error})") from None
    if values.dtype.kind in "US" and not np.isfinite(numbers).all():
        raise ValueError(f"{name} needs numbers, but holds {values[np.isfinite(numbers).argmin()]}")
    return numbers


def _own_labels(y: Any, rows: Array) -> Array:
    """The labels in these rows, in the caller's own type."""
    labels = as_cells(y.data if isinstance(y, np.ma.MaskedArray) else y).ravel()[rows]
    is_alike = labels.dtype.kind == "O" and len(set(map(type, labels))) == 1
    # Numbers are objects only for a gap that is now gone, and no metric takes them so.
    is_typed = isinstance(labels[0], Real | np.bool_) or isinstance(y, list | tuple)
    return np.array(labels.tolist()) if is_alike and is_typed else labels


def _time_and_event(y: Any, rows: int) -> tuple[Array, Array]:
    pairs = as_cells(y)
    if len(fields := list(pairs.dtype.names or ())) == 2:  # The boolean field is the event.
        fields.sort(key=lambda name: pairs.dtype[name].kind == "b")
        pairs = np.column_stack([pairs[name] for name in fields])
    if pairs.shape[1:] != (2,):
        check_survival(pairs)
    if hasattr(pairs[0, 0], "total_seconds"):
        raise ValueError("the time is a duration; give it as a number, such as of days")
    (time, no_time), (event, no_event) = (_column(column, rows) for column in pairs.T)
    pairs = np.column_stack([_as_numbers(time, "the time"), _as_numbers(event, "the event")])
    return pairs, no_time | no_event


def _column(y: Any, rows: int) -> tuple[Array, Array]:
    """y as numbers or as text, one for each row; and where it is missing."""
    if y is None:
        raise ValueError(
            "a fit requires y to be passed, but the target y is None; to choose the columns that "
            "stand for the others, use GateSelector(task='reconstruction')"
        )
    values = as_cells(y)
    if values.ndim == 0 or values.shape[1:] not in ((), (1,)):
        hint = "; GateSelector takes several targets" * (values.ndim == 2)
        hint += ", or time and event with task='survival'" * (values.shape[1:] == (2,))
        raise ValueError(f"the target must be one column, but its shape is {values.shape}{hint}")
    if len(values) != rows:
        raise ValueError(f"X has {rows} rows but the target has {len(values)}")
    values, missing = values.ravel(), np.zeros(rows, bool)

    if is_category(y) and values.dtype.kind not in "biuf":  # Its labels may be anything.
        values, missing = values.astype(str), np.fromiter(map(is_absent, values), bool)
    if values.dtype.kind in "OT":
        values = values.astype(object)
        missing |= np.fromiter(map(is_absent, values), bool)
        is_text = np.array([isinstance(value, str) for value in values])
        is_number = np.array([isinstance(value, Real | Decimal | np.bool_) for value in values])
        for row in np.flatnonzero(~(missing | is_text | is_number)):
            raise ValueError(f"the target is neither number nor text in row {row}")
        values = values.astype(str) if is_text.any() else np.where(missing, 0, values).astype(float)
    if values.dtype.kind not in "biufUS":
        raise ValueError(f"the target must hold numbers or text, not {values.dtype}")
    if values.dtype.kind == "U":
        missing |= values == ""
    if values.dtype.kind == "f":
        missing |= np.isnan(values)
        if np.isinf(values).any():
            raise ValueError(f"the target has an infinite value in row {np.isinf(values).argmax()}")
    return values, missing


def _is_plainly_continuous(values: Array) -> bool:
    """A glance at the first rows, which spares most regression targets a sort."""
    head = values[:20].tolist() if values.dtype.kind == "f" else []
    return len(set(head)) > 2 and not all(map(float.is_integer, map(float, head)))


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
