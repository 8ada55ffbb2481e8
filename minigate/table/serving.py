"""New rows for a fitted predictor, which needs only its kept columns if they come by name."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from minigate.autograd import Array

from .cells import NUMBERS, Reading, text_of, warn_of_new_levels
from .frames import has_names, is_frame, is_pandas
lazy from .features import column_names, read_again, with_columns
lazy from .text import listed

_PLAIN = (float, int, np.float64)


def read_kept(
    X: Any,
    names: list[str] | None,
    columns: int,
    kept: Array,
    readings: dict[int, Reading],
    owner: str,
) -> Array:
    """The `kept` columns as numbers. `names` and `columns` are those of the fit."""
    if is_pandas(X) and X.ndim == 1 and X.index.inferred_type == "string":  # One row of a frame.
        X = X.to_dict()
    if isinstance(X, Mapping) and not hasattr(X, "nnz"):  # One kind of sparse matrix is a dict.
        X = _as_records(X, _kept_names(names, kept))
    if isinstance(X, list | tuple) and all(isinstance(row, Mapping) for row in X):
        own = [readings.get(at, NUMBERS) for at in kept.tolist()]
        return _read_records(X, _kept_names(names, kept), own)
    wanted, labels = _kept_names(names, kept), column_names(X) if is_frame(X) else None
    places = {name: at for at, name in enumerate(labels or [])}
    # After a fit on an array, a frame with every column under other names goes by position.
    is_own = bool(names) or (has_names(X) and (len(places) != columns or {*wanted} <= {*places}))
    if not (labels and is_own):
        return read_again(with_columns(X, columns, names, owner), readings, kept)
    _require_all(wanted, places, "X")
    found = np.array([places[name] for name in wanted], np.intp)
    pairs = zip(found.tolist(), kept.tolist(), strict=True)
    return read_again(X, {new: readings[old] for new, old in pairs if old in readings}, found)


def _kept_names(names: list[str] | None, kept: Array) -> list[str]:
    return [names[at] if names else f"x{at}" for at in kept.tolist()]


def _require_all(wanted: list[str], given: Mapping[str, Any], where: str) -> None:
    if missing := [name for name in wanted if name not in given]:
        raise ValueError(
            f"{where} lacks {listed(missing)}, which the model kept; give None or NaN for a value "
            "that is not known"
        )


def _as_records(given: Mapping[Any, Any], wanted: list[str]) -> Sequence[Mapping[Any, Any]]:
    """A dict holds one row, or a list of values for each name."""
    cells: list[Any] = [given.get(name) for name in wanted] or list(given.values())
    if all(type(each) in _PLAIN or isinstance(each, str) or not _is_column(each) for each in cells):
        return [given]
    _require_all(wanted, given, "X")
    if len({len(each) if _is_column(each) else -1 for each in cells}) > 1:
        raise ValueError("a dict must hold one value for each name, or lists of the same length")
    if any(isinstance(each, Mapping) for each in cells):
        raise ValueError("a dict must hold values or lists, and not dicts; give a list of rows")
    return [dict(zip(wanted, row, strict=False)) for row in zip(*cells, strict=True)]


def _is_column(value: Any) -> bool:
    is_text = isinstance(value, str | bytes)
    return hasattr(value, "__len__") and not is_text and getattr(value, "ndim", 1) > 0


def _read_records(
    rows: Sequence[Mapping[Any, Any]], names: list[str], readings: list[Reading]
) -> Array:
    values, unseen = [], dict[str, list[str]]()
    for at, row in enumerate(rows):
        for name, reading in zip(names, readings, strict=True):
            if name not in row:  # The labels of a frame may have been numbers.
                row = {str(key): cell for key, cell in row.items()}
                _require_all(names, row, f"row {at}")
            if reading is NUMBERS and type(value := row[name]) in _PLAIN and abs(value) < 1e300:
                values.append(value)
                continue
            try:
                value = reading.value(text := text_of(row[name]))
            except ValueError:
                fault = f"column {name!r} held {reading.kind}s in fit, but has {text!r} in row {at}"
                raise ValueError(f"{fault}; correct that cell, or mark it as missing") from None
            if math.isinf(value):
                fault = f"there is an infinite value in column {name!r}, row {at}"
                raise ValueError(f"{fault}; mark it as missing")
            if reading.labels and text and math.isnan(value):
                unseen.setdefault(name, []).append(text)
            values.append(value)
    for name, levels in unseen.items():
        warn_of_new_levels(f"column {name!r}", levels)
    return np.array(values, float).reshape(len(rows), len(names))
