"""A selection whose number of false picks is bounded."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from minigate.autograd import Array
from minigate.nn.checks import require_count, require_number
from minigate.selection import Settings, prepare
from minigate.stability import long_selections, shadow_count, shadows, tally
from minigate.stats.columns import sample_rows
from minigate.stats.sparse import beside, is_sparse
from minigate.table import Job, Table
from minigate.table.splits import dealt
from minigate.work import seeds

from .base import Seed, generator
from .gate_selector import GateSelector
from .parallel import Parallel
from .resampling import Resampler
from .selector import Selector

_FEWEST_ROWS = 10
_ROWS_IN_A_HALF = 7500
_ROWS_FOR_VOTES = 2000  # Enough to tell near copies, and dense signal.


class _Lenient(GateSelector):
    """Fast, and with a loose level, since the frequencies make up for its errors."""

    def _search_settings(self) -> Settings:
        stages = "columns", "pairs", "products", "substitutes", "race"
        brisk = replace(Settings().scaled(0.25), stages=stages, rounds=5, boost=2)
        return replace(brisk, level=0.15, level_rows=brisk.max_rows, dense_gain=np.inf, examined=0)


@dataclass(kw_only=True, eq=False)
class StabilitySelector(Selector, Parallel):
    """Keep the columns that a selector chooses again and again, on halves of the rows.

    Parameters
    ----------
    selector : any of minigate's. `None` is a `GateSelector` at low effort. If a wide table has
        dense signal, each half then adds the columns that tell the most singly.
    max_false : the bound on the expected number of false picks. docs/stability.md gives the
        assumptions behind it.
    pairs : how many times the rows are cut in two. Each cut takes two fits.
    k : keeps the k most frequent columns instead. The bound then does not apply.
    random_state : a seed or a NumPy generator, for the halves and for the selector.

    Attributes
    ----------
    frequencies_, scores_ : the share of the halves that chose each column, or a near copy of it.
        The members of a feature group all have that of the best one.
    threshold_ : the least frequency that meets the bound. With dense signal, at least 0.5.
    expected_false_ : the bound at that threshold. It is at most `max_false`.
    dense_signal_ : whether the signal was dense. A proxy then counts as a true pick.
    """

    selector: Selector | None = None
    max_false: float = 1.0
    pairs: int = 16
    random_state: Seed = None

    def fit(self, X: Any, y: Any, groups: Any = None, time: Any = None) -> Self:
        """Choose the columns. Rows that depend on each other stay in the same half."""
        max_false, rng = require_number("max_false", self.max_false), generator(self.random_state)
        pairs = require_count("pairs", self.pairs, least=2)
        settings = {"k": self.k, "keep": self.keep, "feature_groups": self.feature_groups}
        resampler = Resampler.read(
            self._inner(),
            X,
            y,
            self.task,
            groups=groups,
            time=time,
            takes_several=False,
            **settings,
        )
        job, (rows, columns) = resampler.job, resampler.job.table.shape
        if rows < _FEWEST_ROWS:
            raise ValueError(
                f"stability selection needs at least {_FEWEST_ROWS} rows, but X has {rows} "
                f"(n_features={columns})"
            )
        # Each half chooses beside `keep`, or stand-ins for those columns would win its votes.
        inner, keep = resampler.selector, job.constraints.keep
        if inner.k is not None:
            inner.k = min(int(inner.k) + len(np.setdiff1d(keep, inner.keep)), columns)
        inner.keep = np.union1d(inner.keep, keep)
        cuts = [dealt(2, job.structure, job.target, rng, shuffled=True) for _ in range(pairs)]
        halves = [half for cut in cuts for half, _ in cut]
        if self.selector is None and rows > 2 * _ROWS_IN_A_HALF:  # The default would use no more.
            strata = job.target.values.reshape(rows, -1)[:, -1]
            halves = [half[sample_rows(strata[half], _ROWS_IN_A_HALF, rng)] for half in halves]
        with self._workers() as workers, workers.sharing(resampler) as runner:
            selections = runner.map(
                "halves", _selection, zip(halves, seeds(rng, 2 * pairs), strict=True)
            )
        return self._store_votes(job, halves, selections, max_false, rng)

    def _store_votes(
        self,
        job: Job,
        halves: list[Array],
        selections: list[Array],
        max_false: float,
        rng: np.random.Generator,
    ) -> Self:
        voted, columns, keep = np.concatenate(selections), job.table.shape[1], job.constraints.keep
        problem = prepare(job.data, _ROWS_FOR_VOTES, rng, voted[voted < columns])
        varying, extra = problem.positions, shadow_count(columns)
        known = np.append(varying, columns + np.arange(extra))
        selections = [np.searchsorted(known, each[np.isin(each, known)]) for each in selections]
        longer = None
        if self.selector is None:
            places = (job.data.structure_of(half).places for half in halves)
            masks = [np.isin(problem.structure.places, each) for each in places]
            longer = long_selections(problem, problem.find(keep), masks, selections, extra, rng)
        unseen = columns - problem.columns if is_sparse(job.table.values) else 0
        result = tally(problem, longer or selections, extra, unseen, max_false, bool(longer))
        frequencies = np.zeros(columns)
        frequencies[varying], frequencies[keep] = result.frequencies, 1
        if (group := job.constraints.group) is not None:  # It is kept for its best member.
            np.maximum.at(frequencies, group, frequencies.copy())
            frequencies = frequencies[group]
        self.frequencies_, self.dense_signal_ = frequencies, bool(longer)
        self.threshold_, self.expected_false_ = result.threshold, result.bound
        kept = result.kept if job.k is None else job.k
        return self._store(job, varying[result.ranking], kept, frequencies)

    def _inner(self) -> Selector:
        return _Lenient() if self.selector is None else self.selector

    def _task(self) -> Any:
        inner = self._inner()
        return inner._task() if self.task == "auto" and isinstance(inner, Selector) else self.task


def _selection(resampler: Resampler, half: tuple[Array, int]) -> Array:
    """What the selector keeps of this half, with shadows after the columns."""
    (rows, seed), table = half, resampler.job.table.rows(half[0])
    structure = resampler.job.structure.take(rows)
    count, rng = shadow_count(table.shape[1]), np.random.default_rng(seed)
    sources, shuffled = shadows(table.values, count, structure, rng)
    both = table.only(np.append(np.arange(table.shape[1]), sources))
    shadowed = Table(
        beside(table.values, shuffled), (), both.readings, both.gappy, structure=structure
    )
    return resampler.fitted(rows, seed, shadowed).best_first()
