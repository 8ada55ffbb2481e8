"""Fitting a selector again on some of the rows, as one task."""

import inspect
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from minigate.autograd import Array
from minigate.table import Target, read_features, read_target

from .base import clone
from .own_model import task_of
from .selector import Selector

_QUIET = {"n_jobs": None, "executor": None, "verbose": False, "progress": None}


@dataclass(frozen=True)
class Resampler:
    """What the tasks share: the table, and a selector whose own work stays in its process."""

    selector: Selector
    X: Array
    target: Target
    groups: Array | None

    @classmethod
    def read(
        cls, selector: Any, X: Any, y: Any, groups: Any, task: str, estimator: Any = None
    ) -> Self:
        if not isinstance(selector, Selector):
            raise ValueError(
                f"selector must be one of minigate's, such as GateSelector(), not {selector!r}"
            )
        matrix, selector = read_features(X), selector._selector_alone()
        # The task is settled on all rows, since a few of them could suggest another.
        task = selector._task() if task == "auto" else task
        target = read_target(
            y, len(matrix), task if estimator is None else task_of(estimator, task)
        )
        known = {name: value for name, value in _QUIET.items() if hasattr(selector, name)}
        selector.set_params(task=target.task, **known)
        return cls(selector, matrix, target, None if groups is None else np.asarray(groups))

    def fitted(self, rows: Array, seed: int, X: Array | None = None) -> Selector:
        """On these rows of the table, or on `X` in their place."""
        selector: Any = clone(self.selector)
        if hasattr(selector, "random_state"):
            selector.random_state = seed
        takes_groups = "groups" in inspect.signature(selector.fit).parameters
        options = {"groups": self.groups[rows]} if takes_groups and self.groups is not None else {}
        try:
            selector.fit(self.X[rows] if X is None else X, self.target.as_given[rows], **options)
        except ValueError as error:
            if type(error) is not ValueError:
                raise
            where = f"in a fit on {len(rows)} of the {len(self.X)} rows"
            where += "" if X is None else f", with {X.shape[1] - self.X.shape[1]} shadow columns"
            raise ValueError(f"{where}: {error}") from error
        return selector  # type: ignore[no-any-return]
