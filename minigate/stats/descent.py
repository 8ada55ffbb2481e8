"""Plain gradient descent, and linear regression by it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from minigate.autograd import Array

from .columns import Standardiser, binary_size, compressed, means_of

_BLOWN_UP = 1e12  # Times the length of the first gradient.


@dataclass(frozen=True, eq=False)
class Descent:
    theta: Array
    epochs: int
    stop_reason: str  # The rule that ended it, or "epochs".
    cost_history: Array  # The cost after each epoch. Empty if no cost was given.


class DivergenceError(ValueError):
    """The learning rate was too high. `cost_history` holds the costs until that was clear."""

    def __init__(self, message: str, cost_history: Any = ()):
        super().__init__(message)
        self.cost_history: Array = np.array(cost_history)


def mse_gradient(X: Array, y: Array, theta: Array) -> Array:
    """∇J = Xᵀ(Xθ − y) / m, for J(θ) = Σ (θᵀx − y)² / 2m."""
    return np.asarray((X @ theta - y) @ X / len(y))


def mse_cost(X: Array, y: Array, theta: Array) -> float:
    error = X @ theta - y
    return float(error @ error) / (2 * len(y))


def descend(
    gradient: Callable[[Array], Array],
    theta: Array,
    rate: float,
    stop: str,
    tol: float,
    max_epochs: int,
    cost: Callable[[Array], float] | None = None,
    held_out_cost: Callable[[Array], float] | None = None,
) -> Descent:
    """θ ← θ − rate·∇J, until the rule named by `stop` holds or the epochs run out."""
    costs = [cost(theta)] if cost else []
    held_out = held_out_cost(theta) if held_out_cost else math.inf
    epochs, reason, first = 0, stop, 0.0
    with np.errstate(over="ignore", invalid="ignore"):
        while True:
            slope = gradient(theta)
            length = math.sqrt(np.vdot(slope, slope))
            first = first or length
            if not length <= _BLOWN_UP * first < math.inf:
                message = (
                    f"descent diverged by epoch {epochs}: the learning rate {rate:g} is too high"
                )
                if not epochs:
                    message = "the gradient at the start is not finite, or too large to square"
                raise DivergenceError(message, costs[1:])
            if stop == "gradient" and length < tol:
                break
            if stop == "cost" and epochs and abs(costs[-1] - costs[-2]) < tol:
                break
            if epochs == max_epochs:
                reason = "epochs"
                break
            moved = theta - rate * slope
            if held_out_cost and held_out <= (held_out := held_out_cost(moved)):
                break
            theta, epochs = moved, epochs + 1
            if cost:
                costs.append(cost(theta))
    return Descent(theta, epochs, reason, np.array(costs[1:]))


class Scaling:
    """Descent works on (x − origin) / unit. `kind` is "zscore", "minmax" or None."""

    def __init__(self, X: Array, kind: str | None):
        self.to_z_scores, self.z_scores = Standardiser.learn(X)
        self.origin, self.unit = np.zeros(X.shape[1]), np.ones(X.shape[1])
        if kind == "zscore":
            self.origin, self.unit = self.to_z_scores.centre, self.to_z_scores.unit
        if kind == "minmax":
            self.origin = X.min(axis=0).astype(float)
            self.unit = np.where(self.to_z_scores.varies, X.max(axis=0) - self.origin, 1)

    def short_table(self, z_scores: Array, y: Array) -> tuple[Array, Array]:
        """A few rows, led by the intercept's column, with the same J(θ) as these at every θ."""
        means, y_size = means_of(z_scores), binary_size(np.ptp(y))
        rows, targets = compressed(z_scores - means, (y - y.mean()) / y_size)
        stretch = self.to_z_scores.unit / self.unit
        middle = means * stretch + (self.to_z_scores.centre - self.origin) / self.unit
        # J is the error of the mean row, plus the mean error of the rows about it.
        share = len(y) ** -0.5
        table = np.block([[1.0, middle], [np.zeros((len(rows), 1)), rows * (stretch * share)]])
        weight = len(table) ** 0.5
        return table * weight, np.append(y.mean(), targets * (y_size * share)) * weight

    def in_original_units(self, theta: Array) -> tuple[Array, float]:
        coef = theta[1:] / self.unit
        return coef, float(theta[0] - coef @ self.origin)


def row_space(X: Array) -> Array:
    """Axes that span the rows of X. From θ = 0, descent never leaves them."""
    return np.linalg.qr(X.T).Q if 2 * len(X) < X.shape[1] else np.eye(X.shape[1])


def largest_safe_rate(X: Array) -> float:
    """2 / L, where L is the largest eigenvalue of XᵀX / m. J falls at every step below it."""
    size = float(binary_size(np.abs(X).max()))
    X = X / size
    largest = np.linalg.eigvalsh(X @ X.T if len(X) < X.shape[1] else X.T @ X)[-1]
    return float(2 * len(X) / largest / size / size)
