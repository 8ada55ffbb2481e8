"""The search for the best k columns: scans nominate columns, and races decide among them."""

import numpy as np

from minigate.autograd import Array
from minigate.selection.inputs.problem import unique
from minigate.selection.scanning import scans
from minigate.selection.scanning.evidence import BEYOND_DOUBT, PROVEN, nominees
from minigate.selection.sizing.retrial import needless

from .contest import Contest, Venue

_FEW_WINNERS = 12
_ROWS_FOR_LAYERS = 16  # For each kept column. With fewer, hidden layers learn the rows by heart.


class FixedSearch(Contest):
    def __init__(self, venue: Venue, k: int):
        super().__init__(venue, k)
        self.crowded = self.evidence.is_crowded(k)
        self.scarce = self.problem.rows < _ROWS_FOR_LAYERS * k

    @property
    def proven(self) -> Array:
        """The kept columns that chance does not explain."""
        return np.asarray(self.kept[self.evidence.support(self.problem, self.kept) > PROVEN])

    @property
    def settled(self) -> bool:
        return len(self.proven) == self.k

    def run(self) -> None:
        plan = self.plan
        if self.crowded or self.scarce:
            self.heat(plan.linear_heat if self.scarce else plan.broad_heat)
            self.challenge(min(3, plan.rounds))
        if not (self.crowded or (self.scarce and self.settled)):
            self.final(self.kept, nominees(self.problem, self.venue.opening, 2 * self.k))
            self.challenge(plan.rounds, insist=True)
        if self.crowded or self.settled:
            self.glance()
        else:
            self.dig()
        self.ranking = self.verdict()

    def follow(self, earlier: Contest) -> None:
        """Choose from a crowd, starting from what an earlier search has found."""
        self.crowded, self.evidence, self.steps = True, earlier.evidence, earlier.steps
        self.ranking = unique(earlier.kept, self.ranking)
        self.heat(self.plan.linear_heat if self.scarce else self.plan.broad_heat)
        self.challenge(min(1, self.plan.rounds))
        if self.k <= _FEW_WINNERS:
            self.ranking = self.verdict()
            return
        # Stakes say little among so many, so one more race puts the winners in order.
        winners, size, self.k = self.kept, self.k, min(self.k, 3)
        self.race(winners, self.plan.ordering, head_starts=0.0)
        self.k = size

    def beyond_noise(self, columns: Array) -> Array:
        support = self.evidence.support(self.problem, columns)
        if self.crowded:
            return np.asarray(columns[(support > PROVEN) | self.evidence.discoveries()[columns]])
        # That is the best of many scans, so a close call gets the retrial that an unknown k has.
        proven, close = (
            columns[support > PROVEN],
            columns[(support > PROVEN) & (support < BEYOND_DOUBT)],
        )
        credits = np.zeros(self.problem.columns)
        return np.setdiff1d(proven, needless(self.finish, proven, close, credits, PROVEN))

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
            self.admit(scans.deep(self.venue.runner, residual, self.kept, self.ranking, work))

    def dig(self) -> None:
        """Some winner is unproven: try the costly scans, then heats over many columns.

        The less of the target is explained, the more work it is worth.
        """
        problem, plan, residual = self.problem, self.plan, self.finish.residual(self.proven)
        left = problem.share_of_target(residual)
        if left < 0.01:
            return
        work = left * plan.deep_work
        surprises = scans.deep(self.venue.runner, residual, self.proven, self.ranking, work)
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
        problem = self.problem
        self.problem, surprises = self.spread_scan(residual, self.proven)
        if not self.admit(surprises):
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
