"""Estimators that select with gates, then predict from the kept columns alone."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from minigate.autograd import Array
from minigate.prediction import refit
from minigate.table import read_features

from .base import Classifier, Regressor
from .gate_selector import GateSelector


@dataclass(kw_only=True, eq=False)
class _GateModel(GateSelector):
    _solves: ClassVar[str]

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the columns, then train a network on them."""
        if self.task not in ("auto", self._solves):
            raise ValueError(f"{type(self).__name__} does {self._solves}, not {self.task!r}")
        job = self._read_job(X, y, self._solves)
        selection = self._select(job)
        kept = job.matrix[:, np.sort(selection.ranking[: selection.k])]
        # Nothing is stored before the last slow step, so Ctrl-C leaves no half-fitted model.
        self._predictor = refit(kept, job.target.values, self._solves, job.plan, job.rng)
        if job.target.classes is not None:
            self.classes_ = job.target.classes
        return self._store_selection(X, job, selection)

    def _selector_alone(self) -> GateSelector:
        return GateSelector(**self._settings()).set_params(task=self._solves)

    def _outputs(self, X: Any) -> Array:
        kept = self.get_support(indices=True)
        return self._predictor(read_features(self._checked(X), kept))


@dataclass(kw_only=True, eq=False)
class GateClassifier(_GateModel, Classifier):
    """A `GateSelector` that also predicts classes. `classes_` holds their labels."""

    _solves = "classification"

    def predict_proba(self, X: Any) -> Array:
        return self._outputs(X)


@dataclass(kw_only=True, eq=False)
class GateRegressor(_GateModel, Regressor):
    """A `GateSelector` that also predicts a number, in the target's units."""

    _solves = "regression"

    def predict(self, X: Any) -> Array:
        return self._outputs(X)
