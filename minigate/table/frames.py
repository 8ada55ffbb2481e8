"""One way to ask pandas, polars, Arrow and NumPy for labels, types and columns."""

from typing import Any

import numpy as np

lazy from minigate.autograd import Array

lazy from .arrow import arrow_column, arrow_values, is_arrow


def has(value: object, attribute: str) -> bool:
    """Asked of the type, since pandas also answers to the name of any column or row."""
    return hasattr(type(value), attribute)


def is_pandas(value: object) -> bool:
    return has(value, "iloc")


def is_frame(value: object) -> bool:
    return has(value, "columns") and (has(value, "dtypes") or is_arrow(value))


def column_labels(X: Any) -> list[Any]:
    """A matrix has none."""
    if not has(X, "columns"):
        return []
    return list(X.column_names if is_arrow(X) else X.columns)


def has_names(X: Any) -> bool:
    """A frame that was made from a matrix has only numbers for labels."""
    return any(isinstance(label, str) for label in column_labels(X))


def take_columns(X: Any, columns: Array | int) -> Any:
    if is_arrow(X):
        return X.column(columns) if isinstance(columns, int) else X.select(columns.tolist())
    return X.iloc[:, columns] if is_pandas(X) else X[:, columns]


def each_column(X: Any) -> list[Any]:
    return [take_columns(X, at) for at in range(X.shape[1])]


def are_plain(X: Any) -> Array:
    """Which columns hold numbers that `plain_numbers` can take all at once."""
    if isinstance(X, np.ndarray) or is_arrow(X):
        return np.full(X.shape[1], not is_arrow(X) and _is_plain(X.dtype))
    types = list(X.dtypes)
    plain = {dtype: _is_plain(dtype) for dtype in set(types)}
    return np.array([plain[dtype] for dtype in types])


def _is_plain(dtype: Any) -> bool:
    if isinstance(dtype, np.dtype):
        return dtype.kind in "biuf"
    return hasattr(dtype, "is_float") and (dtype.is_float() or dtype.is_integer())  # In polars.


def plain_numbers(X: Any) -> Array:
    # pandas would make objects of booleans beside numbers.
    is_mixed = is_pandas(X) and len(set(X.dtypes)) > 1
    return np.asarray(X.to_numpy(float) if is_mixed else X)


def is_category(cells: Any) -> bool:
    """Whether a column, or a frame's only one, has a type for categories."""
    if is_frame(cells):
        return cells.shape[1] == 1 and is_category(take_columns(cells, 0))
    dtype = cells.type if is_arrow(cells) else cells.dtype if has(cells, "dtype") else ""
    return str(dtype).lower().startswith(("categor", "enum", "dictionary"))


def as_cells(given: Any) -> Array:
    """A column or a few, from any library. A null or a masked cell becomes NaN, NaT or None."""
    if is_frame(given):
        if given.shape[1] == 1:
            return as_cells(take_columns(given, 0))[:, None]
    elif (column := arrow_column(given)) is not None:
        given = arrow_values(column)
    # As objects, so that NumPy does not turn a NaN among text into the label "nan".
    cells = np.asarray(given, object if isinstance(given, list | tuple) else None)
    if not isinstance(given, np.ma.MaskedArray) or cells.dtype.names or not given.mask.any():
        return cells
    if cells.dtype.kind in "Mm":
        return np.where(given.mask, np.array("NaT", cells.dtype), cells)
    return np.where(given.mask, np.nan if cells.dtype.kind in "biufc" else np.array(None), cells)


def row_label(X: Any, row: int) -> str:
    """By a pandas index, if that has a name."""
    name = X.index.name if is_pandas(X) else None
    return f"{name} {X.index[row]}" if name else f"row {row}"
