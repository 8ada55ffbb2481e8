"""Gradient descent: on any function, and as a linear regression."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from minigate.autograd import Array
from minigate.nn.checks import require_count, require_number
from minigate.stats import descent
from minigate.stats.descent import Descent, DivergenceError, Scaling
from minigate.stats.folds import splits_of
from minigate.stats.structure import Structure
from minigate.table import column_names, read_features, read_numbers, require_aligned, with_columns

from .base import Regressor, Seed, generator, shuffler, warn_if_column

STOPS = ("gradient", "cost", "epochs", "validation")
_USUAL_EPOCHS, _MOST_EPOCHS = 1000, 200_000


def mse_gradient(X: Any, y: Any, theta: Any) -> Array:
    """∇J = Xᵀ(Xθ − y) / m, derived by hand. For an intercept, X leads with a column of ones."""
    X, y, theta = np.atleast_2d(np.asarray(X, float)), np.ravel(y), np.ravel(theta)
    if X.shape != (len(y), len(theta)):
        raise ValueError(f"X has shape {X.shape}, but y has {len(y)} rows and theta {len(theta)}")
    return descent.mse_gradient(X, y, theta)


def gradient_descent(
    gradient: Callable[[Any], Any],
    start: Any = None,
    *,
    learning_rate: float = 0.1,
    max_epochs: int = _USUAL_EPOCHS,
    stop: str = "gradient",
    tol: float = 1e-6,
    cost: Callable[[Any], float] | None = None,
    size: int | None = None,
    random_state: Seed = None,
) -> Descent:
    """Repeat θ ← θ − learning_rate · gradient(θ), from `start` or from `size` random numbers.

    `stop` is "gradient" (its length is below tol), "cost" (the change in it is) or "epochs".
    Given `cost`, the result also holds its history.
    """
    if stop not in STOPS[:3] or (stop == "cost" and cost is None):
        raise ValueError(f"stop must be 'gradient', 'epochs' or, given cost, 'cost'; not {stop!r}")
    if (start is None) == (size is None):
        raise ValueError("give either start, or size for a random start")
    if start is None:
        start = generator(random_state).standard_normal(require_count("size", size))

    def slope(theta: Array) -> Array:
        values = np.asarray(gradient(theta), float)
        if values.shape != theta.shape:
            raise ValueError(f"the gradient has shape {values.shape}, but theta {theta.shape}")
        return values

    rate, tol = require_number("learning_rate", learning_rate), require_number("tol", tol, True)
    epochs = require_count("max_epochs", max_epochs)
    result = descent.descend(slope, np.array(start, float), rate, stop, tol, epochs, cost)
    if result.stop_reason != stop:
        message = f"descent had not converged after {epochs} epochs"
        warnings.warn(f"{message}; the learning rate may be too high or too low", stacklevel=2)
    return result


@dataclass(kw_only=True, eq=False)
class GDRegressor(Regressor):
    """Linear regression by gradient descent on J = Σ (prediction − y)² / 2m, from θ = 0.

    Parameters
    ----------
    learning_rate : `None` is half the largest rate that converges.
    stop : "gradient" (its length is below tol), "cost" (its change is), "epochs", or "validation"
        (the error on held-out rows stops falling).
    tol : `None` is 1e-8 of y's spread for the gradient, and 1e-6 of its variance for the cost.
    max_epochs : `None` is 1000 with stop="epochs", and otherwise 200,000.
    scaling : "zscore", "minmax" or None. Coefficients are always given in the original units.
    random_state : shuffles the rows that stop="validation" holds out.

    Attributes
    ----------
    coef_, intercept_, learning_rate_, n_iter_, stop_reason_
    cost_history_ : J after each epoch.
    """

    learning_rate: float | None = None
    stop: str = "gradient"
    tol: float | None = None
    max_epochs: int | None = None
    scaling: str | None = "zscore"
    random_state: Seed = None

    def fit(self, X: Any, y: Any, validation: tuple[Any, Any] | None = None) -> Self:
        """With stop="validation" and no `validation` rows, a fifth of the rows is held out."""
        self._check_settings(validation)
        warn_if_column(y)
        require_aligned(X, y=y)
        matrix = read_features(X)
        target, held = read_numbers(y, len(matrix)), None
        if validation is not None:
            rows = with_columns(validation[0], matrix.shape[1], column_names(X), "the fit")
            rows = read_features(rows, np.arange(matrix.shape[1]))
            held = rows, read_numbers(validation[1], len(rows))
        elif self.stop == "validation":
            folds = splits_of(
                Structure.independent(len(target)).folds(5, target, shuffler(self.random_state))
            )
            train, rows = folds[len(folds) // 2]
            matrix, target, held = matrix[train], target[train], (matrix[rows], target[rows])

        scaling = Scaling(matrix, self.scaling)
        X_short, y_short = scaling.short_table(scaling.z_scores, target)
        basis, held_out_cost = descent.row_space(X_short), None
        if held:
            X_held, y_held = scaling.short_table(scaling.to_z_scores(held[0]), held[1])
            held_out_cost = partial(descent.mse_cost, X_held @ basis, y_held)
        result, rate = self._descend(X_short @ basis, y_short, float(target.std()), held_out_cost)
        self.coef_, self.intercept_ = scaling.in_original_units(basis @ result.theta)
        self.learning_rate_ = rate
        self.cost_history_, self.n_iter_ = result.cost_history, result.epochs
        self.stop_reason_ = result.stop_reason
        self._remember_columns(X, matrix.shape[1])
        return self

    def _check_settings(self, validation: object) -> None:
        if self.stop not in STOPS:
            raise ValueError(f"stop must be one of {STOPS}, not {self.stop!r}")
        if self.scaling not in ("zscore", "minmax", None):
            raise ValueError(f"scaling must be 'zscore', 'minmax' or None, not {self.scaling!r}")
        if validation is not None and self.stop != "validation":
            raise ValueError("validation rows are used only with stop='validation'")

    def _descend(
        self, X: Array, y: Array, spread: float, held_out_cost: Callable[[Array], float] | None
    ) -> tuple[Descent, float]:
        safe = descent.largest_safe_rate(X)
        rate = safe / 2 if self.learning_rate is None else self.learning_rate
        # Rounding leaves a gradient of some size, however long descent goes on.
        tol = 1e-6 * spread**2 if self.stop == "cost" else 1e-8 * spread + 1e-14 * abs(y[0])
        tol = tol + np.finfo(float).tiny if self.tol is None else self.tol
        epochs = _USUAL_EPOCHS if self.stop == "epochs" else _MOST_EPOCHS
        epochs = epochs if self.max_epochs is None else require_count("max_epochs", self.max_epochs)
        try:
            result = descent.descend(
                partial(descent.mse_gradient, X, y),
                np.zeros(X.shape[1]),
                require_number("the learning rate", rate),
                self.stop,
                require_number("tol", tol, zero_allowed=True),
                epochs,
                partial(descent.mse_cost, X, y),
                held_out_cost,
            )
            history = result.cost_history
        except DivergenceError as error:
            if rate < safe:
                raise
            history = error.cost_history
        if rate >= safe:
            raise DivergenceError(
                f"descent diverged: the learning rate {rate:g} is too high; "
                f"the largest safe one for these columns is just under {safe:.6g}",
                history,
            )
        if result.stop_reason != self.stop:
            warnings.warn(
                f"descent had not converged after {epochs} epochs; raise max_epochs or the "
                "learning rate, scale the columns, or use ols, which solves this exactly",
                stacklevel=3,
            )
        return result, rate

    def predict(self, X: Any) -> Array:
        matrix = read_features(self._checked(X), np.arange(self.n_features_in_))
        return np.asarray(matrix @ self.coef_ + self.intercept_)
