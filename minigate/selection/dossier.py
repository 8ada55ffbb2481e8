"""The evidence for each kept column: what is lost without it, with whom, and who could stand in."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from minigate.autograd import Array
from minigate.nn.correlated import NEAR_COPY

from .panel import Panel
from .partners import partners
from .problem import Problem

Role: TypeAlias = Literal["alone", "together", "crowd", "noise"]

_MOST_EXAMINED = 200


@dataclass(frozen=True)
class Testimony:
    """For one column. Others are given by their position in X."""

    drop: float  # The fall in R² without it.
    role: Role
    partners: tuple[int, ...]
    stand_ins: tuple[int, ...]


class Outcome(NamedTuple):
    """What the search knows of the kept columns."""

    proven: Array
    is_crowd: bool = False  # Whether the unproven ones were kept because they predict better.
    error: float = 1.0  # The share of the target that its last network left.


class Dossier:
    """Its networks are trained at the first question, so that a fit does not wait for them.

    Until then it holds the kept columns' rows. Those are never pickled.
    """

    def __init__(self, problem: Problem, positions: Array, kept: Array, outcome: Outcome):
        """`positions` are those in X of the problem's columns."""
        proven, is_crowd, self._error = outcome
        is_copy = problem.overlaps(slice(None), kept) > NEAR_COPY
        is_copy[kept] = False
        self._positions = positions[kept]
        unproven: Role = "crowd" if is_crowd else "noise"
        self._testimonies = [
            Testimony(math.nan, "alone" if ok else unproven, (), tuple(positions[copies].tolist()))
            for ok, copies in zip(np.isin(kept, proven), is_copy.T, strict=True)
        ]
        self._problem = problem.take(kept[:_MOST_EXAMINED]) if len(kept) else None

    def testimonies(self) -> list[Testimony]:
        """In the order of the ranking."""
        if self._problem is not None:
            examined = _examine(self._problem, self._testimonies, self._positions, self._error)
            self._testimonies[: len(examined)], self._problem = examined, None
        return self._testimonies

    def __getstate__(self) -> dict[str, Any]:
        self.testimonies()
        return vars(self)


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
