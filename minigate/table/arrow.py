"""Arrow's columns as NumPy arrays. pyarrow is loaded only by data that came from it."""

from typing import Any

import numpy as np
lazy from pyarrow import compute, types

lazy from minigate.autograd import Array


def is_arrow(value: object) -> bool:
    """Whether it is one of pyarrow's tables, batches or arrays."""
    return type(value).__module__.startswith("pyarrow.")


def needs_arrow(dtype: Any) -> bool:
    """Whether pandas keeps such a column in Arrow, and cannot be trusted to convert it."""
    kind = getattr(dtype, "pyarrow_dtype", None)
    return kind is not None and not (is_number(kind) or str(kind) in ("string", "large_string"))


def arrow_column(cells: Any) -> Any:
    """The Arrow array that these cells should be read from, or None."""
    if is_arrow(cells):
        return cells
    is_series = hasattr(type(cells), "dtype") and needs_arrow(cells.dtype)
    return getattr(cells, "array", cells).__arrow_array__() if is_series else None


def is_number(kind: Any) -> bool:
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind))


def chunks_of(column: Any) -> list[Any]:
    return list(getattr(column, "chunks", [column]))


def on_local_clock(column: Any) -> Any:
    return compute.local_timestamp(column) if getattr(column.type, "tz", None) else column


def arrow_values(column: Any) -> Array:
    """Numbers and dates keep their types, and the rest are objects. A null may be masked."""
    kind = column.type
    if types.is_dictionary(kind):  # pyarrow's own conversion can turn a null into a level.
        chunks = chunks_of(column)
        return np.ma.concatenate([*map(_decoded, chunks)]) if chunks else np.empty(0, object)
    is_time = types.is_date(kind) or types.is_duration(kind) or types.is_timestamp(kind)
    if is_number(kind) or (is_time and not getattr(kind, "tz", None)):
        return np.asarray(column)
    return np.fromiter(column.to_pylist(), object, len(column))


def _decoded(chunk: Any) -> Array:
    levels, is_null = arrow_values(chunk.dictionary), np.asarray(chunk.is_null())
    if not len(levels):
        return np.full(len(chunk), None)
    return np.ma.array(levels[np.asarray(chunk.indices.fill_null(0))], mask=is_null)
