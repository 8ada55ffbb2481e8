"""Estimators that select with gates, then predict from the kept columns alone."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from minigate.autograd import Array
from minigate.prediction import refit
from minigate.table import read_again

from .base import Classifier, Regressor, generator, warn_if_column
from .gate_selector import GateSelector


@dataclass(kw_only=True, eq=False)
class _GateModel(GateSelector):
    _solves: ClassVar[str]

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None, time: Any = None
    ) -> Self:
        """Choose the columns, then train a network on them."""
        warn_if_column(y)
        job = self._read(X, y, sample_weight=sample_weight, groups=groups, time=time)
        rng = generator(self.random_state)
        selection = self._select(job, rng)
        kept = np.sort(selection.ranking[: selection.k])
        # Nothing is stored before the last slow step, so Ctrl-C leaves no half-fitted model.
        self._predictor = refit(job.data.only(kept), rng, float(self.effort))
        self._readings = {at: each for at, each in job.table.readings.items() if at in kept}
        if job.target.classes is not None:
            self.classes_ = job.target.classes
        return self._store_selection(job, selection)

    def _task(self) -> str:
        if self.task not in ("auto", self._solves):
            raise ValueError(f"{type(self).__name__} does {self._solves}, not {self.task!r}")
        return self._solves

    def _selector_alone(self) -> GateSelector:
        return GateSelector(**self._settings()).set_params(task=self._solves)

    def _outputs(self, X: Any) -> Array:
        kept = self.get_support(indices=True)
        return self._predictor(read_again(self._checked(X), self._readings, kept))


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
