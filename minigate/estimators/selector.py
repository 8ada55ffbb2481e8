"""What all selectors share. A selector only has to rank the columns, and say how many to keep."""

from dataclasses import dataclass
from importlib import import_module
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from minigate.autograd import Array
from minigate.table import Target, check_columns, numbered_names, read_features, read_target

from .base import Estimator, clone

_RANKED = (
    "ranking_", "scores_", "task_", "n_features_in_", "feature_names_in_", "_names",
    "_sklearn_output_config",
)  # fmt: skip


def count_to_keep(k: object, columns: int) -> int:
    """k as a count. A float is a share of the columns, and keeps at least one."""
    if isinstance(k, Integral) and not isinstance(k, bool):
        if not 0 <= int(k) <= columns:
            raise ValueError(f"k is {k}, but must be from 0 to the number of columns, {columns}")
        return int(k)
    if isinstance(k, Real) and not isinstance(k, bool) and 0 < float(k) <= 1:
        return max(1, round(float(k) * columns))
    raise ValueError(
        f"k must be how many columns to keep, as a whole number or a share up to 1.0, not {k!r}"
    )


def require_plain_task(task: str, name: str) -> str:
    if task == "survival":
        raise ValueError(f"{name} does not do survival; GateSelector does")
    return task


def without_constants(X: Array) -> tuple[Array, Array]:
    """The positions of the columns that vary, and those columns."""
    varying = np.flatnonzero(X.min(axis=0) < X.max(axis=0))
    return varying, X if len(varying) == X.shape[1] else X[:, varying]


@dataclass(kw_only=True, eq=False)
class Selector(Estimator):
    """A subclass's `fit` ends by calling `_store`."""

    k: int | float | None = None
    task: str = "auto"

    def _read(
        self, X: Any, y: Any, task: str, check_finite: bool = True
    ) -> tuple[Array, Target, int | None]:
        matrix = read_features(X, check_finite=check_finite)
        target = read_target(y, len(matrix), require_plain_task(task, type(self).__name__))
        return matrix, target, None if self.k is None else count_to_keep(self.k, matrix.shape[1])

    def _store(
        self, X: Any, target: Target, best_first: Array, k: int, scores: Array | None = None
    ) -> Self:
        """Columns missing from `best_first` rank last. By default, scores follow the ranks."""
        columns = X.shape[1] if hasattr(X, "shape") else len(X[0])
        self.ranking_ = np.zeros(columns, np.intp)
        self.ranking_[best_first] = np.arange(1, len(best_first) + 1)
        self.ranking_[self.ranking_ == 0] = np.arange(len(best_first), columns) + 1
        self.scores_ = 1 - (self.ranking_ - 1) / columns if scores is None else scores
        self.support_: Array = self.ranking_ <= k
        self.task_ = target.task
        self._remember_columns(X, columns)
        return self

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

    def resized(self, k: int | float) -> "Selector":
        """A fitted selector that keeps the best k columns of this ranking. Nothing is trained."""
        best, twin = self.best_first(k), self._selector_alone()
        vars(twin).update({name: vars(self)[name] for name in _RANKED if name in vars(self)})
        twin.k, twin.support_ = k, self.ranking_ <= len(best)
        return twin

    def _selector_alone(self) -> "Selector":
        """An unfitted copy that selects as this does, and trains nothing more."""
        twin: Selector = clone(self)
        return twin

    def _task(self) -> str:
        return self.task

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the kept columns. Those of an array are x0, x1 and so on."""
        kept = self.get_support()
        if input_features is not None:
            fitted = list(getattr(self, "feature_names_in_", []))
            check_columns(len(input_features), list(input_features), self.n_features_in_, fitted)
            return np.array(input_features, object)[kept]
        numbered = numbered_names(self.n_features_in_)
        return np.array(getattr(self, "feature_names_in_", numbered), object)[kept]

    def transform(self, X: Any) -> Any:
        """The kept columns of X, in their original order."""
        kept, X = self.get_support(indices=True), self._checked(X)
        # Selecting before converting keeps each column's own type.
        part = X.iloc[:, kept] if hasattr(X, "iloc") else X[:, kept]
        library = getattr(self, "_sklearn_output_config", {}).get("transform", "default")
        if library == "default":
            kinds = {getattr(dtype, "kind", "") for dtype in getattr(part, "dtypes", [])}
            # pandas would make objects of booleans beside numbers.
            dtype = float if {"b"} < kinds <= set("biuf") else None
            return np.asarray(part, dtype).reshape(len(X), len(kept))
        frame_type = import_module(library).DataFrame
        if not isinstance(part, frame_type):
            is_frame = hasattr(part, "columns")
            columns = [part[label].to_numpy() for label in part.columns] if is_frame else part.T
            cells = {str(at): column for at, column in enumerate(columns)}
            part = frame_type(cells or np.empty((len(X), 0)))
        part.columns = list(self.get_feature_names_out())
        return part

    def fit_transform(self, X: Any, y: Any, **options: Any) -> Any:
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
        return tags
