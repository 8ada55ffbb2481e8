"""Where the variance explained decides, and not significance: forward selection and exchanges."""

import numpy as np
from scipy.linalg.blas import sger

from minigate.autograd import Array

from .model import RIDGE, Model
from .problem import Problem
from .terms import Design, Term, columns_of

_LEAST_NOVELTY = 5 * RIDGE
_LEAST_GAIN = 1e-3  # From an exchange, of what is unexplained.


class LeastSquares:
    """What some terms leave of the whole target and of each column, as terms come and go."""

    def __init__(self, problem: Problem, model: Model):
        self.problem, self.root = problem, np.sqrt(problem.weights / problem.rows)
        # The responses have their gaps filled, but of a table they are only the leading components.
        target = model.responses.T * np.sqrt(problem.shares, dtype=np.float32)
        target = problem.target if problem.is_reconstruction else target
        target = (target - self.root**2 @ target) * self.root[:, None]
        self.target = target / np.float32(np.sqrt(np.square(target).sum(dtype=float)))
        self.cross = problem.values @ (self.target * self.root[:, None])
        self.novelty = np.einsum("ij,ij,j->i", problem.values, problem.values, self.root**2)
        self.novelty -= np.square(problem.values @ self.root**2)
        self.terms, self.basis, self.left = list[Term](), self.root[None], 1.0

    @property
    def unexplained(self) -> float:
        """The share in new rows, by generalised cross-validation."""
        rows = self.problem.effective_size
        spare = rows - 1 - sum(each.freedom for each in self.terms)
        return min(max(self.left, 0) * (rows / spare) ** 2, 1) if spare >= 2 else 1

    def add(self, terms: list[Term]) -> None:
        """Those that are not already in the span of the others."""
        for term, new in zip(terms, self._values(terms), strict=True):
            whole = new @ new
            for _ in range(2):  # Once is not enough in single precision.
                new = new - self.basis @ new @ self.basis
            if new @ new > RIDGE * whole:
                self._update(new := new / np.linalg.norm(new), -1)
                self.terms, self.basis = [*self.terms, term], np.vstack([self.basis, new])
        self.novelty[[each.columns[0] for each in terms if each.kind == "slope"]] = 0

    def add_best(self) -> int | None:
        """The column whose slope adds most, unless no column is new."""
        is_new = self.novelty > _LEAST_NOVELTY
        if not is_new.any():
            return None
        gains = np.vecdot(self.cross, self.cross) / np.where(is_new, self.novelty, 1)
        self.add([Term((column := int(np.where(is_new, gains, -1).argmax()),))])
        return column

    def exchange(self, fixed: Array) -> tuple[int, int] | None:
        """Make the best exchange of one slope for another; and return which left and came in."""
        free = [at for at, each in enumerate(self.terms) if each.columns[0] not in fixed]
        if not free:
            return None
        coordinates = (self._values(self.terms) @ self.basis[1:].T).astype(float)
        turns = np.linalg.inv(coordinates).T[free]
        turns /= np.linalg.norm(turns, axis=1, keepdims=True)
        own = turns.astype(np.float32) @ self.basis[1:]  # What only each of them spans.
        along, explained = self.problem.values @ (own * self.root).T, own @ self.target
        lost, novelty = np.vecdot(explained, explained), self.novelty[:, None] + along**2
        gains = along * (2 * self.cross @ explained.T + along * lost)
        gains += np.vecdot(self.cross, self.cross)[:, None]
        gains = gains / np.where(novelty > _LEAST_NOVELTY, novelty, np.inf) - lost
        gains[np.append(columns_of(self.terms), fixed)] = 0
        new, at = map(int, np.unravel_index(gains.argmax(), gains.shape))
        if gains[new, at] <= _LEAST_GAIN * max(self.left, _LEAST_GAIN):
            return None
        self._update(own[at], 1)
        old = self.terms.pop(free[at]).columns[0]
        others = np.linalg.qr(np.delete(coordinates, free[at], 0).T).Q.T.astype(np.float32)
        self.basis = np.vstack([self.root, others @ self.basis[1:]])
        self.add([Term((new,))])
        return old, new

    def _values(self, terms: list[Term]) -> Array:
        return np.asarray(np.hstack([each for _, each in Design(self.problem, terms)]) * self.root)

    def _update(self, direction: Array, sign: int) -> None:
        """Take a direction of length 1 out of what is left, or put it back."""
        along, explained = self.problem.values @ (direction * self.root), direction @ self.target
        self.cross = sger(sign, explained, along, a=self.cross.T, overwrite_a=True).T  # In place.
        self.novelty += sign * np.square(along)
        self.left += sign * float(explained @ explained)
