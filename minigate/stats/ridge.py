"""A ridge regression that loses columns one by one, by updating an inverse and not by refitting."""

from functools import cached_property

import numpy as np
from scipy.linalg.blas import dger
from scipy.linalg.lapack import dpotrf, dpotrs

from minigate.autograd import Array


class Ridge:
    """`weights` minimise |Xw − y|² + ridge·|w|². A dropped column stays, with weight 0."""

    def __init__(self, X: Array, y: Array, ridge: float):
        self.X, self.y, self.ridge = X, y, ridge
        self.stay = np.ones(X.shape[1], bool)
        # A wide table works with the products of its rows, which are fewer.
        self._by_rows = len(X) < X.shape[1]
        self._factor = _cholesky(X @ X.T if self._by_rows else X.T @ X, ridge)
        self.weights = _solve(self._factor, y) @ X if self._by_rows else _solve(self._factor, y @ X)

    @cached_property
    def inverse(self) -> Array:
        """(XᵀX + ridge)⁻¹, with zeros for dropped columns. Ask before the first `drop`."""
        if self._by_rows:
            self._by_rows, self._factor = False, _cholesky(self.X.T @ self.X, self.ridge)
        return _solve(self._factor, np.eye(len(self._factor)))

    @cached_property
    def _row_inverse(self) -> Array:
        return _solve(self._factor, np.eye(len(self._factor)))

    def drop(self, place: int) -> None:
        self.stay[place] = False
        if self._by_rows:
            pulled = self._row_inverse @ self.X[:, place]
            dger(
                1 / (1 - self.X[:, place] @ pulled),
                pulled,
                pulled,
                a=self._row_inverse,
                overwrite_a=1,
            )
            self.weights = (self._row_inverse @ self.y) @ self.X * self.stay
        else:
            row = self.inverse[place].copy()
            self.weights = self.weights - row * (self.weights[place] / row[place])
            dger(-1 / row[place], row, row, a=self.inverse, overwrite_a=1)


def _cholesky(gram: Array, ridge: float) -> Array:
    gram.flat[:: len(gram) + 1] += ridge
    return np.asarray(dpotrf(gram.T, overwrite_a=1, clean=0)[0]) if len(gram) else gram


def _solve(factor: Array, right: Array) -> Array:
    """The result is stored column by column, so BLAS can update it in place."""
    return np.asarray(dpotrs(factor, right)[0]) if len(factor) else right
