"""The selectors that refit a model on subsets of the columns."""

import math
import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from minigate.autograd import Array
from minigate.selection.judges import Judge, LinearJudge
from minigate.selection.wrappers import Verdict, backward, forward, recursive
from minigate.stats.columns import Standardiser
from minigate.stats.folds import Split
from minigate.table import Target, read_splits
from minigate.work import Workers

from .base import Seed, shuffler
from .built_in_models import LinearModel, LogisticModel
from .own_model import EstimatorJudge, Scorer, read_scorer, task_of
from .parallel import Parallel
from .selector import Selector, without_constants

MAX_BACKWARD_COLUMNS = 3000
_REGRESSION_SCORERS = "r2|variance|error|deviance|pinball"
_RANKING_RIDGE = 1e-3  # For each row. Or near copies get huge weights of opposite sign.
Splits = Callable[[], Sequence[Split]]


@dataclass(kw_only=True, eq=False)
class _Wrapper(Selector, Parallel):
    estimator: Any = None
    cv: Any = 5
    scoring: str | Scorer | None = None
    random_state: Seed = None

    @abstractmethod
    def _search(
        self, X: Array, target: Target, k: int | None, splits: Splits, workers: Workers
    ) -> Verdict: ...

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose the columns. Rows of the same group stay in the same fold."""
        matrix, target, k = self._read(X, y, self._task())
        splits = partial(read_splits, self.cv, matrix, target, groups, shuffler(self.random_state))
        varying, matrix = without_constants(matrix)
        verdict = Verdict(varying, 0)
        if len(varying):
            with self._workers() as workers:
                most = None if k is None else min(k, len(varying))
                verdict = self._search(matrix, target, most, splits, workers)
        return self._store(X, target, varying[verdict.ranking], verdict.kept if k is None else k)

    def _task(self) -> str:
        if self.estimator is None:
            # Whole numbers may look like classes, but not to someone who scores their error.
            is_error = isinstance(self.scoring, str) and re.search(
                _REGRESSION_SCORERS, self.scoring
            )
            return "regression" if is_error and self.task == "auto" else self.task
        return task_of(self.estimator, self.task)

    @property
    def _is_built_in(self) -> bool:
        return self.estimator is None and self.scoring is None

    def _judge(self, X: Array, target: Target, splits: Sequence[Split], ridge: float = 0) -> Judge:
        if self._is_built_in:
            return LinearJudge(X, target.values, target.is_classification, splits, ridge)
        estimator = self.estimator
        if estimator is None:
            estimator = LogisticModel() if target.is_classification else LinearModel()
        return EstimatorJudge(estimator, read_scorer(self.scoring), X, target.as_given, splits)


@dataclass(kw_only=True, eq=False)
class _Sequential(_Wrapper):
    tol: float | None = None

    def _prepared(self, X: Array, target: Target, splits: Splits) -> Judge:
        if self.tol is not None and not (isinstance(self.tol, Real) and math.isfinite(self.tol)):
            raise ValueError(f"tol must be a finite number, not {self.tol!r}")
        return self._judge(Standardiser.learn(X)[1] if self._is_built_in else X, target, splits())


@dataclass(kw_only=True, eq=False)
class ForwardSelector(_Sequential):
    """Start with no columns, and add the one that most improves the cross-validated score.

    Parameters
    ----------
    k : how many columns to keep. `None` stops when no column gains enough.
    estimator : a scikit-learn style model. `None` is a fast built-in linear or logistic one.
    cv : a number of folds, a splitter, or pairs of training and held-out rows.
    scoring : a scikit-learn scorer or its name. `None` is the model's own score.
    tol : the gain in score that a column must bring. `None` asks for more than luck would.
    random_state : shuffles the folds. Without it they are the same every time.
    n_jobs, executor, verbose, progress : where the work runs, and who hears of it.
    """

    def _search(
        self, X: Array, target: Target, k: int | None, splits: Splits, workers: Workers
    ) -> Verdict:
        with self._prepared(X, target, splits).working(workers) as judge:
            return forward(judge, X.shape[1], k, self.tol)


@dataclass(kw_only=True, eq=False)
class BackwardSelector(_Sequential):
    """Start with all columns, and drop the one that the cross-validated score misses least.

    The settings are those of `ForwardSelector`.
    """

    def _search(
        self, X: Array, target: Target, k: int | None, splits: Splits, workers: Workers
    ) -> Verdict:
        classes = 0 if target.classes is None else len(target.classes)
        most = int(MAX_BACKWARD_COLUMNS / math.sqrt(classes if classes > 2 else 1))
        if X.shape[1] > most:
            raise ValueError(
                f"backward elimination takes at most {most} columns for this target, and X has "
                f"{X.shape[1]}; use RFESelector or ForwardSelector"
            )
        with self._prepared(X, target, splits).working(workers) as judge:
            return backward(judge, X.shape[1], k, self.tol)


@dataclass(kw_only=True, eq=False)
class RFESelector(_Wrapper):
    """Fit a model on standardised columns, drop those it leans on least, and repeat.

    `step` is how many go at once: a count, a share of all columns, or by default a tenth of those
    left. Without k, cross-validation chooses it. Other settings are those of `ForwardSelector`.
    """

    step: int | float | None = None

    def _search(
        self, X: Array, target: Target, k: int | None, splits: Splits, workers: Workers
    ) -> Verdict:
        step = self.step
        if isinstance(step, Real) and 0 < step < 1:
            step = max(1, int(step * X.shape[1]))
        if step is not None and not (isinstance(step, Integral) and step >= 1):
            raise ValueError(f"step must be a count from 1, or a share below 1, not {self.step!r}")
        judge_for = partial(self._judge, Standardiser.learn(X)[1], target, ridge=_RANKING_RIDGE)
        step = None if step is None else int(step)
        return recursive(judge_for, X.shape[1], k, step, splits, np.arange(len(X)), workers)
