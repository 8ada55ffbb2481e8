"""The selectors that refit a model on subsets of the columns."""

import math
import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from minigate.autograd import Array
from minigate.stats.blocks import Blocks
from minigate.stats.columns import Standardiser
from minigate.stats.folds import Split
from minigate.table import Target
from minigate.work import Workers
from minigate.wrappers.judges import Judge, LinearJudge
from minigate.wrappers.wrappers import Verdict, backward, forward, recursive

from .base import Seed, shuffler
from .built_in_models import LinearModel, LogisticModel
from .own_model import REGRESSION_SCORERS, EstimatorJudge, Scorer, read_scorer, task_of
from .parallel import Parallel
from .selector import Selector, varying_columns
from .textbook import quickly

MAX_BACKWARD_COLUMNS = 3000
_RANKING_RIDGE = 1e-3  # For each row. Or near copies get huge weights of opposite sign.


@dataclass(frozen=True)
class _Field:
    """The columns that vary, as a model's inputs."""

    X: Array
    blocks: Blocks
    target: Target
    keep: Array
    k: int | None
    splits: Callable[[], Sequence[Split]]
    worth: float  # Of each row, in independent ones.

    def standardised(self) -> _Field:
        return replace(self, X=Standardiser.learn(self.X)[1])


@dataclass(kw_only=True, eq=False)
class _Wrapper(Selector, Parallel):
    estimator: Any = None
    cv: Any = 5
    scoring: str | Scorer | None = None
    random_state: Seed = None

    @abstractmethod
    def _search(self, field: _Field, workers: Workers) -> Verdict: ...

    def fit(self, X: Any, y: Any, groups: Any = None, time: Any = None) -> Self:
        """Choose the columns. Rows that depend on each other stay in the same fold."""
        job = self._read(X, y, groups=groups, time=time, takes_sparse=False)
        job = job if job.k is None else quickly(job)  # With k given, nothing is tested.
        expansion, k = job.table.expansion(), job.k
        inputs, blocks = expansion(job.table.values), expansion.blocks
        varying = np.flatnonzero(blocks.totals(varying_columns(inputs)))
        verdict = Verdict(varying, 0)
        if len(varying):
            inputs = inputs if len(varying) == len(blocks) else inputs[:, blocks.inputs(varying)]
            keep = np.flatnonzero(np.isin(varying, job.constraints.keep))
            most = (
                None if k is None else min(k - len(job.constraints.keep) + len(keep), len(varying))
            )
            splits = partial(job.splits, self.cv, shuffler(self.random_state))
            field = _Field(
                inputs,
                blocks.take(varying),
                job.target,
                keep,
                most,
                splits,
                job.structure.held_out_efficiency,
            )
            with self._workers() as workers:
                verdict = self._search(field, workers)
        return self._store(job, varying[verdict.ranking], verdict.kept if k is None else k)

    def _task(self) -> str:
        if self.estimator is None:
            # Whole numbers may look like classes, but not to someone who scores their error.
            is_error = isinstance(self.scoring, str) and re.search(REGRESSION_SCORERS, self.scoring)
            return "regression" if is_error and self.task == "auto" else self.task
        return task_of(self.estimator, self.task)

    @property
    def _is_built_in(self) -> bool:
        return self.estimator is None and self.scoring is None

    def _judge_for(self, field: _Field, ridge: float = 0) -> Callable[[Sequence[Split]], Judge]:
        """It may be sent to other processes, so it holds nothing of this selector."""
        X, blocks, target = field.X, field.blocks, field.target
        if self._is_built_in:
            y, is_classes = target.values, target.is_classification
            return partial(LinearJudge, X, blocks, y, is_classes, ridge=ridge, worth=field.worth)
        estimator, scorer = self.estimator, read_scorer(self.scoring)
        if estimator is None:
            estimator = LogisticModel() if target.is_classification else LinearModel()
        return partial(EstimatorJudge, estimator, scorer, X, blocks, target.for_models)


@dataclass(kw_only=True, eq=False)
class _Sequential(_Wrapper):
    tol: float | None = None

    def _prepared(self, field: _Field) -> Judge:
        if self.tol is not None and not (isinstance(self.tol, Real) and math.isfinite(self.tol)):
            raise ValueError(f"tol must be a finite number, not {self.tol!r}")
        return self._judge_for(field.standardised() if self._is_built_in else field)(field.splits())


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

    def _search(self, field: _Field, workers: Workers) -> Verdict:
        with self._prepared(field).working(workers) as judge:
            return forward(judge, field.keep, field.k, self.tol)


@dataclass(kw_only=True, eq=False)
class BackwardSelector(_Sequential):
    """Start with all columns, and drop the one that the cross-validated score misses least.

    The settings are those of `ForwardSelector`.
    """

    def _search(self, field: _Field, workers: Workers) -> Verdict:
        classes = 0 if field.target.classes is None else len(field.target.classes)
        most = int(MAX_BACKWARD_COLUMNS / math.sqrt(classes if classes > 2 else 1))
        if field.X.shape[1] > most:
            raise ValueError(
                f"backward elimination takes at most {most} columns for this target, and X has "
                f"{field.X.shape[1]}; use RFESelector or ForwardSelector"
            )
        with self._prepared(field).working(workers) as judge:
            return backward(judge, field.keep, field.k, self.tol)


@dataclass(kw_only=True, eq=False)
class RFESelector(_Wrapper):
    """Fit a model on standardised columns, drop those it leans on least, and repeat.

    `step` is how many go at once: a count, a share of all columns, or by default a tenth of those
    left. Without k, cross-validation chooses it. Other settings are those of `ForwardSelector`.
    """

    step: int | float | None = None

    def _search(self, field: _Field, workers: Workers) -> Verdict:
        step, columns = self.step, len(field.blocks)
        if isinstance(step, Real) and 0 < step < 1:
            step = max(1, int(step * columns))
        if step is not None and not (isinstance(step, Integral) and step >= 1):
            raise ValueError(f"step must be a count from 1, or a share below 1, not {self.step!r}")
        judge_for = self._judge_for(field.standardised(), _RANKING_RIDGE)
        step, rows = None if step is None else int(step), np.arange(len(field.X))
        return recursive(judge_for, columns, field.keep, field.k, step, field.splits, rows, workers)
