"""The wrappers' built-in models: linear and logistic, on one fold.

Near its fit, each is a least-squares problem. So what adding or dropping any column would do to the
held-out error follows from the inverse of one matrix, and no candidate is ever fitted.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple, Self

import numpy as np

from minigate.autograd import Array

from .blocks import Blocks
from .columns import compressed, cross_entropies, means_of, sums_of_squares
from .ridge import Ridge, add_outer

_SETTLED = 0.01  # The mean squared change in the logits that ends Newton's method.
_MOST_UPDATES = 10  # More at once cost more than a fresh fit.
_REFIT_SHARE = 0.85  # Updates stand in for a fresh fit until only this share of columns is left.


class Rows(NamedTuple):
    X: Array
    y: Array


class Fold(ABC):
    """A model on `columns`. Its deviance is the squared error, or twice the cross-entropy."""

    least_ridge: float

    def __init__(self, rows: int):
        self.rows = rows
        self._offset = 0.0  # The part of the held-out deviance that is not a squared error.

    @abstractmethod
    def _as_least_squares(self, wanted: Array) -> tuple[Rows, Rows]:
        """The `wanted` columns of the training and the held-out rows, centred and weighted."""

    def _fit(self) -> None:
        train, self._held = self._as_least_squares(self.columns)
        self._model = Ridge(*train, self.ridge)

    def fit(self, columns: Array) -> None:
        # With nearly as many columns as rows, least squares would be all noise.
        self.ridge = max(self.least_ridge, 0.1 * len(columns) * (2 * len(columns) > self.rows))
        self.columns = columns
        self._levers: Array | None = None  # How each weight moves the held-out outputs.
        self._fit()

    def drop(self, positions: Array) -> None:
        """Remove the columns at these positions in `columns`."""
        remain = np.ones(len(self.columns), bool)
        remain[positions] = False
        self.columns, stay = self.columns[remain], self._model.stay
        if len(self.columns) < _REFIT_SHARE * len(stay) or len(positions) > _MOST_UPDATES:
            return self.fit(self.columns)
        for place in stay.nonzero()[0][positions]:
            if self._levers is not None:
                row = self._model.inverse[place]
                add_outer(self._levers, self._levers[:, place] / -row[place], row)
            self._model.drop(place)

    @property
    def coef(self) -> Array:
        return np.asarray(self._model.weights[self._model.stay])

    @property
    def _misses(self) -> Array:
        return np.asarray(self._held.y - self._held.X @ self._model.weights)

    @property
    def deviance(self) -> float:
        return float(self._offset + np.sum(self._misses**2))

    def _gains(self, changes: Array, steps: Array, blocks: Blocks) -> Array:
        """The fall in deviance if the held-out outputs move by a block's columns times steps."""
        if not blocks.are_single:
            changes, steps = blocks.totals(changes * steps), np.ones(len(blocks))
        return np.asarray(steps * (2 * self._misses @ changes - steps * sums_of_squares(changes)))

    def gains_of_adding(self, candidates: Array, blocks: Blocks) -> Array:
        model, (train, held) = self._model, self._as_least_squares(candidates)
        overlaps = model.X.T @ train.X
        shadows = model.inverse @ overlaps  # Each candidate, fitted by the model's columns.
        novelty = sums_of_squares(train.X) - np.einsum("ij,ij->j", overlaps, shadows)
        pulls = train.y @ train.X - model.weights @ overlaps
        steps = pulls / (np.maximum(novelty, 0) + self.ridge)
        for at in blocks.wide_by_size():
            own = train.X.T[at]
            novel = own @ own.mT - overlaps.T[at] @ shadows.T[at].mT
            novel += self.ridge * np.eye(at.shape[1])
            steps[at] = np.linalg.solve(novel, pulls[at, None])[..., 0]
        return self._gains(held.X - self._held.X @ shadows, steps, blocks)

    def gains_of_dropping(self, blocks: Blocks) -> Array:
        inverse, stay, coef = self._model.inverse, self._model.stay.nonzero()[0], self.coef
        if self._levers is None:
            self._levers = self._held.X @ inverse
        steps = -coef / inverse.diagonal()[stay]
        for at in blocks.wide():
            steps[at] = -np.linalg.solve(inverse[np.ix_(stay[at], stay[at])], coef[at])
        return self._gains(self._levers[:, stay], steps, blocks)


class LinearFold(Fold):
    def __init__(self, train: Rows, held: Rows):
        super().__init__(len(train.y))
        self.least_ridge = 1e-10 * self.rows  # Just enough to let exact copies be.
        means, mean = means_of(train.X), train.y.mean()
        self.parts = [Rows(*compressed(X - means, y - mean)) for X, y in (train, held)]

    def _as_least_squares(self, wanted: Array) -> tuple[Rows, Rows]:
        train, held = (Rows(X.take(wanted, axis=1), y) for X, y in self.parts)
        return train, held


class LogisticFold(Fold):
    least_ridge = 1.0  # Without it, a column that separates the classes has no finite weight.

    def __init__(self, train: Rows, held: Rows):
        """X should be stored column by column, which makes choosing columns cheap."""
        super().__init__(len(train.y))
        self.parts, self.slopes = (train, held), np.zeros(train.X.shape[1])
        self.intercept = float(np.log((train.y.sum() + 0.5) / (self.rows - train.y.sum() + 0.5)))

    def _fit(self) -> None:
        """Newton's method, from the last fit. Each of its steps is a weighted least squares."""
        train, held = (Rows(X.T[self.columns].T, y) for X, y in self.parts)
        slopes = self.slopes[self.columns]

        def objective(logits: Array, slopes: Array) -> float:
            return float(2 * cross_entropies(logits, train.y).sum() + self.ridge * slopes @ slopes)

        logits = train.X.dot(slopes) + self.intercept
        for _ in range(50):
            self._near = _Near.at(logits, train.y)
            means, mean = self._near.shares @ train.X, self._near.shares @ self._near.target
            self._model = Ridge(*self._near.rows(train.X, means, mean), self.ridge)
            weights = self._model.weights
            step, lift = weights - slopes, mean - means @ weights - self.intercept
            change, share = train.X.dot(step) + lift, 1.0
            if np.abs(change).max() > 1:  # Only a long step can overshoot.
                before = objective(logits, slopes) + 1e-6
                while objective(logits + share * change, slopes + share * step) > before:
                    share /= 2
            logits, slopes = logits + share * change, slopes + share * step
            self.intercept += share * lift
            if self._near.shares @ change**2 < _SETTLED:
                break
        self.slopes[self.columns] = slopes
        logits = held.X.dot(weights) + (mean - means @ weights)
        self._near_held = _Near.at(logits, held.y)
        self._held = self._near_held.rows(held.X, means, mean)
        self._offset = 2 * cross_entropies(logits, held.y).sum() - np.sum(self._misses**2)

    def _as_least_squares(self, wanted: Array) -> tuple[Rows, Rows]:
        train, held = (X.T[wanted].T for X, _ in self.parts)
        means, mean = self._near.shares @ train, self._near.shares @ self._near.target
        return self._near.rows(train, means, mean), self._near_held.rows(held, means, mean)


class _Near(NamedTuple):
    """Near some logits, the deviance is a weighted squared error against a working target."""

    target: Array
    roots: Array  # Of the weights.
    shares: Array

    @classmethod
    def at(cls, logits: Array, y: Array) -> Self:
        chances = 1 / (1 + np.exp(-logits.clip(-700, 700)))
        weights = np.maximum(chances * (1 - chances), 1e-6)
        return cls(logits + (y - chances) / weights, np.sqrt(weights), weights / weights.sum())

    def rows(self, X: Array, means: Array, mean: Array) -> Rows:
        weighted = X - means
        weighted *= self.roots[:, None]
        return Rows(weighted, (self.target - mean) * self.roots)
