"""scikit-learn's conventions for selectors, without importing scikit-learn."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from importlib import import_module
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from minigate.autograd import Array
from minigate.table import as_matrix, column_names


class NotFittedError(ValueError, AttributeError):
    """A selector was used before `fit`."""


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


@dataclass(kw_only=True, eq=False)
class Selector(ABC):
    """A subclass declares its settings as fields, and its `fit` ends by calling `_store`."""

    @abstractmethod
    def fit(self, X: Any, y: Any) -> Self: ...

    def _store(self, X: Any, best_first: Array, k: int) -> None:
        self.n_features_in_ = len(best_first)
        self.ranking_: Array = np.argsort(best_first) + 1
        self.support_: Array = self.ranking_ <= k
        self._names = column_names(X)
        vars(self).pop("feature_names_in_", None)
        if any(isinstance(label, str) for label in getattr(X, "columns", [])):
            self.feature_names_in_ = np.array(self._names, object)

    def get_support(self, indices: bool = False) -> Array:
        """A mask of the kept columns, or their positions in rising order."""
        if not hasattr(self, "support_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return np.flatnonzero(self.support_) if indices else self.support_.copy()

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the kept columns. Those of an array are x0, x1 and so on."""
        kept = self.get_support()
        if input_features is not None:
            fitted = list(getattr(self, "feature_names_in_", []))
            self._check_columns(len(input_features), list(input_features), fitted)
            return np.array(input_features, object)[kept]
        numbered = [f"x{column}" for column in range(self.n_features_in_)]
        return np.array(getattr(self, "feature_names_in_", numbered), object)[kept]

    def transform(self, X: Any) -> Any:
        """The kept columns of X, in their original order."""
        kept, X = self.get_support(indices=True), self._checked(X)
        # Selecting before converting keeps each column's own type.
        part = X.iloc[:, kept] if hasattr(X, "iloc") else X[:, kept]
        library = getattr(self, "_sklearn_output_config", {}).get("transform", "default")
        if library == "default":
            return np.asarray(part).reshape(len(X), len(kept))
        frame_type = import_module(library).DataFrame
        if not isinstance(part, frame_type):
            is_frame = hasattr(part, "columns")
            columns = [part[label].to_numpy() for label in part.columns] if is_frame else part.T
            part = frame_type({str(at): column for at, column in enumerate(columns)})
        part.columns = list(self.get_feature_names_out())
        return part

    def fit_transform(self, X: Any, y: Any) -> Any:
        return self.fit(X, y).transform(X)

    def _checked(self, X: Any) -> Any:
        """X as a frame or a matrix, once its columns are seen to be those of `fit`."""
        names = column_names(X)
        X = X if names else as_matrix(X)
        self._check_columns(X.shape[1], names, self._names)
        return X

    def _check_columns(self, count: int, names: Any, fitted: Any) -> None:
        if count != self.n_features_in_:
            raise ValueError(f"X has {count} columns, but fit saw {self.n_features_in_}")
        for position, (name, expected) in enumerate(zip(names or [], fitted or [], strict=False)):
            if name != expected:
                raise ValueError(f"column {position} is {name!r}, but in fit it was {expected!r}")

    def set_output(self, *, transform: str | None = None) -> Self:
        """Make `transform` return a "pandas" or "polars" frame, or an array ("default")."""
        if transform not in (None, "default", "pandas", "polars"):
            raise ValueError(
                f"transform must be 'default', 'pandas' or 'polars', not {transform!r}"
            )
        if transform:
            self._sklearn_output_config = {"transform": transform}  # `clone` copies this name.
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := sorted(params.keys() - self.get_params().keys()):
            raise ValueError(f"{type(self).__name__} has no setting {unknown[0]!r}")
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=True),
            transformer_tags=TransformerTags(preserves_dtype=["float64", "float32"]),
        )
