"""The evidence for each kept column: what is lost without it, with whom, and who could stand in."""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from minigate.autograd import Array
from minigate.nn.correlated import NEAR_COPY
from minigate.selection.inputs.problem import Problem

from .panel import Panel
from .partners import partners

Role: TypeAlias = Literal["alone", "together", "crowd", "noise"]

_MOST_EXAMINED = 200


@dataclass(frozen=True)
class Testimony:
    """For one column. Others are given by their position in X."""

    drop: float  # The fall in R² without it.
    role: Role
    partners: tuple[int, ...]
    stand_ins: tuple[int, ...]


_CONSTANT = Testimony(0.0, "noise", (), ())


class Outcome(NamedTuple):
    """What the search knows of the kept columns."""

    proven: Array
    is_crowd: bool = False  # Whether the unproven ones were kept because they predict better.
    error: float = 1.0  # The share of the target that its last network left.


class Dossier:
    """It holds the kept columns' rows, so that a fit need not wait for the networks."""

    def __init__(self, problem: Problem, positions: Array, kept: Array, outcome: Outcome):
        """`positions` are those in X of the problem's columns, and `kept` are positions in X."""
        proven, is_crowd, self._error = outcome
        self._kept, self._positions = kept, kept[np.isin(kept, positions)]
        columns = np.searchsorted(positions, self._positions)
        is_copy = problem.overlaps(slice(None), columns) > NEAR_COPY
        is_copy[columns] = False
        unproven: Role = "crowd" if is_crowd else "noise"
        self._first = [
            Testimony(math.nan, "alone" if ok else unproven, (), tuple(positions[copies].tolist()))
            for ok, copies in zip(np.isin(columns, proven), is_copy.T, strict=True)
        ]
        self._problem = problem.take(columns[:_MOST_EXAMINED])

    def testimonies(self) -> list[Testimony]:
        """In the order of the ranking."""
        first = self._first
        examined = _examine(self._problem, first, self._positions, self._error) if first else []
        found = dict(zip(self._positions.tolist(), examined + first[len(examined) :], strict=True))
        return [found.get(column, _CONSTANT) for column in self._kept.tolist()]


def _examine(
    problem: Problem, first: list[Testimony], positions: Array, error: float
) -> list[Testimony]:
    # A regression may have gained its scatter as a second target, which is no part of R².
    target = problem.target[:, :1] if problem.task.name == "regression" else problem.target
    noise_share = min(error, problem.noise_share(np.arange(problem.columns)))
    panel = Panel(replace(problem, target=target), noise_share, np.random.default_rng(0))
    examined = []
    for column, testimony in zip(range(problem.columns), first, strict=False):
        testimony = replace(testimony, drop=float(panel.drops[column]))
        if testimony.role == "alone" and (found := partners(problem, panel, column)) is not None:
            named = tuple(positions[found].tolist())
            testimony = replace(testimony, role="together", partners=named)
        examined.append(testimony)
    return examined
