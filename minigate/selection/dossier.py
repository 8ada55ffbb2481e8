"""The evidence for each kept column: what is lost without it, with whom, and who could stand in."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from minigate.autograd import Array
from minigate.nn.correlated import NEAR_COPY

from . import scans
from .panel import Panel
from .problem import Problem
from .retrial import dependent

MOST_EXAMINED = 200
_MOST_PARTNERS = 30  # The best columns, among which partners are sought.
_WORK = 1e8
_CLEAR = 4.6  # A surprise of one in a hundred, for a column that is already proven.
_LITTLE_ALONE = 0.15  # Of what a column is worth beside the others.


@dataclass(frozen=True)
class Testimony:
    """For one column. Others are given by their position in X."""

    drop: float  # The fall in R² without it.
    role: str  # "alone", "together", "crowd" or "noise".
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
        self._positions, unproven = positions[kept], "crowd" if is_crowd else "noise"
        self._testimonies = [
            Testimony(math.nan, "alone" if ok else unproven, (), tuple(positions[copies].tolist()))
            for ok, copies in zip(np.isin(kept, proven), is_copy.T, strict=True)
        ]
        self._problem = problem.take(kept[:MOST_EXAMINED]) if len(kept) else None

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
    error = panel.error([])
    drops = np.array([panel.error([column]) - error for column in range(problem.columns)])
    # With one column, a surprise is about half of the rows' worth of target that it explains.
    alone = scans.quick(problem, problem.target, np.arange(0), work=0).max(axis=0)
    alone += math.log(problem.columns)
    is_slight = (alone < _CLEAR) | (2 * alone / problem.rows < _LITTLE_ALONE * drops)

    examined = []
    for column, testimony in zip(range(problem.columns), first, strict=False):
        testimony = replace(testimony, drop=float(drops[column]))
        if testimony.role == "alone" and is_slight[column] and problem.columns > 1:
            partners = _partners(panel, column, drops, error)
            if (
                found := partners if len(partners) else _faint_partner(problem, column)
            ) is not None:
                named = tuple(positions[found].tolist())
                testimony = replace(testimony, role="together", partners=named)
        examined.append(testimony)
    return examined


def _partners(panel: Panel, column: int, drops: Array, error: float) -> Array:
    """The columns without which this one loses much of its worth."""
    others = np.delete(np.arange(len(drops)), column)[:_MOST_PARTNERS]
    if drops[column] < 4 * _CLEAR * min(error, 1) / panel.problem.rows + 1e-3:
        return others[:0]
    worth = np.array([panel.error([column, other]) - error - drops[other] for other in others])
    lost = 1 - worth / drops[column]
    return np.asarray(others[np.argsort(-lost)][: np.sum(lost > max(0.3, 0.7 * lost.max()))])


def _faint_partner(problem: Problem, column: int) -> Array | None:
    """For an effect too faint for the networks. None if it needs no partner; else one, if found."""
    others = np.delete(np.arange(problem.columns), column)
    residual, rivals = problem.additive_residual(others), others[:_MOST_PARTNERS]
    surprises = scans.quick(problem, residual, others, work=0)[:, column]
    if surprises.max() + math.log(problem.columns) > _CLEAR:
        is_suppressor = column in dependent(problem, np.arange(problem.columns))
        closest = problem.overlaps(others, np.array([column])).argmax()
        return others[closest, None] if is_suppressor else None
    pairs = [problem.take(np.array([other, column])) for other in rivals]
    joint = np.array([scans.quick(pair, residual, np.arange(1), _WORK)[2, 1] for pair in pairs])
    return rivals[np.argsort(-joint)][: int(joint.max() > _CLEAR + math.log(len(rivals)))]
