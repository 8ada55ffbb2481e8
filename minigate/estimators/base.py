"""scikit-learn's conventions for estimators, without importing scikit-learn."""

from abc import ABC, abstractmethod
from copy import deepcopy
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from minigate.autograd import Array
from minigate.nn.tasks import r_squared
from minigate.stats.columns import Standardiser
from minigate.table import column_names, read_numbers, with_columns

Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None


class NotFittedError(ValueError, AttributeError):
    """An estimator was used before `fit`."""


def generator(seed: Any) -> np.random.Generator:
    if isinstance(seed, np.random.RandomState):
        seed = seed.randint(2**31 - 1)
    is_seed = isinstance(seed, Integral) and int(seed) >= 0
    if not (is_seed or seed is None or isinstance(seed, np.random.Generator)):
        raise ValueError(f"the seed must be a whole number from 0 or a generator, not {seed!r}")
    return np.random.default_rng(seed)


def shuffler(seed: Any) -> np.random.Generator | None:
    """For folds, which are shuffled only if a seed is given."""
    return None if seed is None else generator(seed)


def clone(model: Any) -> Any:
    """An unfitted copy of a scikit-learn style model, or a deep copy of anything else."""
    is_model = hasattr(model, "__sklearn_clone__") and not isinstance(model, type)
    return model.__sklearn_clone__() if is_model else deepcopy(model)


@dataclass(kw_only=True, eq=False)
class Estimator(ABC):
    """A subclass declares its settings as fields."""

    # Settings that belong to the running program. A clone shares them, and a pickle omits them.
    _BORROWED: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def fit(self, X: Any, y: Any) -> Self: ...

    def _remember_columns(self, X: Any, count: int) -> None:
        self.n_features_in_, self._names = count, column_names(X)
        vars(self).pop("feature_names_in_", None)
        if any(isinstance(label, str) for label in getattr(X, "columns", [])):
            self.feature_names_in_ = np.array(self._names, object)

    def _require_fit(self) -> None:
        if not hasattr(self, "n_features_in_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")

    def _checked(self, X: Any) -> Any:
        """X as a frame or a matrix, once its columns are seen to be those of `fit`."""
        self._require_fit()
        return with_columns(X, self.n_features_in_, self._names)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = {field.name: getattr(self, field.name) for field in fields(self)}
        for name, inner in list(params.items()):
            if deep and hasattr(inner, "get_params") and not isinstance(inner, type):
                params |= {f"{name}__{key}": value for key, value in inner.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        if unknown := sorted({key.split("__")[0] for key in params} - self.get_params().keys()):
            raise ValueError(f"{type(self).__name__} has no setting {unknown[0]!r}")
        vars(self).update({key: value for key, value in params.items() if "__" not in key})
        for key, value in params.items():
            name, nested, inner_key = key.partition("__")
            if nested:
                getattr(self, name).set_params(**{inner_key: value})
        return self

    def _settings(self) -> dict[str, Any]:
        settings = self.get_params(deep=False).items()
        return {name: each if name in self._BORROWED else clone(each) for name, each in settings}

    def __sklearn_clone__(self) -> Self:
        twin = type(self)(**self._settings())
        if output := getattr(self, "_sklearn_output_config", None):
            vars(twin)["_sklearn_output_config"] = dict(output)
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | dict.fromkeys(self._BORROWED)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=True))


class Regressor(Estimator):
    @abstractmethod
    def predict(self, X: Any) -> Array: ...

    def score(self, X: Any, y: Any) -> float:
        """R²."""
        predicted = self.predict(X)[:, None]
        both = np.vstack([predicted, read_numbers(y, len(predicted))[:, None]])
        return r_squared(*np.split(Standardiser.learn(both)[1], 2))  # Raw squares could overflow.

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags


class Classifier(Estimator):
    classes_: Array

    @abstractmethod
    def predict_proba(self, X: Any) -> Array:
        """For each row, the chance of each class in `classes_`."""

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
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
