"""A ridge regression that loses columns one by one, by updating an inverse and not by refitting.

It uses NumPy's LAPACK and not SciPy's: their two pools of threads stall each other in a loop.
"""

from functools import cached_property

import numpy as np

from minigate.autograd import Array


class Ridge:
    """`weights` minimise |Xw − y|² + ridge·|w|². A dropped column stays, with weight 0."""

    def __init__(self, X: Array, y: Array, ridge: float):
        self.X, self.y, self.ridge = X, y, ridge
        self.stay = np.ones(X.shape[1], bool)
        # A wide table works with the products of its rows, which are fewer.
        self._by_rows = len(X) < X.shape[1]
        self._gram, solve = self._gram_of(X.T if self._by_rows else X), np.linalg.solve
        self.weights = solve(self._gram, y) @ X if self._by_rows else solve(self._gram, y @ X)

    def _gram_of(self, X: Array) -> Array:
        gram: Array = X.T @ X
        gram.flat[:: len(gram) + 1] += self.ridge
        return gram

    @cached_property
    def inverse(self) -> Array:
        """(XᵀX + ridge)⁻¹, with zeros for dropped columns. Ask before the first `drop`."""
        if self._by_rows:
            self._by_rows, self._gram = False, self._gram_of(self.X)
        return np.linalg.inv(self._gram)

    @cached_property
    def _row_inverse(self) -> Array:
        return np.linalg.inv(self._gram)

    def drop(self, place: int) -> None:
        self.stay[place] = False
        if self._by_rows:
            pulled = self._row_inverse @ self.X[:, place]
            add_outer(self._row_inverse, pulled / (1 - self.X[:, place] @ pulled), pulled)
            self.weights = (self._row_inverse @ self.y) @ self.X * self.stay
        else:
            row = self.inverse[place].copy()
            self.weights = self.weights - row * (self.weights[place] / row[place])
            add_outer(self.inverse, row / -row[place], row)


def add_outer(matrix: Array, left: Array, right: Array) -> None:
    """In place, and a few rows at a time, so that the product stays in cache."""
    height = 1 + (1 << 15) // max(len(right), 1)
    for top in range(0, len(left), height):
        matrix[top : top + height] += left[top : top + height, None] * right
