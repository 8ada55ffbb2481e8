"""A user's own scikit-learn style model and scorer, as the judge of a wrapper."""

import inspect
import warnings
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from minigate.autograd import Array
from minigate.stats.blocks import Blocks
from minigate.stats.folds import Split
from minigate.wrappers.judges import Judge

from .base import clone

Scorer = Callable[..., float]  # Of a model, X, y and, if there are any, `sample_weight`.
REGRESSION_SCORERS = "r2|variance|error|deviance|pinball"  # A pattern for their names.


def task_of(estimator: Any, task: str) -> str:
    """The task that was given or, if that is "auto", the one that this model is for."""
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise ValueError(f"estimator must be a model with a fit method, not {estimator!r}")
    tags = getattr(estimator, "__sklearn_tags__", None)
    kind = tags().estimator_type if tags and task == "auto" else ""
    return {"classifier": "classification", "regressor": "regression"}.get(kind, task)


def _own_score(model: Any, X: Array, y: Array, **weights: Array) -> float:
    return float(model.score(X, y, **weights))


def read_scorer(scoring: str | Scorer | None) -> Scorer:
    if scoring is None:
        return _own_score
    if callable(scoring):
        if list(inspect.signature(scoring).parameters)[:1] == ["y_true"]:
            raise ValueError("scoring is a metric; wrap it in scikit-learn's make_scorer")
        return scoring
    if not isinstance(scoring, str) or not find_spec("sklearn"):
        raise ValueError(
            "scoring must be a function of (model, X, y) or, with scikit-learn installed, "
            f"the name of one of its scorers, not {scoring!r}"
        )
    scorer: Scorer = import_module("sklearn.metrics").get_scorer(scoring)
    return scorer


class EstimatorJudge(Judge):
    """Fits a fresh copy of the estimator for every set of columns and every fold."""

    def __init__(
        self,
        estimator: Any,
        scorer: Scorer,
        X: Array,
        blocks: Blocks,
        y: Array,
        splits: Sequence[Split],
        weights: Array | None = None,
    ):
        self.estimator, self.scorer, self.splits = estimator, scorer, splits
        self.X, self.blocks, self.y, self.weights = X, blocks, y, weights

    def _weights(self, rows: Array) -> dict[str, Array]:
        return {} if self.weights is None else {"sample_weight": self.weights[rows]}

    def _inputs(self, columns: Array) -> Array:
        return self.X[:, self.blocks.inputs(columns)]

    def fit(self, columns: Array) -> None:
        self.columns = columns
        self._models: list[Any] | None = None  # Fitted only if someone asks.

    def _fitted(self, X: Array) -> list[Any]:
        models = [clone(self.estimator) for _ in self.splits]
        for model, (train, _) in zip(models, self.splits, strict=True):
            model.fit(X[train], self.y[train], **self._weights(train))
        return models

    def _scored(self, models: list[Any], X: Array) -> Array:
        pairs = zip(models, self.splits, strict=True)
        return np.array(
            [
                self.scorer(model, X[held], self.y[held], **self._weights(held))
                for model, (_, held) in pairs
            ]
        )

    def score(self, columns: Array) -> Array:
        if len(columns):
            X = self._inputs(np.sort(columns))
            return self._scored(self._fitted(X), X)
        # No model takes zero columns, and each that cannot take a constant fails in its own way.
        X = np.zeros((len(self.X), 1))
        try:
            with warnings.catch_warnings(action="ignore"):
                return self._scored(self._fitted(X), X)
        except Exception:
            return np.full(len(self.splits), np.nan)

    @property
    def models(self) -> list[Any]:
        self._models = self._models or self._fitted(self._inputs(self.columns))
        return self._models

    @property
    def scores(self) -> Array:
        if not len(self.columns):
            return self.score(self.columns)
        return self._scored(self.models, self._inputs(self.columns))

    def with_each(self, candidates: Array) -> Array:
        return self._score_all([np.append(self.columns, new) for new in candidates])

    def without_each(self) -> Array:
        return self._score_all([self.columns[self.columns != old] for old in self.columns])

    def _score_all(self, subsets: list[Array]) -> Array:
        return np.array(self.runner.map("", EstimatorJudge.score, subsets)).T

    def _squared_weights(self) -> Array:
        model = self.models[0]
        model = model.steps[-1][1] if hasattr(model, "steps") else model
        values = getattr(model, "coef_", None)
        values = getattr(model, "feature_importances_", None) if values is None else values
        if values is None or np.shape(values)[-1] != self.blocks.sizes[self.columns].sum():
            raise ValueError(
                "recursive elimination needs a coef_ or feature_importances_ for each column, "
                f"which {type(model).__name__} does not give"
            )
        return np.asarray(np.square(np.atleast_2d(values)).sum(axis=0))
