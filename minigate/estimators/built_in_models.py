"""The built-in models as estimators, for scorers that need predictions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from minigate.autograd import Array
from minigate.stats.columns import Standardiser, indicators
from minigate.stats.linear_folds import LinearFold, LogisticFold, Rows
from minigate.stats.metrics import survival_r_squared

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
class _Trained(Estimator):
    """A model that was trained elsewhere, in the form that a scorer expects."""

    outputs: Callable[[Array], Array]

    def fit(self, X: Array, y: Array) -> Self:
        raise ValueError("a scorer cannot refit the built-in model; pass an estimator of your own")


class _TrainedRegressor(_Trained, Regressor):
    def predict(self, X: Array) -> Array:
        return self.outputs(X)


class _TrainedClassifier(_Trained, Classifier):
    def predict_proba(self, X: Array) -> Array:
        return self.outputs(X)


class _TrainedRisks(_Trained):
    def predict(self, X: Array) -> Array:
        return self.outputs(X)

    def score(self, X: Array, y: Array, sample_weight: Array | None = None) -> float:
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        return survival_r_squared(y, self.predict(X), weights)


def as_estimator(outputs: Callable[[Array], Array], task: str, classes: Array | None) -> Estimator:
    if classes is None:
        return (_TrainedRisks if task == "survival" else _TrainedRegressor)(outputs)
    model = _TrainedClassifier(outputs)
    model.classes_ = classes
    return model
