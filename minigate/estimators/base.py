"""scikit-learn's conventions for estimators, without importing scikit-learn."""

import inspect
import sys
import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, fields
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np

lazy from minigate.autograd import Array
lazy from minigate.stats.metrics import r_squared
lazy from minigate.table import column_names, read_numbers, require_aligned, with_columns
lazy from minigate.table.frames import as_cells, has_names
lazy from minigate.table.job import read_weights
lazy from minigate.table.several import target_columns, target_names
lazy from minigate.table.target import has_target, is_missing

type Seed = int | np.random.Generator | np.random.RandomState | None
type Request = bool | str | None


class NotFittedError(ValueError, AttributeError):
    """An estimator was used before `fit`."""

    def __reduce__(self) -> Any:
        return NotFittedError, self.args


class DataConversionWarning(UserWarning):
    """y was given as a matrix of one column."""


def _also_sklearns(kind: type[Exception]) -> Any:
    """If scikit-learn is in use, a class that its own handlers catch too."""
    theirs = getattr(sys.modules.get("sklearn.exceptions"), kind.__name__, None)
    return type(kind.__name__, (kind, theirs), {"__module__": "minigate"}) if theirs else kind


def warn_if_column(y: Any) -> None:
    """As scikit-learn's predictors do, since the predictions will have another shape than y."""
    if getattr(y, "shape", ())[1:] == (1,):
        message = "A column-vector y was passed when a 1d array was expected; it is read as one"
        warnings.warn(message, _also_sklearns(DataConversionWarning), stacklevel=3)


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
        if has_names(X):
            self.feature_names_in_ = np.array(self._names, object)

    def _target_names(self) -> tuple[str, ...]:
        """Those of the fit, if it had several."""
        return ()

    def _require_fit(self) -> None:
        if not hasattr(self, "n_features_in_"):
            message = f"this {type(self).__name__} is not fitted yet; call fit first"
            raise _also_sklearns(NotFittedError)(message)

    def _checked(self, X: Any) -> Any:
        """X as a frame or a matrix, once its columns are seen to be those of `fit`."""
        self._require_fit()
        return with_columns(X, self.n_features_in_, self._names, type(self).__name__)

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
        for name in vars(self).keys() & {"_sklearn_output_config", "_requests"}:
            vars(twin)[name] = deepcopy(vars(self)[name])
        return twin

    def get_metadata_routing(self) -> Any:
        """Asks for `groups`, `time` and `sample_weight`, unless a request says otherwise."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        for method in filter(partial(hasattr, self), ("fit", "score")):
            for name, alias in self._requested(method).items():
                getattr(request, method).add_request(param=name, alias=alias)
        return request

    def set_fit_request(self, **requests: Request) -> Self:
        """Say which of its metadata scikit-learn should route to `fit`.

        Parameters
        ----------
        **requests : bool, str or None
            For each argument after X and y: True to get it, as by default; False not to; None to
            make passing it an error; or another name under which it will be passed.

        Returns
        -------
        self

        Raises
        ------
        RuntimeError
            If scikit-learn's metadata routing is off.
        """
        return self._request("fit", requests)

    def _requested(self, method: str) -> dict[str, Request]:
        names = list(inspect.signature(getattr(self, method)).parameters)[2:]
        changed: dict[str, Request] = getattr(self, "_requests", {}).get(method, {})
        return {name: changed.get(name, True) for name in names}

    def _request(self, method: str, requests: dict[str, Request]) -> Self:
        from sklearn import get_config
        from sklearn.utils.metadata_routing import UNCHANGED

        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError(
                f"set_{method}_request is only available when metadata routing is enabled; call "
                "sklearn.set_config(enable_metadata_routing=True)"
            )
        known, check = self._requested(method), getattr(self.get_metadata_routing(), method)
        if unknown := sorted(requests.keys() - known.keys()):
            raise TypeError(f"Unexpected args: {method} takes {list(known)}, and not {unknown}")
        for name, alias in requests.items():
            if alias != UNCHANGED:
                check.add_request(param=name, alias=alias)  # It refuses a wrong alias.
                known[name] = alias
        self._requests: dict[str, Any] = getattr(self, "_requests", {}) | {method: known}
        return self

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | dict.fromkeys(self._BORROWED)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(None, TargetTags(required=True), input_tags=InputTags(sparse=True))


def _by_target(
    X: Any, y: Any, predicted: Array, sample_weight: Any, names: Sequence[str]
) -> list[tuple[Array, Any]]:
    """The predictions and the truth of each target that y has; by name, if it has the fit's."""
    require_aligned(X, y=y, sample_weight=sample_weight)
    if predicted.ndim == 1:
        return [(predicted, y)]
    if len(columns := target_columns(y)) != predicted.shape[1]:
        raise ValueError(f"y must have a column for each of the {predicted.shape[1]} targets")
    if sorted(given := target_names(y, len(columns))) == sorted(names):
        columns = [columns[given.index(name)] for name in names]
    pairs = [*zip(predicted.T, columns, strict=True)]
    return [pair for pair in pairs if not is_missing(pair[1], len(predicted)).all()] or pairs


def _scored_rows(y: Any, rows: int, sample_weight: Any) -> tuple[Array, Array]:
    """Which rows have a target, and their weights, which add up to 1."""
    known = has_target(y, rows)
    weights = read_weights(1 if sample_weight is None else sample_weight, rows)[known]
    return known, weights / weights.sum()


class _Scored(Estimator):
    def set_score_request(self, **requests: Request) -> Self:
        """Say whether scikit-learn should route `sample_weight` to `score`.

        Parameters
        ----------
        **requests : bool, str or None
            As for `set_fit_request`.

        Returns
        -------
        self
        """
        return self._request("score", requests)


class Regressor(_Scored):
    @abstractmethod
    def predict(self, X: Any) -> Array: ...

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², on the rows that have a target. For several targets, its mean."""
        scores = []
        for predicted, target in _by_target(
            X, y, self.predict(X), sample_weight, self._target_names()
        ):
            known, weights = _scored_rows(target, len(predicted), sample_weight)
            truth = read_numbers(as_cells(target).ravel()[known], len(weights))
            scores.append(r_squared(truth, predicted[known], weights))
        return float(np.mean(scores))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags


class Classifier(_Scored):
    classes_: Any

    @abstractmethod
    def predict_proba(self, X: Any) -> Any:
        """For each row, the chance of each class in `classes_`."""

    def predict(self, X: Any) -> Array:
        """The likeliest class of each row; for several targets, a column for each."""
        if not isinstance(chances := self.predict_proba(X), list):
            return np.asarray(self.classes_[chances.argmax(axis=1)])
        labels = [
            own[each.argmax(axis=1)] for own, each in zip(self.classes_, chances, strict=True)
        ]
        is_alike = len({each.dtype.kind in "US" for each in labels}) == 1  # Or all would be text.
        return np.stack(labels, axis=1, dtype=None if is_alike else object)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows with a target in which `predict` gets every known one right."""
        rows = len(predictions := self.predict(X))
        is_scored, is_right = np.zeros(rows, bool), np.ones(rows, bool)
        for predicted, target in _by_target(X, y, predictions, sample_weight, self._target_names()):
            is_scored |= (known := has_target(target, rows))
            is_right[known] &= predicted[known] == as_cells(target).astype(object).ravel()[known]
        weights = read_weights(1 if sample_weight is None else sample_weight, rows)
        return float(np.average(is_right, weights=weights * is_scored))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags
