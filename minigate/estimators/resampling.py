"""Fitting a selector again on some of the rows, as one task."""

import inspect
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from minigate.autograd import Array
from minigate.encoding.rows import pasted_repeats
from minigate.stats.folds import Split
from minigate.table import Job, Table, as_rows, count_to_keep, read_job, read_splits, read_table
from minigate.table.constraints import read_constraints

from .base import clone
from .selector import Selector

_QUIET = {"n_jobs": None, "executor": None, "verbose": False, "progress": None}


@dataclass(frozen=True)
class Resampler:
    """What the tasks share: the table, and a selector whose own work stays in its process."""

    selector: Selector
    job: Job
    groups: Array | None

    @classmethod
    def read(cls, selector: Any, X: Any, y: Any, groups: Any, task: str, **settings: Any) -> Self:
        """`settings` are those of `read_job`."""
        if not isinstance(selector, Selector):
            raise ValueError(
                f"selector must be one of minigate's, such as GateSelector(), not {selector!r}"
            )
        X, selector = as_rows(X), selector._selector_alone()
        own = read_constraints(X, selector.keep, selector.feature_groups)
        # The task is settled on all rows, since a few of them could suggest another.
        task = selector._task() if task == "auto" else task
        outer = read_constraints(X, settings.get("keep"), settings.get("feature_groups"))
        job = read_job(read_table(X, [*own.keep, *outer.keep]), y, task, **settings)
        known = {name: value for name, value in _QUIET.items() if hasattr(selector, name)}
        selector.set_params(task=job.target.task, keep=own.keep, **known)
        if selector.k is not None:  # A share is of the real columns, not of any shadows.
            selector.k = count_to_keep(selector.k, X.shape[1])
        if own.group is not None:
            shared = np.flatnonzero(np.bincount(own.group) > 1)
            selector.feature_groups = [np.flatnonzero(own.group == each) for each in shared]
        codes = job.groups(groups)
        if codes is None:  # A row on one side of a split and its copy on the other would leak.
            codes = pasted_repeats(job.table.values, job.target.values, np.arange(len(job.table)))
        return cls(
            selector, job, codes if codes is None else np.unique(codes, return_inverse=True)[1]
        )

    def deal(self, count: int, rng: np.random.Generator, shuffled: bool = False) -> list[Split]:
        job = self.job
        return read_splits(count, job.table.values, job.target, self.groups, rng, shuffled)

    def fitted(self, rows: Array, seed: int, table: Table | None = None) -> Selector:
        """On these rows of the table, or on `table` in their place."""
        selector: Any = clone(self.selector)
        if hasattr(selector, "random_state"):
            selector.random_state = seed
        takes_groups = "groups" in inspect.signature(selector.fit).parameters
        options = {"groups": self.groups[rows]} if takes_groups and self.groups is not None else {}
        whole, y = self.job.table, self.job.target.as_given[rows]
        try:
            selector.fit(whole.rows(rows) if table is None else table, y, **options)
        except ValueError as error:
            if type(error) is not ValueError:
                raise
            where = f"in a fit on {len(rows)} of the {len(whole)} rows"
            if table is not None:
                where += f", with {table.shape[1] - whole.shape[1]} shadow columns"
            raise ValueError(f"{where}: {error}") from error
        return selector  # type: ignore[no-any-return]
