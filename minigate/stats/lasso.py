"""The Lasso, linear and logistic: loss + α·Σ cost·|w|, solved until its duality gap closes.

Each round takes the columns that are in use or press hardest to come in, and solves the Lasso
exactly on a quadratic model of the loss in those. For the squared error, that model is the loss.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import entr, expit

from minigate.autograd import Array

from .columns import TINY, compressed, cross_entropies, means_of

_MOST_ROUNDS = 200
_FEWEST_NEWCOMERS = 10
_SHARES = 0.5 ** np.arange(30)


class Lasso(ABC):
    """One target on some rows. `solve` starts from the last solution, which suits a path."""

    X: Array
    y: Array
    intercept: float
    null_loss: float

    def __init__(self, X: Array, costs: Array):
        self.rows, self.costs, self.w = len(X), costs, np.zeros(X.shape[1])

    @abstractmethod
    def _residual(self) -> Array: ...

    @abstractmethod
    def _loss(self) -> float: ...

    @abstractmethod
    def _dual(self, scaled_residual: Array) -> float: ...

    @abstractmethod
    def _improve(self, columns: Array, penalties: Array) -> None: ...

    def _look(self) -> None:
        self.residual = self._residual()
        self.pull = self.residual @ self.X / self.rows  # Minus the gradient.

    @property
    def pressure(self) -> Array:
        """For each column, the α below which it would come in."""
        return np.asarray(np.abs(self.pull) / self.costs)

    def solve(self, alpha: float, tol: float) -> bool:
        """Returns whether the gap closed to `tol` of the loss with no columns."""
        for _ in range(_MOST_ROUNDS):
            pressure, used = self.pressure, self.w != 0
            # Scaled down until no column presses harder than α, the residual gives a lower bound.
            bound = self._dual(self.residual * min(1, alpha / (pressure.max() + TINY)))
            if self._loss() + alpha * (np.abs(self.w) @ self.costs) - bound <= tol * self.null_loss:
                return True
            waiting = np.flatnonzero((pressure > alpha * (1 + 1e-12)) & ~used)
            room = max(_FEWEST_NEWCOMERS, np.count_nonzero(used))
            used[waiting[np.argsort(-pressure[waiting], kind="stable")[:room]]] = True
            columns = np.flatnonzero(used)
            self._improve(columns, alpha * self.costs[columns])
            self._look()
        return False


class LinearLasso(Lasso):
    """The loss is the mean squared error, halved."""

    def __init__(self, X: Array, y: Array, costs: Array):
        super().__init__(X, costs)
        self.means, self.y_mean = means_of(X), float(y.mean())
        self.X, self.y = compressed(X - self.means, y - self.y_mean)
        self._look()
        self.intercept, self.null_loss = self.y_mean, self._loss()

    def _residual(self) -> Array:
        return np.asarray(self.y - self.X @ self.w)

    def _loss(self) -> float:
        return float(self.residual @ self.residual) / (2 * self.rows)

    def _dual(self, scaled_residual: Array) -> float:
        return float(scaled_residual @ (self.y - scaled_residual / 2)) / self.rows

    def _improve(self, columns: Array, penalties: Array) -> None:
        X = self.X.take(columns, axis=1)
        self.w[columns] = _minimise(
            X.T @ X / self.rows, self.pull[columns], self.w[columns], penalties
        )
        self.intercept = self.y_mean - float(self.means @ self.w)

    @staticmethod
    def errors(outputs: Array, y: Array) -> Array:
        return np.asarray((outputs - y) ** 2)


class LogisticLasso(Lasso):
    """The loss is the mean cross-entropy, for a y of 0 and 1."""

    def __init__(self, X: Array, y: Array, costs: Array):
        """X should be stored column by column, which makes choosing columns cheap."""
        super().__init__(X, costs)
        share = float(np.clip(y.mean(), 1e-12, 1 - 1e-12))  # A fold may lack a rare class.
        self.X, self.y, self.intercept = X, y, float(np.log(share / (1 - share)))
        self.logits = np.full(len(y), self.intercept)
        self._look()
        self._now = float(self.errors(self.logits, y).mean())
        self.null_loss = max(self._now, 1 / len(y))

    def _residual(self) -> Array:
        return np.asarray(self.y - expit(self.logits))

    def _loss(self) -> float:
        return self._now

    def _dual(self, scaled_residual: Array) -> float:
        chances = self.y - scaled_residual
        # The bound needs a residual that sums to zero. The last term charges for any that is left.
        entropy = (entr(chances) + entr(1 - chances)).mean()
        return float(entropy - abs(scaled_residual.mean()) * (1 + abs(self.intercept)))

    def _improve(self, columns: Array, penalties: Array) -> None:
        w, chances = self.w[columns], self.y - self.residual
        weights = np.maximum(chances * (1 - chances), 1e-10) / self.rows
        scaled, roots, drift = self.X.T[columns], np.sqrt(weights), self.residual.mean()
        means = scaled @ weights / weights.sum()
        scaled -= means[:, None]
        scaled *= roots
        step = _minimise(scaled @ scaled.T, self.pull[columns] - means * drift, w, penalties) - w
        lift = drift / weights.sum() - means @ step
        change = step @ scaled / roots + drift / weights.sum()
        before = self._now + np.abs(w) @ penalties
        for share in _SHARES:  # Newton's step can overshoot.
            self._now = float(self.errors(self.logits + share * change, self.y).mean())
            if self._now + np.abs(w + share * step) @ penalties <= before * (1 + 1e-14):
                break
        self.w[columns], self.intercept = w + share * step, self.intercept + share * lift
        self.logits += share * change

    @staticmethod
    def errors(outputs: Array, y: Array) -> Array:
        return cross_entropies(outputs, y)


def _minimise(gram: Array, pull: Array, w: Array, penalties: Array) -> Array:
    """A better w for the quadratic with this curvature and, at w, this downhill slope.

    Once each weight's sign is fixed, |w| is linear, and the best point solves one linear system.
    Go toward it until a weight would cross zero, drop that one, and solve again.
    """
    w, pull, signs = w.copy(), pull.copy(), np.sign(np.where(w == 0, pull, w))
    free = np.flatnonzero((w != 0) | ~_repeats_a_newcomer(gram, w, penalties))
    while len(free):
        system = gram.take(free, 0).take(free, 1)
        # With dependent columns the step is long, and the first crossing removes the dependence.
        system.flat[:: len(free) + 1] *= 1 + 1e-11
        step = np.linalg.solve(system, pull[free] - (signs * penalties)[free])
        crosses = (w[free] + step) * signs[free] < 0
        if not crosses.any():
            w[free] += step
            break
        reach = np.where(crosses, -w[free] / np.where(crosses, step, 1), np.inf)
        w[free] += reach.min() * step
        pull[free] -= reach.min() * (system @ step)
        w[free[reach == reach.min()]] = 0
        free = free[reach > reach.min()]
    return w


def _repeats_a_newcomer(gram: Array, w: Array, penalties: Array) -> Array:
    """Of exact copies only the first comes in, so that they do not share one weight."""
    repeats, new = np.zeros(len(w), bool), np.flatnonzero(w == 0)
    if len(new) > 1:
        lengths = np.sqrt(gram.diagonal()[new])
        twins = np.abs(gram[new[:, None], new]) > (1 - 1e-12) * np.outer(lengths, lengths)
        prices = penalties[new] / lengths
        repeats[new] = np.triu(twins & (prices[:, None] <= prices * (1 + 1e-9)), 1).any(axis=0)
    return repeats
