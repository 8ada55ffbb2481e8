"""The one regression from which drops, p-values, roles, partners and stand-ins all come."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from minigate.autograd import Array
from minigate.nn import StochasticGate
from minigate.nn.correlated import NEAR_COPY

from ..budget import GateKind
from ..joint import AnyTests, term_tests
from ..model import RIDGE, Model, Regression, fit
from ..problem import Problem, unique
from ..search import search
from ..settings import Settings
from ..state import Context, start
from ..terms import Design, Term, bases, columns_of, slopes_of


@dataclass(frozen=True)
class Source:
    """The kept columns' slopes, curves and products; and the dropped columns most like each."""

    problem: Problem  # Of those columns only.
    kept: Array
    keep: Array  # The ones that the user named, which no search chose.
    terms: list[Term]
    relatives: dict[int, Array]
    settings: Settings
    strict: Array | None = None  # The columns that a search found significant, if there was one.

    @classmethod
    def of(
        cls,
        problem: Problem,
        kept: Array,
        keep: Array,
        known: list[Term],
        stages: tuple[str, ...],
        settings: Settings,
    ) -> Self:
        """`known` are the terms that a search found. The `stages` look for those of the others."""
        relatives = _relatives(problem, kept, settings)
        columns = np.sort(unique(kept, *relatives.values()))
        small = problem.take(columns)
        terms = [each for each in known if set(each.columns) <= set(kept.tolist())]
        room = int(settings.room(problem.effective_size, len(kept)) / 2)
        first = unique(columns_of(terms), kept[: min(room, settings.shaped)])
        if len(first) > len(set(columns_of(known).tolist()) & set(first.tolist())):
            terms = _with_more_terms(problem, np.sort(first), terms, stages, settings)
        sloped = [each.columns[0] for each in terms if each.kind == "slope"]
        terms += slopes_of(kept[~np.isin(kept, sloped)])
        place = np.zeros(problem.columns, np.intp)
        place[columns] = np.arange(len(columns))
        return cls(
            small,
            place[kept],
            place[keep[np.isin(keep, kept)]],
            [each.renumbered(place) for each in terms],
            {int(place[at]): place[others] for at, others in relatives.items()},
            settings,
        )

    @cached_property
    def model(self) -> Model:
        """Of as many terms as the rows can test. Those of significant columns come first."""
        problem, structure = self.problem, self.problem.structure
        # Beside its groups' means, the effects of other columns would be hard to see.
        is_label = problem.positions == structure.identifier
        is_label &= structure.identifier not in problem.by_level
        terms = [each for each in self.terms if not is_label[[*each.columns]].any()]
        sizes = np.cumsum([each.freedom * (not each.is_fixed) for each in terms])
        room = self.settings.room(problem.effective_size, len(self.kept))
        return fit(problem, [*compress(terms, sizes <= room)], self.settings)

    @cached_property
    def tests(self) -> AnyTests:
        return term_tests(self.problem, self.model, self.model.terms, self.settings)

    @cached_property
    def _sums(self) -> tuple[Array, Array]:
        """The correlations among the model's terms, all relatives and the responses."""
        model, others = self.model, unique(self.kept[:0], *self.relatives.values())
        design = Design(self.problem, model.terms + slopes_of(others))
        place = np.zeros(self.problem.columns, np.intp)
        place[others] = len(model.terms) + np.arange(len(others))
        return Regression.sums(design, model.responses, model.weights, model.covariance)[0], place

    def rivals(self, column: int) -> Array:
        """Its relatives, by how much each would add to the other kept columns in its place."""
        if not len(others := self.relatives[column]):
            return others
        (sums, place), responses = self._sums, len(self.model.responses)
        rest = np.flatnonzero([column not in each.columns for each in self.model.terms])
        at = np.append(place[others], np.arange(len(sums))[-responses:])
        shared, gram = sums[np.ix_(rest, at)], sums[np.ix_(rest, rest)]
        left = shared.T @ np.linalg.solve(gram + RIDGE * np.eye(len(rest)), shared)
        left = (sums[np.ix_(at, at)] - left)[: len(others)]
        gains = np.square(left[:, -responses:]).sum(axis=1) / (left.diagonal() + 5 * RIDGE)
        return np.asarray(others[np.argsort(-gains, kind="stable")])

    def swapped(self, old: int, new: int) -> list[Term]:
        """The terms of a kept column, made from another."""
        own = [each for each in self.terms if old in each.columns]
        is_curved = any(each.curves is not None for each in own)
        basis = bases(self.problem, np.array([new]), self.settings.curves if is_curved else 1)[0]
        return [each.swapped(self.problem, old, new, basis) for each in own]


def _relatives(problem: Problem, kept: Array, settings: Settings) -> dict[int, Array]:
    """For each kept column, the closest of its near copies, and of the other dropped columns."""
    alike = problem.correlations(kept, slice(None))
    alike[:, kept] = 0
    most, found = settings.close_relatives // (1 + len(kept) // (2 * settings.shaped)), {}
    for column, row in zip(kept.tolist(), alike, strict=True):
        near = np.flatnonzero(row > settings.rival_correlation)
        near = near[np.argsort(-row[near], kind="stable")]
        is_copy = row[near] > NEAR_COPY
        found[column] = np.append(near[is_copy][: most // 2], near[~is_copy][:most])
    return found


def _with_more_terms(
    problem: Problem, columns: Array, terms: list[Term], stages: tuple[str, ...], settings: Settings
) -> list[Term]:
    """A search among these columns that may drop none of them."""
    place, everything = np.zeros(problem.columns, np.intp), np.arange(len(columns))
    place[columns], settings = everything, replace(settings, stages=stages)
    terms = [each.renumbered(place) for each in terms]
    sloped = [each.columns[0] for each in terms if each.kind == "slope"]
    state = start(
        problem.take(columns), terms + slopes_of(np.setdiff1d(everything, sloped)), settings
    )
    rng = np.random.default_rng(0)
    state = search(state, Context(None, everything, GateKind(StochasticGate), settings, rng))
    return [each.renumbered(columns) for each in state.model.terms]
