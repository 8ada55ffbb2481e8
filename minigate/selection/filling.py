"""Where the variance explained decides, and not significance: forward selection and exchanges."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg.blas import sger

from minigate.autograd import Array

from .model import RIDGE, Model
from .problem import Problem
from .terms import Design, Term

_LEAST_NOVELTY = 5 * RIDGE
_LEAST_SWAP = 1e-3  # From an exchange, of what is unexplained.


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
        self.basis, self.left, self.freedom = self.root[None], 1.0, 1
        # Each vector that is in, and the column whose slope it is; or -1 if it must stay.
        self.vectors, self.owners = list[Array](), list[int]()

    @property
    def unexplained(self) -> float:
        """The share in new rows, by generalised cross-validation."""
        rows = self.problem.effective_size
        spare = rows - self.freedom
        return min(max(self.left, 0) * (rows / spare) ** 2, 1) if spare >= 2 else 1

    def add(self, column: int, shapes: Sequence[Term] = (), is_fixed: bool = False) -> None:
        """Its slope, these curves and products, and whatever more of it the target holds."""
        problem, terms = self.problem, [Term((column,)), *shapes]
        own = (problem.several and problem.several.own) or {}
        vectors = [*np.hstack([block for _, block in Design(problem, terms)])]
        vectors += [*own.get(int(problem.positions[column]), [])]
        for at, vector in enumerate(vectors):
            new = vector = vector * self.root
            for _ in range(2):  # Once is not enough in single precision.
                new = new - self.basis @ new @ self.basis
            if new @ new > RIDGE * (vector @ vector):
                self._update(new := new / np.linalg.norm(new), -1)
                self.basis = np.vstack([self.basis, new])
                self.vectors.append(vector)
                self.owners.append(-1 if is_fixed or len(vectors) > 1 else column)
                self.freedom += terms[at].freedom if at < len(terms) else 1
        self.novelty[column] = 0

    def add_best(self) -> int | None:
        """The column whose slope adds most, unless no column is new."""
        is_new = self.novelty > _LEAST_NOVELTY
        if not is_new.any():
            return None
        gains = np.vecdot(self.cross, self.cross) / np.where(is_new, self.novelty, 1)
        self.add(column := int(np.where(is_new, gains, -1).argmax()))
        return column

    def exchange(self, kept: list[int]) -> tuple[int, int] | None:
        """Make the best exchange of one slope for another; and return which left and came in."""
        free = [at for at, owner in enumerate(self.owners) if owner >= 0]
        if not free:
            return None
        coordinates = (np.array(self.vectors) @ self.basis[1:].T).astype(float)
        turns = np.linalg.inv(coordinates).T[free]
        turns /= np.linalg.norm(turns, axis=1, keepdims=True)
        own = turns.astype(np.float32) @ self.basis[1:]  # What only each of them spans.
        along, explained = self.problem.values @ (own * self.root).T, own @ self.target
        lost, novelty = np.vecdot(explained, explained), self.novelty[:, None] + along**2
        gains = along * (2 * self.cross @ explained.T + along * lost)
        gains += np.vecdot(self.cross, self.cross)[:, None]
        gains = gains / np.where(novelty > _LEAST_NOVELTY, novelty, np.inf) - lost
        gains[kept] = 0
        new, at = map(int, np.unravel_index(gains.argmax(), gains.shape))
        if gains[new, at] <= _LEAST_SWAP * max(self.left, _LEAST_SWAP):
            return None
        self._update(own[at], 1)
        old, self.freedom = self.owners.pop(free[at]), self.freedom - 1
        del self.vectors[free[at]]
        others = np.linalg.qr(np.delete(coordinates, free[at], 0).T).Q.T.astype(np.float32)
        self.basis = np.vstack([self.root, others @ self.basis[1:]])
        self.add(new)
        return old, new

    def _update(self, direction: Array, sign: int) -> None:
        """Take a direction of length 1 out of what is left, or put it back."""
        along, explained = self.problem.values @ (direction * self.root), direction @ self.target
        self.cross = sger(sign, explained, along, a=self.cross.T, overwrite_a=True).T  # In place.
        self.novelty += sign * np.square(along)
        self.left += sign * float(explained @ explained)
