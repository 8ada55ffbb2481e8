"""Estimators that select with gates, then predict from the kept columns alone."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

lazy from minigate.autograd import Array
lazy from minigate.prediction import refit
lazy from minigate.table.serving import read_kept

lazy from .base import Classifier, Regressor, generator, warn_if_column
lazy from .gate_selector import GateSelector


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
        if job.target.parts:
            each = (job.for_target(at, kept).data for at in range(len(job.target.parts)))
            predictor: Any = tuple(refit(data, rng, float(self.effort)) for data in each)
        else:
            predictor = refit(job.data.only(kept), rng, float(self.effort))
        self._predictor = predictor
        self._readings = {at: each for at, each in job.table.readings.items() if at in kept}
        if self._solves == "classification":
            self.classes_: Any = [each.classes for each in job.target.parts] or job.target.classes
        return self._store_selection(job, selection)

    def _task(self) -> str:
        if self.task not in ("auto", self._solves):
            raise ValueError(f"{type(self).__name__} does {self._solves}, not {self.task!r}")
        return self._solves

    def _selector_alone(self) -> GateSelector:
        return GateSelector(**self._settings()).set_params(task=self._solves)

    def _outputs(self, X: Any) -> Any:
        """For several targets, a list with those of each."""
        kept, name = self.get_support(indices=True), type(self).__name__
        values = read_kept(X, self._names, self.n_features_in_, kept, self._readings, name)
        if isinstance(self._predictor, tuple):
            return [predict(values) for predict in self._predictor]
        return self._predictor(values)


@dataclass(kw_only=True, eq=False)
class GateClassifier(_GateModel, Classifier):
    """A `GateSelector` that also predicts classes. `classes_` holds their labels."""

    _solves = "classification"

    def predict_proba(self, X: Any) -> Any:
        """The chance of each class in `classes_`.

        Parameters
        ----------
        X : table, dict or list of dicts
            As for `GateRegressor.predict`.

        Returns
        -------
        array of shape (rows, classes)
            For several targets, a list with such an array for each.
        """
        return self._outputs(X)


@dataclass(kw_only=True, eq=False)
class GateRegressor(_GateModel, Regressor):
    """A `GateSelector` that also predicts a number, in the target's units."""

    _solves = "regression"

    def predict(self, X: Any) -> Array:
        """The target's expected value. It is not below 0 if no target in `fit` was.

        Parameters
        ----------
        X : table, dict or list of dicts
            A frame or a dict needs only the kept columns, by name and in any order. A dict holds
            one row, or a list for each name. An array needs every column.

        Returns
        -------
        array of shape (rows,), or (rows, targets) for several targets
        """
        outputs = self._outputs(X)
        return np.column_stack(outputs) if isinstance(outputs, list) else outputs
