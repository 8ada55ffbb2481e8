"""Several targets: the columns of y or, for reconstruction, those of the table itself."""

from collections import Counter
from typing import Any

import numpy as np

from minigate.autograd import Array

from .features import Table
from .frames import as_cells, column_labels, is_frame, take_columns
from .target import Part, Target, read_target

MAX_TARGETS = 1000


def target_columns(y: Any) -> list[Any]:
    """The columns of y, if it has several."""
    if y is None:
        return []
    y = y if is_frame(y) else y.toarray() if hasattr(y, "toarray") else as_cells(y)
    if len(y.shape) != 2 or y.shape[1] < 2:
        return []
    if y.shape[1] > MAX_TARGETS:
        raise ValueError(f"y has {y.shape[1]:,} columns, and the most is {MAX_TARGETS:,} targets")
    # As lists, objects get the type that they share.
    is_objects = isinstance(y, np.ndarray) and y.dtype == object
    return y.T.tolist() if is_objects else [take_columns(y, at) for at in range(y.shape[1])]


def target_names(y: Any, count: int) -> list[str]:
    names = [*map(str, column_labels(y))] or [f"y{at}" for at in range(count)]
    for name, times in Counter(names).most_common(1):
        if times > 1:
            raise ValueError(f"y has {times} columns named {name!r}")
    return names


def read_several(
    columns: list[Any], names: list[str], rows: int, task: Any, is_wanted: Array
) -> Target:
    """Each is read as a lone target is. Only rows that have none of them are left out."""
    tasks = list(task) if isinstance(task, list | tuple) else [task] * len(columns)
    if len(tasks) != len(columns) or "survival" in tasks:
        raise ValueError(
            f"task must give 'classification', 'regression' or 'auto' for each of the "
            f"{len(columns)} targets, and not {task!r}"
        )
    values, parts = np.full((rows, len(columns)), np.nan), []
    for at, (column, name, own) in enumerate(zip(columns, names, tasks, strict=True)):
        try:
            one = read_target(column, rows, own, is_wanted)
        except ValueError as error:
            raise ValueError(f"column {name!r} of y: {error}") from None
        values[slice(None) if one.is_used is None else one.is_used, at] = one.values
        parts.append(Part(name, one.classes))
    kinds, is_used = {each.task for each in parts}, ~np.isnan(values).all(axis=1)
    task = kinds.pop() if len(kinds) == 1 else "mixed"
    return Target(task, values[is_used], None, None if is_used.all() else is_used, tuple(parts))


def own_target(table: Table) -> Target:
    """The columns that vary. They are not copied, if all do."""
    values = table.values
    varying = np.flatnonzero(np.fmin.reduce(values) < np.fmax.reduce(values))
    if not len(varying):
        raise ValueError("every column of X is constant or set aside, so none can be reconstructed")
    labels = {at: np.array(each.labels) for at, each in table.readings.items() if each.labels}
    parts = tuple(Part(table.names[at], labels.get(at)) for at in varying.tolist())
    return Target("reconstruction", table.only(varying).values, parts=parts, sources=varying)
