"""The selector that most users want."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from minigate.nn import Gate, StochasticGate
from minigate.selection import Plan, select
from minigate.table import read_features, read_target

from .base import Selector, count_to_keep

GATES: dict[str, Callable[[int], Gate]] = {"stg": StochasticGate}
MAX_EFFORT = 100


@dataclass(kw_only=True, eq=False)
class GateSelector(Selector):
    """Keep the k columns that tell the most about y, alone or in combination.

    Parameters
    ----------
    k : how many columns to keep: a count, or a share of them between 0 and 1.
    task : "classification", "regression", or "auto" to tell from y.
    gate : "stg", or a function from a number of columns to a `minigate.nn.Gate`.
    effort : trades time for thoroughness. 1 suits most tables; at most 100.
    random_state : a seed or a NumPy generator. The same seed gives the same result.

    Attributes
    ----------
    ranking_ : each column's rank. 1 is best, and ranks up to k are kept.
    scores_ : the ranking as a number from 1 (best) down to 1 / columns.
    task_ : the task that was solved.
    n_iter_ : the training steps taken. An easy table takes few.
    """

    k: int | float | None = None
    task: str = "auto"
    gate: str | Callable[[int], Gate] = "stg"
    effort: float = 1.0
    random_state: int | np.random.Generator | np.random.RandomState | None = None

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the columns. X is an array, a list of rows or a data frame, of numbers."""
        matrix = read_features(X)
        target = read_target(y, len(matrix), self.task)
        k = count_to_keep(self.k, matrix.shape[1])
        selection = select(
            matrix,
            target.values,
            target.task == "classification",
            k,
            _gate_maker(self.gate),
            _plan(self.effort),
            _generator(self.random_state),
        )
        self._store(X, selection.ranking, k)
        self.scores_ = 1 - (self.ranking_ - 1) / self.n_features_in_
        self.task_, self.n_iter_ = target.task, selection.steps
        return self


def _gate_maker(gate: str | Callable[[int], Gate]) -> Callable[[int], Gate]:
    if callable(gate):
        return gate
    if not isinstance(gate, str) or gate not in GATES:
        raise ValueError(f"gate must be a Gate class or one of {list(GATES)}, not {gate!r}")
    return GATES[gate]


def _plan(effort: float) -> Plan:
    if not isinstance(effort, Real) or not 0 < effort <= MAX_EFFORT:
        raise ValueError(f"effort must be above 0 and at most {MAX_EFFORT}, not {effort!r}")
    return Plan().scaled(float(effort))


def _generator(seed: Any) -> np.random.Generator:
    if isinstance(seed, np.random.RandomState):
        seed = seed.randint(2**31 - 1)
    is_seed = isinstance(seed, Integral) and int(seed) >= 0
    if not (is_seed or seed is None or isinstance(seed, np.random.Generator)):
        raise ValueError(f"the seed must be a whole number from 0 or a generator, not {seed!r}")
    return np.random.default_rng(seed)
