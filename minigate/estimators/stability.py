"""A selection whose number of false picks is bounded."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from minigate.autograd import Array
from minigate.nn.checks import require_count, require_number
from minigate.selection import Bars, Plan
from minigate.selection.preparation import prepare
from minigate.selection.stability import shadow_count, shadows, tally
from minigate.table import read_splits
from minigate.work import seeds

from .base import Seed, generator
from .gate_selector import GateSelector
from .parallel import Parallel
from .resampling import Resampler
from .selector import Selector, count_to_keep

_FEWEST_ROWS = 20
_ROWS_FOR_COPIES = 2000


class _Voter(GateSelector):
    """Brisk and easily convinced, since the votes make up for its misses and do the proving."""

    def _plan(self) -> Plan:
        bars = Bars(first=0.0, next=-0.5, retrial=-1.0, rounds=2, allows_crowds=False)
        return replace(Plan().scaled(0.25), bars=bars)


@dataclass(kw_only=True, eq=False)
class StabilitySelector(Selector, Parallel):
    """Keep the columns that a selector chooses again and again, on halves of the rows.

    Parameters
    ----------
    selector : any of minigate's. `None` is a `GateSelector` at low effort.
    max_false : the bound on the expected number of false picks. docs/stability.md gives the
        assumptions behind it.
    pairs : how many times the rows are cut in two. Each cut takes two fits.
    k : keeps the k most frequent columns instead. The bound then does not apply.
    random_state : a seed or a NumPy generator, for the halves and for the selector.

    Attributes
    ----------
    frequencies_, scores_ : the share of the halves that chose each column, or a near copy of it.
    threshold_ : the least frequency that meets the bound.
    expected_false_ : the bound at that threshold. It is at most `max_false`.
    """

    selector: Selector | None = None
    max_false: float = 1.0
    pairs: int = 12
    random_state: Seed = None

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose the columns. Rows of the same group stay in the same half."""
        max_false, rng = require_number("max_false", self.max_false), generator(self.random_state)
        pairs = require_count("pairs", self.pairs, least=2)
        table = Resampler.read(self._inner(), X, y, groups, self.task)
        matrix, target = table.X, table.target
        k = None if self.k is None else count_to_keep(self.k, matrix.shape[1])
        if len(matrix) < _FEWEST_ROWS:
            raise ValueError(
                f"stability selection needs at least {_FEWEST_ROWS} rows, but X has {len(matrix)}"
            )
        if table.selector.k is not None:  # A share is of the real columns, not of their shadows.
            table.selector.k = count_to_keep(table.selector.k, matrix.shape[1])
        cuts = [read_splits(2, matrix, target, groups, rng, shuffled=True) for _ in range(pairs)]
        halves = [half for cut in cuts for half, _ in cut]
        with self._workers() as workers, workers.sharing(table) as runner:
            ballots = runner.map("halves", _ballot, zip(halves, seeds(rng, 2 * pairs), strict=True))

        problem, varying = prepare(matrix, target.values, target.task, _ROWS_FOR_COPIES, rng)
        extra = shadow_count(matrix.shape[1])
        known = np.append(varying, matrix.shape[1] + np.arange(extra))
        ballots = [np.searchsorted(known, each[np.isin(each, known)]) for each in ballots]
        result = tally(problem, ballots, extra, max_false)
        self.frequencies_ = np.zeros(matrix.shape[1])
        self.frequencies_[varying] = result.frequencies
        self.threshold_, self.expected_false_ = result.threshold, result.bound
        kept = result.kept if k is None else k
        return self._store(X, target, varying[result.ranking], kept, self.frequencies_)

    def _inner(self) -> Selector:
        return _Voter() if self.selector is None else self.selector

    def _task(self) -> str:
        inner = self._inner()
        return inner._task() if self.task == "auto" and isinstance(inner, Selector) else self.task


def _ballot(table: Resampler, half: tuple[Array, int]) -> Array:
    """What the selector keeps of this half, with shadows after the columns."""
    (rows, seed), X = half, table.X[half[0]]
    groups = rows if table.groups is None else table.groups[rows].astype(str)
    X = np.hstack([X, shadows(X, groups, np.random.default_rng(seed))])
    return table.fitted(rows, seed, X).best_first()
