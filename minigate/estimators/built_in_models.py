"""The built-in models as estimators, for scorers that need predictions."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from minigate.autograd import Array
from minigate.encoding import Data
from minigate.nn.survival import explained_risk
from minigate.prediction import refit
from minigate.stats.columns import Standardiser, in_proportion, indicators
from minigate.stats.linear_folds import LinearFold, LogisticFold, Rows
from minigate.stats.structure import Structure

from .base import Classifier, Estimator, Regressor


@dataclass(eq=False)
class LinearModel(Regressor):
    def fit(self, X: Array, y: Array) -> Self:
        self.scale, X = Standardiser.learn(X)
        fold = LinearFold(Rows(X, y), Rows(X[:0], y[:0]))
        fold.fit(np.arange(X.shape[1]))
        self.coef_, self.intercept_ = fold.coef, y.mean()
        return self

    def predict(self, X: Array) -> Array:
        return np.asarray(self.scale(X) @ self.coef_ + self.intercept_)


@dataclass(eq=False)
class LogisticModel(Classifier):
    def fit(self, X: Array, y: Array) -> Self:
        self.scale, X = Standardiser.learn(X)
        self.classes_, codes = np.unique(y, return_inverse=True)
        folds = [LogisticFold(Rows(X, y), Rows(X[:0], y[:0])) for y in indicators(codes)]
        for fold in folds:
            fold.fit(np.arange(X.shape[1]))
        self.coef_ = np.array([fold.slopes for fold in folds])
        self.intercept_ = np.array([fold.intercept for fold in folds])
        return self

    def predict_proba(self, X: Array) -> Array:
        chances = expit(self.scale(X) @ self.coef_.T + self.intercept_)
        chances = np.hstack([1 - chances, chances]) if len(self.classes_) == 2 else chances
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))


@dataclass(eq=False)
class _Network(Estimator):
    """One of the networks that `GateRegressor` and `GateClassifier` average."""

    task: str
    seed: int
    kinds: Array  # Of the columns that it reads. It ignores any others.
    structure: Structure  # Of the rows that it is fitted on.

    def fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        if self.task == "classification":
            self.classes_, y = np.unique(y, return_inverse=True)
        data = Data(
            X[:, : len(self.kinds)], self.kinds, y, self.task, sample_weight, self.structure
        )
        self.predictor = refit(data, np.random.default_rng(self.seed), networks=1)
        return self

    def _outputs(self, X: Array) -> Array:
        return self.predictor(X[:, : len(self.kinds)])


class _NetworkRegressor(_Network, Regressor):
    def predict(self, X: Array) -> Array:
        return self._outputs(X)


class _NetworkClassifier(_Network, Classifier):
    def predict_proba(self, X: Array) -> Array:
        return self._outputs(X)


class _RiskNetwork(_Network):
    def predict(self, X: Array) -> Array:
        return self._outputs(X)

    def score(self, X: Array, y: Array, sample_weight: Array | None = None) -> float:
        # Cox's loss takes no weights, so rows are repeated in proportion.
        rows = (
            np.arange(len(y))
            if sample_weight is None
            else in_proportion(sample_weight, 10 * len(y))
        )
        return explained_risk(self.predict(X)[rows], y[rows])


def network_for(task: str, seed: int, kinds: Array, structure: Structure) -> Estimator:
    by_task = {"regression": _NetworkRegressor, "classification": _NetworkClassifier}
    return by_task.get(task, _RiskNetwork)(task, seed, kinds, structure)
