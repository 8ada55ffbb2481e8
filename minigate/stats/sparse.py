"""SciPy's sparse matrices, stored column by column. SciPy's own module is not imported for this."""

from typing import Any

import numpy as np
lazy from scipy.sparse import csc_array, hstack

from minigate.autograd import Array


def is_sparse(X: object) -> bool:
    return hasattr(type(X), "toarray")  # A pandas frame answers to the name of any column.


def dense(X: Any) -> Array:
    return np.asarray(X.toarray() if is_sparse(X) else X)


def cells(X: Any, rows: Array, columns: Array | slice) -> Array:
    """A dense copy of a part of X, and of no more."""
    if is_sparse(X):
        return dense(X[:, columns][rows])
    return np.asarray(X[rows, columns] if isinstance(columns, slice) else X[np.ix_(rows, columns)])


def with_values(X: Any, values: Array) -> Any:
    """The same pattern, with these values in place of the stored ones."""
    return type(X)((values, X.indices, X.indptr), shape=X.shape)


def owners(X: Any) -> Array:
    """The column of each stored value."""
    return np.arange(X.shape[1]).repeat(np.diff(X.indptr))


def beside(X: Any, more: Array) -> Any:
    """X with these columns after its own."""
    if not is_sparse(X):
        return np.hstack([X, more])
    return hstack([X, csc_array(more)], format="csc")
