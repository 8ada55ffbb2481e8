"""What all selectors share. A selector only has to rank the columns, and say how many to keep."""

import sys
from dataclasses import dataclass
from itertools import compress
from typing import Any, ClassVar, Self

import numpy as np

lazy from minigate.autograd import Array
lazy from minigate.stats.sparse import is_sparse
lazy from minigate.table import (
    Job,
    count_to_keep,
    numbered_names,
    read_job,
    take_columns,
    with_columns,
)
lazy from minigate.table.frames import has_names
lazy from minigate.table.outputs import as_array, as_frame, widened

lazy from .base import Estimator, clone

_RANKED = (
    "ranking_", "scores_", "task_", "n_features_in_", "feature_names_in_", "set_aside_",
    "rows_without_target_", "dependence_", "_names", "_constraints", "_given",
    "_sklearn_output_config", "_requests",
)  # fmt: skip


def require_plain_task(task: str, name: str) -> str:
    if task in ("survival", "reconstruction"):
        raise ValueError(f"{name} does not do {task}; GateSelector does")
    return task


def varying_columns(X: Array) -> Array:
    return np.asarray(X.min(axis=0) < X.max(axis=0))


@dataclass(kw_only=True, eq=False)
class Selector(Estimator):
    """A subclass's `fit` starts by calling `_read`, and ends by calling `_store`."""

    k: int | float | None = None
    task: Any = "auto"
    keep: Any = None
    feature_groups: Any = None

    _does_survival: ClassVar[bool] = False
    _does_several: ClassVar[bool] = False

    def _read(self, X: Any, y: Any, **options: Any) -> Job:
        task = self._task()
        task = task if self._does_survival else require_plain_task(task, type(self).__name__)
        options["takes_several"] = self._does_several
        return read_job(X, y, task, self.k, self.keep, self.feature_groups, **options)

    def _task(self) -> Any:
        return self.task

    def _store(self, job: Job, best_first: Array, k: int, scores: Array | None = None) -> Self:
        """Columns missing from `best_first` rank last. By default, scores follow the ranks."""
        columns = job.table.shape[1]
        if len(best_first) < columns:
            best_first = np.append(best_first, np.delete(np.arange(columns), best_first))
        best_first, k = job.constraints.applied(best_first, k, is_budget=job.k is not None)
        self.ranking_ = np.empty(columns, np.intp)
        self.ranking_[best_first] = np.arange(1, columns + 1)
        self.scores_ = 1 - (self.ranking_ - 1) / columns if scores is None else scores
        self.support_: Array = self.ranking_ <= k
        self.task_, self._constraints = job.target.task, job.constraints
        self.set_aside_, self.rows_without_target_ = job.table.set_aside, job.unlabelled
        self.dependence_, self._given = job.structure.note, job.as_given
        self._remember_columns(job.table, columns)
        return self

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if "_given" in state:  # The report uses them, but a saved model holds nothing of the rows.
            state["_given"] = {k: False if v is False else None for k, v in self._given.items()}
        return state

    @property
    def k_(self) -> int:
        """How many columns were kept."""
        return len(self.get_support(indices=True))

    def get_support(self, indices: bool = False) -> Array:
        """A mask of the kept columns, or their positions in rising order."""
        self._require_fit()
        return np.flatnonzero(self.support_) if indices else self.support_.copy()

    def best_first(self, k: int | float | None = None) -> Array:
        """The positions of the kept columns, or of the best k, from the best down."""
        self._require_fit()
        count = self.k_ if k is None else count_to_keep(k, self.n_features_in_)
        return np.argsort(self.ranking_)[:count]

    def resized(self, k: int | float) -> Selector:
        """A fitted selector that keeps the best k columns of this ranking. Nothing is trained."""
        wanted, twin = len(self.best_first(k)), self._selector_alone()
        vars(twin).update({name: vars(self)[name] for name in _RANKED if name in vars(self)})
        count = self._constraints.applied(np.argsort(self.ranking_), wanted, is_budget=True)[1]
        twin.k, twin.support_ = k, self.ranking_ <= count
        return twin

    def _selector_alone(self) -> Selector:
        """An unfitted copy that selects as this does, and trains nothing more."""
        twin: Selector = clone(self)
        return twin

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the kept columns. Those of an array are x0, x1 and so on."""
        kept = self.get_support()
        if input_features is not None:
            fitted, given = list(getattr(self, "feature_names_in_", [])), list(input_features)
            if len(given) != self.n_features_in_:
                raise ValueError(
                    f"input_features should have length equal to that of X's columns, "
                    f"{self.n_features_in_}, not {len(given)}"
                )
            if fitted and given != fitted:
                raise ValueError("input_features is not equal to feature_names_in_")
            return np.array(list(compress(given, kept)), object)
        if hasattr(self, "feature_names_in_"):
            return np.array(list(compress(self.feature_names_in_, kept)), object)
        return np.array(list(compress(numbered_names(self.n_features_in_), kept)), object)

    def transform(self, X: Any) -> Any:
        """The kept columns of X, in their original order, with every cell as it was."""
        kept, X = self.get_support(indices=True), self._checked(X)
        part = take_columns(X, kept)  # Selecting before converting keeps each column's own type.
        if (library := self._output_library()) == "default":
            return part if is_sparse(part) else as_array(part).reshape(X.shape[0], len(kept))
        return as_frame(part, library, list(self.get_feature_names_out()))

    def inverse_transform(self, X: Any) -> Any:
        """Put the kept columns back in their places, with zeros for the others.

        Parameters
        ----------
        X : table of shape (rows, k_)
            As `transform` gives it.

        Returns
        -------
        array or sparse matrix of shape (rows, n_features_in_)
            It is sparse if X is.
        """
        is_named = hasattr(self, "feature_names_in_") and has_names(X)
        names = list(self.get_feature_names_out()) if is_named else None
        return widened(with_columns(X, self.k_, names, type(self).__name__), self.support_)

    def _output_library(self) -> str:
        sklearn = sys.modules.get("sklearn")
        usual = sklearn.get_config()["transform_output"] if sklearn else "default"
        return str(getattr(self, "_sklearn_output_config", {}).get("transform", usual))

    def fit_transform(self, X: Any, y: Any = None, **options: Any) -> Any:
        return self.fit(X, y, **options).transform(X)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Make `transform` return a "pandas" or "polars" frame, or an array ("default")."""
        if transform not in (None, "default", "pandas", "polars"):
            raise ValueError(
                f"transform must be 'default', 'pandas' or 'polars', not {transform!r}"
            )
        if transform:
            self._sklearn_output_config = {"transform": transform}
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=["float64", "float32"])
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
