"""The selector that most users want."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np

lazy from minigate.nn import (
    CorrelatedGate,
    Gate,
    GumbelGate,
    L1Gate,
    StochasticGate,
    StraightThroughGate,
)
lazy from minigate.selection import Selection, Settings, select
lazy from minigate.table import Job

lazy from .base import Seed, generator
lazy from .findings import Findings
lazy from .notes import explained_note
lazy from .parallel import Parallel
lazy from .selector import Selector
lazy from .summary import Summary
lazy from .trace import Trace

GATES: dict[str, Callable[[int], Gate]] = {
    "stg": StochasticGate,
    "ste": StraightThroughGate,
    "gumbel": GumbelGate,
    "correlated": CorrelatedGate,
    "l1": L1Gate,
}
MAX_EFFORT = 100
_ROWS_TO_CHOOSE_K = 5


@dataclass(kw_only=True, eq=False)
class GateSelector(Selector, Parallel):
    """Keep the columns that tell about y, alone or in combination.

    Parameters
    ----------
    k : how many columns to keep: a count, or a share of them between 0 and 1. `None` keeps
        as many as the evidence supports, which on noise is none.
    task : "classification", "regression", or "auto" to tell from y; or a list of those, one for
        each of several targets. "survival" is for a y of two columns: time, and event (1) or
        censored (0). "reconstruction" needs no y, and keeps the columns that predict the others.
    keep, feature_groups : columns that are always kept, and lists of columns that go together.
    gate : "stg", "ste", "gumbel", "correlated", "l1", or a function from a number of columns to a
        `minigate.nn.Gate`, such as its class.
    fdr : keeps as many columns as this false discovery rate allows, such as 0.1. Not with `k`.
    explained : for reconstruction without `k`, the share of the table that is to be explained.
    effort : trades time for thoroughness. 1 suits most tables; at most 100.
    weights_are_counts : whether each `sample_weight` is a number of cases, and so is evidence.
        Otherwise only the weights' ratios count.
    random_state : a seed or a NumPy generator. The same seed gives the same result.
    n_jobs, executor, verbose, progress : where the work runs, and who hears of it.

    Attributes
    ----------
    k_ : how many columns were kept.
    ranking_ : each column's rank. 1 is best, and ranks up to `k_` are kept.
    scores_ : the ranking as a number from 1 (best) down to 1 / columns.
    task_ : the task that was solved.
    dependence_ : how the rows were taken to depend on each other, in words; or "".
    weighted_ : whether `fit` was given weights.
    trace_ : the rounds of the search, as records that print as a table. `verbose` prints it.
    explained_ : for reconstruction, the share of the table that the kept columns explain.
    n_iter_ : the training steps taken. An easy table takes few.
    """

    gate: str | Callable[[int], Gate] = "stg"
    fdr: float | None = None
    explained: float = 0.9
    effort: float = 1.0
    weights_are_counts: bool = False
    random_state: Seed = None

    _does_survival = _does_several = True

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None, time: Any = None
    ) -> Self:
        """Choose the columns.

        Parameters
        ----------
        X, y : an array, a list of rows or a data frame; and the target, or a column for each of
            several targets.
        sample_weight : how much each row counts.
        groups, time : each row's subject, customer or site; and its place in time. By default they
            are told from the table, as docs/rows.md describes. `groups=False` takes the rows to
            be independent.
        """
        job = self._read(X, y, sample_weight=sample_weight, groups=groups, time=time)
        return self._store_selection(job, self._select(job, generator(self.random_state)))

    def summary(self) -> Summary:
        """The evidence for each kept column, as records that print as a table."""
        self._require_fit()
        if not hasattr(self, "_summary"):
            raise ValueError(f"only the ranking was resized; fit with k={self.k} for its evidence")
        if isinstance(self._summary, Findings):
            self._summary: Findings | Summary = self._summary.summary()
        return self._summary

    def resized(self, k: int | float) -> Selector:
        """As for any selector. The false discovery rate is not that of another size."""
        return super().resized(k).set_params(fdr=None)

    def __getstate__(self) -> dict[str, Any]:
        if hasattr(self, "_summary"):
            self.summary()  # Until then, it holds some of the user's rows.
        return super().__getstate__()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.target_tags.required = self.task != "reconstruction"
        return tags

    def _target_names(self) -> tuple[str, ...]:
        return (self._summary.targets or ()) if hasattr(self, "_summary") else ()

    def _read(self, X: Any, y: Any, **options: Any) -> Job:
        own = {"weights_are_counts": self.weights_are_counts, "takes_gaps_in_keep": not self.fdr}
        return super()._read(X, y, **own, **options)

    def _search_settings(self) -> Settings:
        if not isinstance(self.effort, Real) or not 0 < self.effort <= MAX_EFFORT:
            raise ValueError(
                f"effort must be above 0 and at most {MAX_EFFORT}, not {self.effort!r}"
            )
        if not (isinstance(self.explained, Real) and 0 < self.explained <= 1):
            raise ValueError(
                f"explained must be a share above 0 and at most 1, not {self.explained!r}"
            )
        settings, fdr = Settings().scaled(float(self.effort)), read_fdr(self.fdr, self.k)
        if fdr and self.task == "reconstruction":
            raise ValueError("fdr needs a target; for reconstruction, give k or explained")
        return replace(settings, fdr=fdr, explained=float(self.explained))

    def _select(self, job: Job, rng: np.random.Generator) -> Selection:
        if job.k is None and len(job.table) < _ROWS_TO_CHOOSE_K:
            raise ValueError(
                f"to choose k, at least {_ROWS_TO_CHOOSE_K} rows are needed, and X has "
                f"{len(job.table)}; give k" + " in place of fdr" * bool(self.fdr)
            )
        job.require_groups_or_series()
        gate, settings = _gate_maker(self.gate), self._search_settings()
        with self._workers() as workers:
            return select(job.data, job.k, job.constraints, gate, settings, rng, workers)

    def _store_selection(self, job: Job, selection: Selection) -> Self:
        about = []
        vars(self).pop("explained_", None)
        if job.target.task == "reconstruction":
            self.explained_ = max(1.0 - selection.rounds[-1].unexplained, 0.0) * bool(selection.k)
            about = [explained_note(self.explained_, self.explained if self.k is None else None)]
        self._summary = Findings(job, selection.ranking, selection.k, selection.evidence, about)
        self.trace_ = Trace(tuple(each.named(job.table.names) for each in selection.rounds))
        if self.verbose:
            print(self.trace_, file=sys.stderr)
        self.n_iter_, self.weighted_ = selection.steps, "sample_weight" in job.as_given
        return self._store(job, selection.ranking, selection.k)


def read_fdr(fdr: object, k: object) -> float | None:
    if fdr is None:
        return None
    if not (isinstance(fdr, Real) and 0 < float(fdr) < 1):
        raise ValueError(f"fdr must be a rate between 0 and 1, such as 0.1, not {fdr!r}")
    if k is not None:
        raise ValueError("give k or fdr, and not both: each decides how many columns are kept")
    return float(fdr)


def _gate_maker(gate: str | Callable[[int], Gate]) -> Callable[[int], Gate]:
    if callable(gate):
        return gate
    if not isinstance(gate, str) or gate not in GATES:
        raise ValueError(
            f"gate must be a Gate class (not an instance) or one of {list(GATES)}, not {gate!r}"
        )
    return GATES[gate]
