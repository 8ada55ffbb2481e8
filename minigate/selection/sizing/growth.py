"""The search when k is unknown: each final has as many winners as the scans have proven."""

from collections.abc import Iterator

import numpy as np
from scipy.special import gammaln

from minigate.autograd import Array
from minigate.nn.correlated import NEAR_COPY
from minigate.selection.inputs.problem import unique
from minigate.selection.racing.contest import Contest, Venue
from minigate.selection.scanning import scans
from minigate.selection.scanning.evidence import BEYOND_DOUBT, nominees

from .retrial import RELATED, dependent, exchanged, hangers_on, needless
from .teams import proven_team

_SUGGESTIVE = 1.5  # The least surprise that counts toward a proof of several columns at once.
_TOGETHER = 2.0  # What such a proof needs beyond that of a first column.
_COPY_GAIN = 0.01  # The share of the target that a near copy must add, as a suppressor does.
_MISSED = 0.02  # Of the target, beyond what a network learns by heart with a column.
_ROWS_BY_HEART = 150
_MUCH_LEFT = 0.3  # Of the target.
_MANY_ROWS = 500  # With fewer, the scans' caution about long tails costs them power.
_ROWS_PER_MEMBER = 4


class Growth(Contest):
    def __init__(self, venue: Venue):
        super().__init__(venue, k=0)
        columns, self.bars = self.problem.columns, self.plan.bars
        self.members = self.ranking[:0]  # The columns that have been proven.
        self.residual = self.problem.target  # What they leave.
        self.barred = np.zeros(columns, bool)  # Those that failed a retrial.
        self.was_unseated = np.zeros(columns, bool)  # If proven again, they keep their seat.
        self.is_exempt = np.zeros(columns, bool)  # A retrial could not see their worth.
        # A slope that is proven alone was not the luckiest of all columns, only of those like it.
        is_sure = self.evidence.alone > BEYOND_DOUBT
        self.credits = is_sure * np.log(self.problem.tested / max(1, is_sure.sum()))

    def rounds(self) -> Iterator[None]:
        """Admit columns until no scan finds another. This pauses after each final."""
        surprises, rounds = self.venue.opening, 0
        while True:
            before, room = self.k, self.room
            bar = self.bars.next if self.k else self.bars.first
            if not (self.admit(surprises, bar) or self.dig()):
                break
            yield
            rounds += self.k < before + room  # A round that was full does not count.
            if rounds == self.bars.rounds or self.k > self.problem.rows // _ROWS_PER_MEMBER:
                break
            surprises = self.scan()
        self.conclude()

    @property
    def room(self) -> int:
        """For new members, in one round."""
        return max(8, 2 * self.k)

    def scan(self) -> Array:
        problem, members = self.problem, self.members
        surprises: Array = np.maximum(
            scans.quick(problem, self.residual, members, self.plan.quick_work),
            # A network that overfits soaks up signal, so look beside a plainer model too.
            scans.quick(problem, problem.additive_residual(members), members, work=0),
        )
        self.evidence.note(surprises)
        surprises[0] += self.credits
        return surprises

    def dig(self) -> bool:
        """The costly scans. The less of the target is explained, the more work they are worth."""
        problem, members = self.problem, self.members
        left = problem.share_of_target(self.residual)
        if left < 0.01 or self.k == problem.columns:
            return False
        if self.admit_team(left):
            return True
        promising, work = self.by_promise(), left * self.plan.deep_work
        surprises = scans.deep(self.venue.runner, self.residual, members, promising, work)
        if self.admit_dug_up(surprises):
            return True
        if problem.task.name != "regression" or problem is not self.venue.problem:
            return False
        self.problem, surprises = self.spread_scan(self.residual, members)
        if not (found := self.admit_dug_up(surprises)):
            self.problem = problem
        return found

    def admit_team(self, left: float) -> bool:
        """Slopes too weak to prove one by one may be proven together."""
        problem, members = self.problem, self.members
        is_wide = problem.columns > problem.rows / 2
        if not is_wide and problem.rows > _MANY_ROWS:
            return False
        heat = Contest(self.venue, self.k + min(max((problem.rows - self.k) // 6, 2), 40))
        heat.ranking = unique(members, self.by_promise())
        if is_wide and heat.k < problem.columns and left > _MUCH_LEFT:
            heat.heat(self.plan.linear_heat)
            self.steps += heat.steps
        squad = heat.kept[~self.barred[heat.kept]]
        team = proven_team(self.venue.problem, members, squad, self.bars.first)
        team = team[~self.barred[team]]
        self.evidence.vouch_for(team)
        return self.seat(team, None)

    def admit(self, surprises: Array, bar: float) -> bool:
        """If these quick scans prove new columns, hold a final with room for them, and say so."""
        problem, best = self.problem, surprises.max(axis=0)
        # A surprise is about half of the rows' worth of residual that a column explains.
        gains = 2 * surprises[0] / problem.rows * problem.share_of_target(self.residual)
        entrants = self.candidates(best, min(bar, _SUGGESTIVE), may_be_copies=gains > _COPY_GAIN)
        is_proven = best[entrants] > bar
        if best[entrants].max(initial=0) < BEYOND_DOUBT:  # Beside a sure one, others can wait.
            # Chance gives i columns a surprise above s about once in e^(i·s)·i! tables.
            # A product's factors share their surprise, so they do not count.
            place = np.cumsum(~is_proven)
            together = place * best[entrants] + gammaln(place + 1) - _TOGETHER
            is_proven |= (together > self.bars.first) & (surprises[:, entrants].argmax(axis=0) < 2)
        return self.seat(entrants[: np.flatnonzero(is_proven).max(initial=-1) + 1], surprises)

    def admit_dug_up(self, surprises: Array) -> bool:
        entrants = self.candidates(surprises, self.bars.dug_up, np.zeros(len(surprises), bool))
        self.is_exempt[entrants] = True
        return self.seat(entrants, surprises[None])

    def candidates(self, best: Array, least: float, may_be_copies: Array) -> Array:
        """Of related columns, one comes in at a time. The next scan shows if more are needed."""
        is_open = (best > least) & ~self.barred
        is_open[self.members] = False
        order = np.argsort(-best, kind="stable")
        order = order[is_open[order]]
        is_copy = (self.problem.overlaps(order, self.members) > NEAR_COPY).any(axis=1)
        order = order[~is_copy | may_be_copies[order]]
        return self.problem.without_copies(order, self.room, RELATED)

    def seat(self, entrants: Array, surprises: Array | None) -> bool:
        """A proven column keeps its seat, unless it loses a final to a column that is like it."""
        if not len(entrants):
            return False
        problem, claims, rivals = self.problem, unique(self.members, entrants), entrants
        if surprises is not None:
            self.evidence.note(surprises)
            rivals = nominees(problem, surprises, len(claims))
        self.settle(claims)
        self.final(claims, rivals[~self.barred[rivals]])
        for winner in np.setdiff1d(self.finish.winners, [*claims, *np.flatnonzero(self.barred)]):
            likeness = problem.overlaps(claims, winner[None])[:, 0]
            likeness[np.isin(claims, self.finish.winners) | self.was_unseated[claims]] = 0
            if likeness.max() > RELATED:
                self.was_unseated[claims[likeness.argmax()]] = True
                claims[likeness.argmax()] = winner
        self.settle(claims)
        suspects = dependent(problem, claims)
        self.hold_retrial(suspects[self.evidence.best[suspects] > BEYOND_DOUBT], slack=0.25)
        self.residual = self.finish.residual(self.members)
        return True

    def conclude(self) -> None:
        """Retry each member now that the rest are known, and rank the columns that were left."""
        if self.k:
            suspects = self.members[~self.is_exempt[self.members]]
            stakes = np.zeros(self.problem.columns)
            stakes[self.finish.winners] = self.finish.stakes
            members = self.members[np.argsort(-stakes[self.members], kind="stable")]
            self.settle(exchanged(self.finish, members, suspects))
            self.barred[self.members] = False
            suspects = self.members[~self.is_exempt[self.members]]
            self.hold_retrial(np.setdiff1d(suspects, self.finish.indispensable), slack=np.inf)
            self.settle(
                self.members[~np.isin(self.members, hangers_on(self.problem, self.members))]
            )
        others = self.by_promise()
        self.ranking = unique(self.members, self.evidence.proves(others), others)

    def hold_retrial(self, suspects: Array, slack: float) -> None:
        """Dismiss the suspects that add nothing, unless the network then does far worse.

        It is trained again only if it leaned on those that are gone by `slack` times its error.
        """
        members, before = self.members, self.finish
        dismissed = needless(before, members, suspects, self.credits, self.bars.retrial)
        self.settle(members[~np.isin(members, dismissed)])
        allowed = _MISSED + _ROWS_BY_HEART / self.problem.rows
        leaned_on = before.stakes[~np.isin(before.winners, self.members)].sum()
        if self.k and leaned_on > min(allowed, slack * before.errors[0]):
            self.final(self.members)
            # The scans of a retrial miss some effects that a network sees.
            is_worse = self.finish is before or self.error > before.errors[0] + allowed
            if is_worse and len(dismissed):
                self.finish, self.is_exempt[dismissed] = before, True
                self.settle(members)
                return
        self.barred[dismissed] = True

    def settle(self, members: Array) -> None:
        self.members, self.k, self.ranking = members, len(members), unique(members, self.ranking)

    def by_promise(self) -> Array:
        return np.argsort(-self.evidence.latest, kind="stable")
