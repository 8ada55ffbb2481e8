"""Fitting a selector again on some of the rows, as one task."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from minigate.autograd import Array
from minigate.table import Job, Table, as_rows, count_to_keep, read_job, read_table, require_aligned
from minigate.table.constraints import read_constraints

from .base import clone
from .embedded import PValueSelector
from .gate_selector import GateSelector
from .selector import Selector

_QUIET = {"n_jobs": None, "executor": None, "verbose": False, "progress": None}


@dataclass(frozen=True)
class Resampler:
    """What the tasks share: the table, and a selector whose own work stays in its process."""

    selector: Selector
    job: Job

    @classmethod
    def read(cls, selector: Any, X: Any, y: Any, task: Any, **settings: Any) -> Self:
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
        if settings.get("sample_weight") is not None and not isinstance(selector, GateSelector):
            raise ValueError(f"{type(selector).__name__} takes no sample_weight; GateSelector does")
        by_row = {name: settings.get(name) for name in ("sample_weight", "groups", "time")}
        require_aligned(X, y=y, **by_row)
        settings["weights_are_counts"] = getattr(selector, "weights_are_counts", False)
        settings.setdefault("takes_several", selector._does_several)
        job = read_job(read_table(X, [*own.keep, *outer.keep]), y, task, **settings)
        if isinstance(selector, GateSelector):
            job.require_groups_or_series()
        known = {name: value for name, value in _QUIET.items() if hasattr(selector, name)}
        selector.set_params(task=job.target.task, keep=own.keep, **known)
        if selector.k is not None:  # A share is of the real columns, not of any shadows.
            selector.k = count_to_keep(selector.k, X.shape[1])
        if own.group is not None:
            shared = np.flatnonzero(np.bincount(own.group) > 1)
            selector.feature_groups = [np.flatnonzero(own.group == each) for each in shared]
        # So are the rows, and each part of the table then carries its part of that description.
        return cls(selector, replace(job, table=replace(job.table, structure=job.structure)))

    def __reduce__(self) -> Any:
        # No task needs the user's own groups and times, which may be slow to send.
        return Resampler, (self.selector, replace(self.job, as_given={}))

    def fitted(self, rows: Array, seed: int, table: Table | None = None) -> Selector:
        """On these rows of the table, or on `table` in their place."""
        selector: Any = clone(self.selector)
        if hasattr(selector, "random_state"):
            selector.random_state = seed
        job, options = self.job, {}
        if job.weights is not None:
            options["sample_weight"] = job.weights[rows]
        if isinstance(selector, PValueSelector) and isinstance(job.groups, np.ndarray):
            options["groups"] = job.groups[rows]  # Only given groups make its tests robust.
        whole, target = job.table, job.target
        y: Any = target.rows(rows) if target.parts else target.for_models[rows]
        y = None if target.task == "reconstruction" else y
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
