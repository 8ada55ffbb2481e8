"""The search for the best k columns: scans nominate columns, and races decide among them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from minigate.autograd import Array
from minigate.nn import Gate

from . import scans
from .budget import GateKind
from .evidence import PROVEN, Evidence, nominees
from .finish import Finish
from .plan import Course, Plan
from .problem import Problem, prepare, unique
from .race import race
from .surprise import directions

# With fewer rows than this for each kept column, hidden layers or curves learn the rows by heart.
_ROWS_FOR_LAYERS = 16
_ROWS_FOR_CURVES = 25
_ROWS_AT_FULL_DECAY = 300  # A final's weight decay falls as 1 / rows.
_LAPSE = 0.15  # A share of the target's variance.
_SPREAD_WEIGHT = 0.7  # Of the target's spread, beside its mean.


@dataclass(frozen=True)
class Selection:
    ranking: Array  # The position of every column, best first.
    steps: int  # The training steps that the search took.


def select(
    X: Array,
    y: Array,
    task: str,
    k: int,
    make_gate: Callable[[int], Gate],
    plan: Plan,
    rng: np.random.Generator,
) -> Selection:
    """Rank the columns of X so that the first k, together, tell the most about y.

    Classes are coded from 0, and survival is a time and an event. Constant columns rank last.
    """
    kind = GateKind(make_gate)
    problem, varying = prepare(X, y, task, plan.max_rows, rng)
    constant = np.setdiff1d(np.arange(X.shape[1]), varying)
    if not len(varying):
        return Selection(constant, 0)
    search = _Search(problem, min(max(k, 1), len(varying)), kind, plan, rng)
    ranking = problem.with_copies(search.run(), search.k) if kind.keeps_copies else search.run()
    return Selection(np.concatenate([varying[ranking], constant]), search.steps)


class _Search:
    """Holds the ranking so far. Each race reorders its head."""

    finish: Finish  # The last race.

    def __init__(
        self,
        problem: Problem,
        k: int,
        kind: GateKind,
        plan: Plan,
        rng: np.random.Generator,
    ):
        self.problem, self.k, self.kind, self.plan, self.rng = problem, k, kind, plan, rng
        self.opening = scans.quick(problem, problem.target, np.arange(0), plan.quick_work)
        self.evidence = Evidence(self.opening)
        self.ranking = scans.by_promise(self.opening)
        self.crowded = self.evidence.is_crowded(k)
        self.scarce = problem.rows < _ROWS_FOR_LAYERS * k
        self.steps = 0

    @property
    def kept(self) -> Array:
        return self.ranking[: self.k]

    @property
    def shortlist(self) -> Array:
        return self.ranking[: self.k + (self.k + 1) // 2]

    @property
    def proven(self) -> Array:
        """The kept columns that chance does not explain."""
        return np.asarray(self.kept[self.evidence.support(self.problem, self.kept) > PROVEN])

    @property
    def settled(self) -> bool:
        return len(self.proven) == self.k or self.k == self.problem.columns

    def run(self) -> Array:
        plan = self.plan
        if self.crowded or self.scarce:
            self.heat(plan.linear_heat if self.scarce else plan.broad_heat)
            self.challenge(min(3, plan.rounds))
        if not (self.crowded or (self.scarce and self.settled)):
            self.final(self.kept, nominees(self.problem, self.opening, 2 * self.k))
            self.challenge(plan.rounds, insist=True)
        if self.crowded or self.settled:
            self.glance()
        else:
            self.dig()
        return self.verdict()

    def challenge(self, rounds: int, insist: bool = False) -> None:
        """Hold finals for as long as a column that was left out explains part of the residual.

        With `insist`, hold one in any case if a winner is unproven.
        """
        beaten = np.zeros(self.problem.columns, bool)
        for _ in range(rounds):
            kept, surprises = self.kept, self.scan()
            strong = surprises.max(axis=0) > PROVEN
            if not np.any(strong & ~beaten) and (self.settled or not insist):
                return
            self.final(self.shortlist, nominees(self.problem, surprises, self.k))
            beaten = (beaten | strong) & (set(kept) == set(self.kept))
            insist = False

    def scan(self) -> Array:
        """Test the columns that were left out against what the winners leave unexplained."""
        problem, finish, work = self.problem, self.finish, self.plan.quick_work
        views = [scans.quick(problem, finish.residual(self.kept), self.kept, work)]
        # Columns that won by chance soak up signal, and so does a network that overfits.
        # So look again beside the sure columns only. With scarce rows, slopes flatter too many.
        sure = self.evidence.proves(self.kept) if self.scarce else self.proven
        if len(sure) and not (self.settled or (self.scarce and self.crowded)):
            views.append(scans.quick(problem, problem.additive_residual(sure), sure, work=0))
            if not self.scarce:
                views.append(scans.quick(problem, finish.residual(sure), sure, work))
        surprises: Array = np.max(views, axis=0)
        self.evidence.note(surprises)
        surprises[:, self.kept] = -np.inf
        return surprises

    def glance(self) -> None:
        """The winners may all be real and yet explain little: look briefly for a stronger set."""
        problem, residual = self.problem, self.finish.residual(self.kept)
        if problem.share_of_target(residual) > 0.5:
            work = 2 * self.plan.quick_work
            self.admit(scans.deep(problem, residual, self.kept, self.ranking, work))

    def dig(self) -> None:
        """Some winner is unproven: try the costly scans, then heats over many columns.

        The less of the target is explained, the more work it is worth.
        """
        problem, plan, residual = self.problem, self.plan, self.finish.residual(self.proven)
        left = problem.share_of_target(residual)
        if left < 0.01:
            return
        surprises = scans.deep(problem, residual, self.proven, self.ranking, left * plan.deep_work)
        if not self.admit(surprises) and problem.task.name == "regression":
            self.admit_spread(residual)
        if self.settled:
            return
        pool = [self.kept]
        for course in [plan.linear_heat, plan.deep_heat] if left > 0.5 else [plan.linear_heat]:
            self.heat(course)
            pool.append(self.shortlist)
            if self.settled:
                break
        else:
            self.final(*pool)
        self.challenge(plan.rounds)

    def admit_spread(self, residual: Array) -> None:
        """A column may set how widely the target scatters, and leave its mean alone."""
        problem, spread = self.problem, directions(np.abs(residual), 1).T
        self.problem = replace(problem, target=np.hstack([problem.target, _SPREAD_WEIGHT * spread]))
        if not self.admit(scans.quick(problem, spread, self.proven, work=0).max(axis=0)):
            self.problem = problem

    def admit(self, surprises: Array) -> bool:
        """If these surprises prove a new column, hold finals with it, and say so."""
        surprises[self.proven] = -np.inf
        if surprises.max() <= PROVEN:
            return False
        self.evidence.note(surprises[None])
        self.crowded = False  # What only digging finds is too delicate for a crowd's jitter.
        best = np.argsort(-surprises)[: 2 * self.k]
        self.final(self.proven, best[surprises[best] > PROVEN / 2])
        self.challenge(self.plan.rounds)
        return True

    def verdict(self) -> Array:
        """The whole ranking, with the winners in order of what is lost without each."""
        winners = self.kept[np.argsort(-self.finish.stakes, kind="stable")]
        if self.crowded or self.settled:
            return unique(winners, self.ranking)
        # A winner with no evidence gives way to losers that have some, near copies last.
        sure = winners[np.isin(winners, self.proven)]
        claims = unique(sure, self.evidence.proves(self.ranking))
        distinct = self.problem.without_copies(claims, self.k)
        return unique(sure, distinct, claims, winners, self.ranking)

    def heat(self, course: Course) -> None:
        self.race(self.ranking[: max(course.columns, 4 * self.k)], course, head_starts=0.0)

    def final(self, *entrants: Array) -> None:
        problem, course = self.problem, self.plan.final
        pool = self.evidence.thin_copies(problem, unique(*entrants), self.k)
        pool = unique(pool, self.ranking)[: max(len(pool), self.k)]
        curves = course.curves if problem.rows >= _ROWS_FOR_CURVES * self.k else 0
        decay = course.decay * min(2, _ROWS_AT_FULL_DECAY / problem.rows)
        jitter = _final_jitter(problem.rows, problem.noise_share(self.kept))
        course = replace(course, curves=curves, decay=decay, jitter=jitter)
        before, ranking = self.finish if self.steps else None, self.ranking
        self.race(pool, course, self.evidence.head_starts(problem, pool))
        # A network can fail to learn an interaction in time. Such a final decides nothing.
        if (
            before
            and before.problem is problem
            and self.finish.errors[0] > before.errors[0] + _LAPSE
        ):
            self.finish, self.ranking = before, ranking

    def race(self, columns: Array, course: Course, head_starts: Array | float) -> None:
        if self.crowded:
            course = replace(course, jitter=_crowded_jitter(self.problem.rows))
        self.finish = race(self.problem, columns, self.k, course, self.kind, head_starts, self.rng)
        self.ranking = unique(self.finish.ranking, self.ranking)
        self.steps += course.steps
        self.evidence.vouch_for(self.finish.indispensable)


def _final_jitter(rows: int, noise_share: float) -> float:
    """Without jitter, a final learns noise by heart and keeps whichever columns help it to."""
    return float(min(0.5, 12 / rows**0.5) * noise_share**0.5)


def _crowded_jitter(rows: int) -> float:
    """Input noise acts as a ridge penalty of its variance, which should fall as 1 / rows."""
    return float(max(0.4, 8 / rows**0.5))
