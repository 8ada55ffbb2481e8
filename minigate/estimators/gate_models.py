"""Estimators that select with gates, then predict from the kept columns alone."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from minigate.autograd import Array
from minigate.nn.tasks import r_squared
from minigate.prediction import refit
from minigate.prediction.encoding import Standardiser
from minigate.table import read_features, read_numbers

from .gate_selector import GateSelector


@dataclass(kw_only=True, eq=False)
class _GateModel(GateSelector):
    _solves: ClassVar[str]

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the columns, then train a network on them."""
        if self.task not in ("auto", self._solves):
            raise ValueError(f"{type(self).__name__} does {self._solves}, not {self.task!r}")
        job = self._read(X, y, self._solves)
        selection = self._select(job)
        kept = job.matrix[:, np.sort(selection.ranking[: job.k])]
        # Nothing is stored before the last slow step, so Ctrl-C leaves no half-fitted model.
        self._predictor = refit(kept, job.target.values, self._solves, job.plan, job.rng)
        if job.target.classes is not None:
            self.classes_ = job.target.classes
        return self._store_selection(X, job, selection)

    def _outputs(self, X: Any) -> Array:
        kept = self.get_support(indices=True)
        return self._predictor(read_features(self._checked(X), kept))


@dataclass(kw_only=True, eq=False)
class GateClassifier(_GateModel):
    """A `GateSelector` that also predicts classes. `classes_` holds their labels."""

    _solves = "classification"

    def predict_proba(self, X: Any) -> Array:
        """For each row, the chance of each class in `classes_`."""
        return self._outputs(X)

    def predict(self, X: Any) -> Array:
        likeliest = self._outputs(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def score(self, X: Any, y: Any) -> float:
        """The share of rows that `predict` gets right."""
        predicted, labels = self.predict(X), np.asarray(y, object).ravel()
        if len(labels) != len(predicted):
            raise ValueError(f"X has {len(predicted)} rows but the target has {len(labels)}")
        return float(np.mean(predicted == labels))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags


@dataclass(kw_only=True, eq=False)
class GateRegressor(_GateModel):
    """A `GateSelector` that also predicts a number, in the target's units."""

    _solves = "regression"

    def predict(self, X: Any) -> Array:
        return self._outputs(X)

    def score(self, X: Any, y: Any) -> float:
        """R²."""
        predicted = self.predict(X)[:, None]
        target = read_numbers(y, len(predicted))[:, None]
        scale = Standardiser.learn(np.vstack([predicted, target]))  # Squares could overflow.
        return r_squared(scale(predicted), scale(target))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags
