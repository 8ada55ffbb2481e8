"""Some columns of a user's table, in the form that `transform` was asked for."""

from importlib import import_module
from typing import Any

import numpy as np

from minigate.autograd import Array
from minigate.stats.sparse import dense, is_sparse

from .arrow import arrow_column, is_arrow, is_number, needs_arrow
from .cells import is_absent
from .frames import as_cells, each_column, is_frame, is_pandas


def as_array(part: Any) -> Array:
    """Numbers and booleans together become floats, and any other mix becomes objects."""
    if is_arrow(part):
        return _from_arrow(part)
    types = set(part.dtypes if is_frame(part) else ())
    if any(map(needs_arrow, types)):
        return _stacked(part) if len(types) == 1 else _objects(part)
    if len(types) < 2:
        return np.asarray(part)
    if is_pandas(part):
        is_numeric = {dtype.kind for dtype in types} <= set("biuf")
        is_plain = {dtype.kind for dtype in types} <= set("iuf") and all(
            isinstance(t, np.dtype) for t in types
        )
        return np.asarray(
            part.to_numpy(float, na_value=np.nan) if is_numeric and not is_plain else part
        )
    if all(dtype.is_numeric() or str(dtype) == "Boolean" for dtype in types):
        return np.asarray(part)
    return _objects(part)


def _from_arrow(part: Any) -> Array:
    if not (types := set(part.schema.types)):
        return np.empty(part.shape)
    if len(types) > 1 and not all(map(is_number, types)):
        return _objects(part)
    cells = _stacked(part)
    return cells.astype(float) if len(types) > 1 and cells.dtype.kind == "O" else cells


def _stacked(part: Any) -> Array:
    return np.column_stack([*map(as_cells, each_column(part))])


def _objects(part: Any) -> Array:
    lists = (
        column.to_list() if (inner := arrow_column(column)) is None else inner.to_pylist()
        for column in each_column(part)
    )
    return np.column_stack([np.fromiter(cells, object) for cells in lists])


def as_frame(part: Any, library: str, names: list[str]) -> Any:
    frame_type, part = import_module(library).DataFrame, dense(part) if is_sparse(part) else part
    if is_arrow(part):  # Its metadata could make an index of a kept column.
        part = part.to_pandas(ignore_metadata=True) if library == "pandas" else frame_type(part)
    elif not isinstance(part, frame_type):
        columns = map(as_cells, each_column(part))
        cells = {str(at): _typeable(column) for at, column in enumerate(columns)}
        part = frame_type(cells or np.empty((len(part), 0)))
    part.columns = names
    return part


def widened(part: Any, support: Array) -> Any:
    """These columns where `support` is true, and zeros elsewhere."""
    if is_sparse(part):
        part, ends = part.tocsc(), np.append(0, support.cumsum())
        shape = part.shape[0], len(support)
        return type(part)((part.data, part.indices, part.indptr[ends]), shape=shape, copy=True)
    cells = as_array(part)
    whole = np.zeros((len(cells), len(support)), cells.dtype)
    whole[:, support] = cells
    return whole


def _typeable(column: Array) -> Any:
    """From a list, a frame works out the type of a column of objects."""
    if column.dtype.kind != "O":
        return column
    return [None if is_absent(cell) else cell for cell in column]
