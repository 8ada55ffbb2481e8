"""What every search holds: the ranking so far, and the races that reorder its head."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from minigate.autograd import Array
from minigate.selection.inputs.problem import Problem, unique
from minigate.selection.plan import Course, Plan
from minigate.selection.scanning import scans
from minigate.selection.scanning.evidence import Evidence
from minigate.selection.scanning.surprise import directions
from minigate.work import Runner, seeds

from .budget import GateKind
from .finish import Finish
from .race import race

_LAPSE = 0.15  # A share of the target's variance.
_SPREAD_WEIGHT = 0.7  # Of the target's spread, beside its mean.


@dataclass(frozen=True)
class Venue:
    """What all the races of one fit share."""

    problem: Problem
    opening: Array  # The quick scans of the target itself.
    kind: GateKind
    plan: Plan
    rng: np.random.Generator
    runner: Runner  # Its tasks are given the problem.


class Contest:
    finish: Finish  # The last race.
    crowded = False

    def __init__(self, venue: Venue, k: int):
        self.venue, self.problem, self.plan, self.k = venue, venue.problem, venue.plan, k
        self.evidence = Evidence(venue.opening, venue.problem.tested)
        self.ranking = scans.by_promise(venue.opening)
        self.steps = 0

    @property
    def kept(self) -> Array:
        return self.ranking[: self.k]

    @property
    def shortlist(self) -> Array:
        return self.ranking[: self.k + (self.k + 1) // 2]

    @property
    def error(self) -> float:
        """The share of the target that the last race left unexplained."""
        return float(self.finish.errors[0]) if hasattr(self, "finish") else 1.0

    def beyond_noise(self, columns: Array) -> Array:
        """Those of the kept columns that chance does not explain."""
        return columns

    def heat(self, course: Course) -> None:
        columns = self.ranking[: max(course.columns, 4 * self.k)]
        if self.plan.heats == 1:
            self.race(columns, course, head_starts=0.0)
            return
        task = partial(_heat, columns, self.k, self._jittered(course), self.venue.kind)
        rankings = self.venue.runner.map("heats", task, seeds(self.venue.rng, self.plan.heats))
        self.steps += course.steps * self.plan.heats
        self.race(unique(*(each[: len(self.shortlist)] for each in rankings)), course, 0.0)

    def final(self, *entrants: Array) -> None:
        problem = self.problem
        pool = self.evidence.thin_copies(problem, unique(*entrants), self.k)
        pool = unique(pool, self.ranking)[: max(len(pool), self.k)]
        course = self.plan.final.suited_to(problem.rows, self.k, problem.noise_share(self.kept))
        before, ranking = getattr(self, "finish", None), self.ranking
        self.race(pool, course, self.evidence.head_starts(problem, pool))
        # A network can fail to learn an interaction in time. Such a final decides nothing.
        if (
            before
            and before.problem is problem
            and self.finish.errors[0] > before.errors[0] + _LAPSE
        ):
            self.finish, self.ranking = before, ranking

    def race(self, columns: Array, course: Course, head_starts: Array | float) -> None:
        venue, course = self.venue, self._jittered(course)
        self.finish = race(
            self.problem, columns, self.k, course, venue.kind, head_starts, venue.rng
        )
        self.ranking = unique(self.finish.ranking, self.ranking)
        self.steps += course.steps
        self.evidence.vouch_for(self.finish.indispensable)
        venue.runner.step("races")

    def _jittered(self, course: Course) -> Course:
        return (
            replace(course, jitter=_crowded_jitter(self.problem.rows)) if self.crowded else course
        )

    def spread_scan(self, residual: Array, known: Array) -> tuple[Problem, Array]:
        """A column may set how widely the target scatters, and leave its mean alone.

        Returns the problem with that scatter as a second target, and each column's surprise.
        """
        problem, spread = self.problem, directions(np.abs(residual), 1).T
        wider = replace(problem, target=np.hstack([problem.target, _SPREAD_WEIGHT * spread]))
        return wider, scans.quick(problem, spread, known, work=0).max(axis=0)


def _heat(
    columns: Array,
    k: int,
    course: Course,
    kind: GateKind,
    problem: Problem,
    seed: int,
) -> Array:
    return race(problem, columns, k, course, kind, 0.0, np.random.default_rng(seed)).ranking


def _crowded_jitter(rows: int) -> float:
    """Input noise acts as a ridge penalty of its variance, which should fall as 1 / rows."""
    return float(max(0.4, 8 / rows**0.5))
