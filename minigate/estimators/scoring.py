"""Which score a held-out fold gets: the default for the target, a name, or a user's function."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Literal, NamedTuple

import numpy as np

from minigate.autograd import Array
from minigate.stats import metrics
from minigate.stats.folds import Split
from minigate.table import Target

from .own_model import REGRESSION_SCORERS, Scorer, read_scorer

_ROWS_FOR_R_SQUARED = 3
_OF_TWO_CLASSES = ("f1", "precision", "recall", "jaccard")


class _Formula(NamedTuple):
    function: Callable[[Array, Array, Array], float]
    needs: Literal["labels", "ranks", "chances", "numbers"]
    is_of_one_class: bool = False  # If there are two.


_FORMULAS = {
    "roc_auc": _Formula(metrics.roc_auc, "ranks", True),
    "average_precision": _Formula(metrics.average_precision, "ranks", True),
    "accuracy": _Formula(metrics.accuracy, "labels"),
    "balanced_accuracy": _Formula(metrics.balanced_accuracy, "labels"),
    "f1": _Formula(metrics.f1, "labels", True),
    "f1_macro": _Formula(metrics.f1, "labels"),
    "neg_log_loss": _Formula(metrics.neg_log_loss, "chances"),
    "neg_brier_score": _Formula(metrics.neg_brier_score, "chances"),
    "r2": _Formula(metrics.r_squared, "numbers"),
    "neg_mean_squared_error": _Formula(metrics.neg_mean_squared_error, "numbers"),
    "neg_root_mean_squared_error": _Formula(metrics.neg_root_mean_squared_error, "numbers"),
    "neg_mean_absolute_error": _Formula(metrics.neg_mean_absolute_error, "numbers"),
}
_SURVIVAL = _Formula(metrics.survival_r_squared, "numbers")


@dataclass(frozen=True)
class Metric:
    key: str  # The scorer's name, or "" for a function.
    name: str  # As it is shown.
    scorer: Scorer
    each: tuple[Metric, ...] = ()  # For several targets, if each is scored by itself.

    def scorable(self, splits: list[Split], target: Target) -> list[Split]:
        """The folds in which this score exists. It raises if there is none."""
        if target.parts:
            return splits
        if self.key == "r2" and target.task == "regression":
            _require_room_for_r_squared(splits, target.values)
        if self.key in ("roc_auc", "average_precision"):
            splits = _with_two_classes(splits, target)
        if not splits:
            raise ValueError(
                f"{self.name} needs two classes among the held-out rows, and no fold has them; "
                "use fewer folds, or a score such as 'neg_brier_score'"
            )
        return splits


def _default(target: Target, splits: list[Split], estimator: Any) -> Metric:
    """For classes, one that a rare class cannot hide from."""
    if estimator is not None and not (target.is_classification and hasattr(estimator, "predict")):
        own = ("", "score") if target.is_classification else ("r2", "R²")
        return Metric(*own, read_scorer(None))
    if not target.is_classification:
        key, name = "r2", "R²"
    elif _with_two_classes(splits, target):
        key, name = "roc_auc", "ROC AUC"
    else:  # As when one row is left out at a time.
        key = name = "neg_brier_score"
    return Metric(key, name, _Named.of(key, target))


def read_metric(
    scoring: str | Scorer | None, target: Target, splits: list[Split], estimator: Any = None
) -> Metric:
    """It raises if the score is unknown, or does not fit the target or the estimator."""
    if target.parts:
        return _for_several(scoring, target, estimator)
    if scoring is None:
        return _default(target, splits, estimator)
    if not isinstance(scoring, str):
        return Metric("", "score", read_scorer(scoring))
    if scoring not in _FORMULAS:
        _require_known(scoring)
    _require_fit_for(scoring, target)
    if scoring not in _FORMULAS:
        return Metric(scoring, scoring, read_scorer(scoring))
    needs_chances = _FORMULAS[scoring].needs == "chances"
    if needs_chances and estimator is not None and not hasattr(estimator, "predict_proba"):
        raise ValueError(f"{scoring!r} needs predict_proba, which {type(estimator).__name__} lacks")
    return Metric(scoring, scoring, _Named.of(scoring, target))


def _for_several(scoring: str | Scorer | None, target: Target, estimator: Any) -> Metric:
    """R², with classes as flags; or else the mean of each target's own score."""
    if scoring in (None, "r2") and estimator is None:
        return Metric("r2", "R²", read_scorer(None))
    each = []
    for at, part in enumerate(target.parts):
        one, rows = target.only(at)
        try:
            each.append(read_metric(scoring, one, [(rows[:0], np.arange(len(rows)))], estimator))
        except ValueError as error:
            raise ValueError(f"for the target {part.name!r}: {error}") from None
    return Metric(each[0].key, f"mean {each[0].name}", each[0].scorer, tuple(each))


def positive_class(target: Target) -> int:
    """The code of one of two classes: the label 1, as in scikit-learn, or else the rarer one."""
    labels = np.asarray(target.classes).tolist()
    return labels.index(1) if 1 in labels else int(target.values.mean() <= 0.5)


def _with_two_classes(splits: list[Split], target: Target) -> list[Split]:
    return [split for split in splits if np.ptp(target.values[split[1]])]


def _require_known(name: str) -> None:
    has_sklearn = find_spec("sklearn") is not None
    theirs = import_module("sklearn.metrics").get_scorer_names() if has_sklearn else []
    if name not in theirs:
        close = get_close_matches(name, [*_FORMULAS, *theirs], n=1)
        raise ValueError(
            f"no score is named {name!r}{f' (did you mean {close[0]!r}?)' if close else ''}; use "
            f"one of {', '.join(_FORMULAS)} or, with scikit-learn installed, one of its scorers"
        )


def _require_fit_for(name: str, target: Target) -> None:
    if target.task == "survival":
        if name != "r2":
            raise ValueError(f"the score {name!r} is not for survival, whose only score is 'r2'")
        return
    if bool(re.search(REGRESSION_SCORERS, name)) == target.is_classification:
        fits = [
            key
            for key, each in _FORMULAS.items()
            if (each.needs != "numbers") == target.is_classification
        ]
        raise ValueError(
            f"the score {name!r} is not for {target.task}; set the task, or use one of "
            + ", ".join(fits)
        )
    if name in _OF_TWO_CLASSES and (classes := target.values.max() + 1) > 2:
        raise ValueError(
            f"the score {name!r} is for two classes, and the target has {classes}; "
            f"use '{name}_macro'"
        )


def _require_room_for_r_squared(splits: list[Split], y: Array) -> None:
    for _, held in splits:
        if len(held) < _ROWS_FOR_R_SQUARED or not np.ptp(y[held]):
            raise ValueError(
                f"R² needs {_ROWS_FOR_R_SQUARED} held-out rows whose targets differ, so "
                f"{len(splits)} folds need at least {_ROWS_FOR_R_SQUARED * len(splits)} rows, and "
                f"X has {len(y)}; use fewer folds, or a scoring such as 'neg_mean_squared_error'"
            )


@dataclass(frozen=True)
class _Named:
    """A scorer. It knows all classes, so a fold may lack some in either of its parts."""

    formula: _Formula
    labels: Array | None = None
    counted: Array | None = None  # A mask of the classes.

    @classmethod
    def of(cls, key: str, target: Target) -> _Named:
        formula = _SURVIVAL if target.task == "survival" else _FORMULAS[key]
        if not target.is_classification:
            return cls(formula)
        labels = np.unique(target.for_models)
        if len(labels) == 2 and formula.is_of_one_class:
            positive = target.for_models[np.argmax(target.values == positive_class(target))]
            return cls(formula, labels, labels == positive)
        return cls(formula, labels, np.ones(len(labels), bool))

    def __call__(self, model: Any, X: Array, y: Array, sample_weight: Array | None = None) -> float:
        weights = np.ones(len(y)) if sample_weight is None else sample_weight / sample_weight.max()
        if self.labels is None:
            truth, guess = y, np.ravel(model.predict(X))
        else:
            truth = (y[:, None] == self.labels)[:, self.counted]
            guess = self._guess(model, X, self.labels)[:, self.counted]
        return self.formula.function(truth, guess, weights / weights.sum())

    def _guess(self, model: Any, X: Array, labels: Array) -> Array:
        """A column for each class. A model that gives only labels ranks by those."""
        needs, seen = self.formula.needs, np.asarray(getattr(model, "classes_", labels))
        places = 1.0 * (seen[:, None] == labels)
        has_chances = needs != "labels" and hasattr(model, "predict_proba")
        # Of two classes, margins keep an order that chances lose when they round to 0 or 1.
        prefers_margins = needs == "ranks" and (len(seen) == 2 or not has_chances)
        if prefers_margins and hasattr(model, "decision_function"):
            margins = np.asarray(model.decision_function(X), float).reshape(len(X), -1)
            margins = np.hstack([-margins, margins]) if margins.shape[1] == 1 else margins
            if margins.shape[1] == len(seen):  # Not so for one against one.
                return np.asarray(margins @ places)
        if has_chances:
            return np.asarray(model.predict_proba(X) @ places)
        return np.asarray(np.ravel(model.predict(X))[:, None] == labels, float)
