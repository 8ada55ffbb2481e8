"""The selector that most users want."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from minigate.autograd import Array
from minigate.nn import (
    CorrelatedGate,
    Gate,
    GumbelGate,
    L1Gate,
    StochasticGate,
    StraightThroughGate,
)
from minigate.selection import Plan, Selection, select
from minigate.table import Target, numbered_names, read_features, read_target

from .base import Seed, generator
from .parallel import Parallel
from .selector import Selector, count_to_keep
from .summary import Summary, plain_correlations, summarise

GATES: dict[str, Callable[[int], Gate]] = {
    "stg": StochasticGate,
    "ste": StraightThroughGate,
    "gumbel": GumbelGate,
    "correlated": CorrelatedGate,
    "l1": L1Gate,
}
MAX_EFFORT = 100
_ROWS_TO_CHOOSE_K = 10


@dataclass(frozen=True)
class _Job:
    """The input and settings of one fit, checked."""

    matrix: Array
    target: Target
    k: int | None
    plan: Plan
    rng: np.random.Generator


@dataclass(kw_only=True, eq=False)
class GateSelector(Selector, Parallel):
    """Keep the columns that tell about y, alone or in combination.

    Parameters
    ----------
    k : how many columns to keep: a count, or a share of them between 0 and 1. `None` keeps
        as many as the evidence supports, which on noise is none.
    task : "classification", "regression", or "auto" to tell from y; or "survival", for a y of
        two columns: time, and event (1) or censored (0).
    gate : "stg", "ste", "gumbel", "correlated", "l1", or a function from a number of columns to a
        `minigate.nn.Gate`, such as its class.
    effort : trades time for thoroughness. 1 suits most tables; at most 100.
    random_state : a seed or a NumPy generator. The same seed gives the same result.
    n_jobs, executor, verbose, progress : where the work runs, and who hears of it.

    Attributes
    ----------
    k_ : how many columns were kept.
    ranking_ : each column's rank. 1 is best, and ranks up to `k_` are kept.
    scores_ : the ranking as a number from 1 (best) down to 1 / columns.
    task_ : the task that was solved.
    n_iter_ : the training steps taken. An easy table takes few.
    """

    gate: str | Callable[[int], Gate] = "stg"
    effort: float = 1.0
    random_state: Seed = None

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the columns. X is an array, a list of rows or a data frame, of numbers."""
        job = self._read_job(X, y, self.task)
        return self._store_selection(X, job, self._select(job))

    def summary(self) -> Summary:
        """The evidence for each kept column, as records that print as a table."""
        self._require_fit()
        if not hasattr(self, "_dossier"):
            raise ValueError(f"only the ranking was resized; fit with k={self.k} for its evidence")
        names = self._names or numbered_names(self.n_features_in_)
        return summarise(names, self.best_first(), self._correlations, self._dossier.testimonies())

    def _read_job(self, X: Any, y: Any, task: str) -> _Job:
        matrix = read_features(X)
        target = read_target(y, len(matrix), task)
        k = None if self.k is None else count_to_keep(self.k, matrix.shape[1])
        if k is None and len(matrix) < _ROWS_TO_CHOOSE_K:
            raise ValueError(
                f"to choose k, at least {_ROWS_TO_CHOOSE_K} rows are needed, and X has "
                f"{len(matrix)}; give k"
            )
        return _Job(matrix, target, k, self._plan(), generator(self.random_state))

    def _plan(self) -> Plan:
        if not isinstance(self.effort, Real) or not 0 < self.effort <= MAX_EFFORT:
            raise ValueError(
                f"effort must be above 0 and at most {MAX_EFFORT}, not {self.effort!r}"
            )
        return Plan().scaled(float(self.effort))

    def _select(self, job: _Job) -> Selection:
        y, task, gate = job.target.values, job.target.task, _gate_maker(self.gate)
        with self._workers() as workers:
            return select(job.matrix, y, task, job.k, gate, job.plan, job.rng, workers)

    def _store_selection(self, X: Any, job: _Job, selection: Selection) -> Self:
        kept = job.matrix[:, selection.ranking[: selection.k]]
        self._correlations, self._dossier = plain_correlations(kept, job.target), selection.dossier
        self.n_iter_ = selection.steps
        return self._store(X, job.target, selection.ranking, selection.k)


def _gate_maker(gate: str | Callable[[int], Gate]) -> Callable[[int], Gate]:
    if callable(gate):
        return gate
    if not isinstance(gate, str) or gate not in GATES:
        raise ValueError(
            f"gate must be a Gate class (not an instance) or one of {list(GATES)}, not {gate!r}"
        )
    return GATES[gate]
