"""Some columns of a user's table, in the form that `transform` was asked for."""

from importlib import import_module
from typing import Any

import numpy as np

from minigate.autograd import Array
from minigate.stats.sparse import dense, is_sparse

from .cells import is_absent


def as_array(part: Any) -> Array:
    """Numbers and booleans together become floats, and any other mix becomes objects."""
    types = set(getattr(part, "dtypes", ()))
    if len(types) < 2:
        return np.asarray(part)
    if hasattr(part, "iloc"):
        is_numeric = {dtype.kind for dtype in types} <= set("biuf")
        is_plain = {dtype.kind for dtype in types} <= set("iuf") and all(
            isinstance(t, np.dtype) for t in types
        )
        return np.asarray(
            part.to_numpy(float, na_value=np.nan) if is_numeric and not is_plain else part
        )
    if all(dtype.is_numeric() or str(dtype) == "Boolean" for dtype in types):
        return np.asarray(part)
    return np.column_stack([np.fromiter(column.to_list(), object) for column in part])


def as_frame(part: Any, library: str, names: list[str]) -> Any:
    frame_type, part = import_module(library).DataFrame, dense(part) if is_sparse(part) else part
    if not isinstance(part, frame_type):
        is_frame = hasattr(part, "columns")
        columns = [part[label].to_numpy() for label in part.columns] if is_frame else part.T
        cells = {str(at): _typeable(column) for at, column in enumerate(columns)}
        part = frame_type(cells or np.empty((len(part), 0)))
    part.columns = names
    return part


def _typeable(column: Array) -> Any:
    """From a list, a frame works out the type of a column of objects."""
    if column.dtype.kind != "O":
        return column
    return [None if is_absent(cell) else cell for cell in column]
