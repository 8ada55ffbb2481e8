"""X, from an array, a list of rows or a data frame."""

from collections import Counter
from typing import Any

import numpy as np

from minigate.autograd import Array


def column_names(X: Any) -> list[str] | None:
    """A data frame's labels, as text."""
    names = [str(label) for label in getattr(X, "columns", [])]
    if not names:
        return None
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise ValueError(f"X has {count} columns named {name!r}")
    return names


def numbered_names(columns: int) -> list[str]:
    """For columns that have no names of their own."""
    return [f"x{column}" for column in range(columns)]


def as_matrix(X: Any) -> Array:
    """X as rows and columns, whatever its cells hold. An array is not copied."""
    if hasattr(X, "toarray"):
        raise ValueError("X is a sparse matrix; pass X.toarray()")
    try:
        matrix = np.asarray(X)
    except ValueError as error:
        raise ValueError("the rows of X do not all have the same length") from error
    if matrix.ndim != 2:
        raise ValueError(f"X must have rows and columns, but its shape is {matrix.shape}")
    return matrix


def with_columns(X: Any, count: int, names: list[str] | None) -> Any:
    """X as a frame or a matrix, if it has these columns."""
    own_names = column_names(X)
    X = X if own_names else as_matrix(X)
    check_columns(X.shape[1], own_names, count, names)
    return X


def check_columns(count: int, names: Any, fitted_count: int, fitted_names: Any) -> None:
    if count != fitted_count:
        raise ValueError(f"X has {count} columns, but fit saw {fitted_count}")
    for position, (name, expected) in enumerate(zip(names or [], fitted_names or [], strict=False)):
        if name != expected:
            raise ValueError(f"column {position} is {name!r}, but in fit it was {expected!r}")


def read_features(X: Any, only: Array | None = None, check_finite: bool = True) -> Array:
    """X as a matrix of finite numbers. To predict, `only` gives the columns that are read."""
    matrix, names = as_matrix(X), column_names(X)
    rows, columns = matrix.shape
    if only is None and (rows < 2 or columns < 1):
        raise ValueError(f"X needs at least 2 rows and 1 column, but has {rows} and {columns}")
    chosen = slice(None) if only is None else only
    matrix, positions = matrix[:, chosen], np.arange(columns)[chosen]
    if not matrix.size:
        return np.empty(matrix.shape)

    def label(at: int) -> str:
        return f"column {names[positions[at]]!r}" if names else f"column {positions[at]}"

    if matrix.dtype.kind in "OUS":
        matrix = np.array([_numbers(cells, label(at)) for at, cells in enumerate(matrix.T)]).T
    elif matrix.dtype.kind not in "biuf":
        raise ValueError(f"X must hold real numbers, not values of type {matrix.dtype}")
    if np.ma.is_masked(X):
        matrix = np.where(X.mask[:, chosen], np.nan, matrix)
    if check_finite and not _is_finite(matrix):
        row, column = np.unravel_index(np.isfinite(matrix).argmin(), matrix.shape)
        fault = "a missing value (NaN)" if np.isnan(matrix[row, column]) else "an infinite value"
        raise ValueError(f"X has {fault} in {label(int(column))}, row {row}; fill it or drop it")
    return matrix


def _is_finite(matrix: Array) -> bool:
    if matrix.dtype.kind != "f":
        return True
    with np.errstate(all="ignore"):  # A sum is the quickest test, and only overflow can fool it.
        return bool(np.isfinite(np.einsum("ij->", matrix)) or np.isfinite(matrix).all())


def _numbers(cells: Array, label: str) -> Array:
    try:
        return cells.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{label} of X holds text, dates or missing values ({error}); make it all numbers"
        ) from error
