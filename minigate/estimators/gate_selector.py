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
from minigate.table import Target, read_features, read_target

from .base import Seed, generator
from .selector import Selector, count_to_keep

GATES: dict[str, Callable[[int], Gate]] = {
    "stg": StochasticGate,
    "ste": StraightThroughGate,
    "gumbel": GumbelGate,
    "correlated": CorrelatedGate,
    "l1": L1Gate,
}
MAX_EFFORT = 100


@dataclass(frozen=True)
class _Job:
    """The input and settings of one fit, checked."""

    matrix: Array
    target: Target
    k: int
    plan: Plan
    rng: np.random.Generator


@dataclass(kw_only=True, eq=False)
class GateSelector(Selector):
    """Keep the k columns that tell the most about y, alone or in combination.

    Parameters
    ----------
    k : how many columns to keep: a count, or a share of them between 0 and 1.
    task : "classification", "regression", or "auto" to tell from y; or "survival", for a y of
        two columns: time, and event (1) or censored (0).
    gate : "stg", "ste", "gumbel", "correlated", "l1", or a function from a number of columns to a
        `minigate.nn.Gate`, such as its class.
    effort : trades time for thoroughness. 1 suits most tables; at most 100.
    random_state : a seed or a NumPy generator. The same seed gives the same result.

    Attributes
    ----------
    ranking_ : each column's rank. 1 is best, and ranks up to k are kept.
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

    def _read_job(self, X: Any, y: Any, task: str) -> _Job:
        matrix = read_features(X)
        target, k = read_target(y, len(matrix), task), count_to_keep(self.k, matrix.shape[1])
        return _Job(matrix, target, k, _plan(self.effort), generator(self.random_state))

    def _select(self, job: _Job) -> Selection:
        target, make_gate = job.target, _gate_maker(self.gate)
        return select(job.matrix, target.values, target.task, job.k, make_gate, job.plan, job.rng)

    def _store_selection(self, X: Any, job: _Job, selection: Selection) -> Self:
        self.n_iter_ = selection.steps
        return self._store(X, job.target, selection.ranking, job.k)


def _gate_maker(gate: str | Callable[[int], Gate]) -> Callable[[int], Gate]:
    if callable(gate):
        return gate
    if not isinstance(gate, str) or gate not in GATES:
        raise ValueError(
            f"gate must be a Gate class (not an instance) or one of {list(GATES)}, not {gate!r}"
        )
    return GATES[gate]


def _plan(effort: float) -> Plan:
    if not isinstance(effort, Real) or not 0 < effort <= MAX_EFFORT:
        raise ValueError(f"effort must be above 0 and at most {MAX_EFFORT}, not {effort!r}")
    return Plan().scaled(float(effort))
