"""A record for each kept column. A fit needs only the drops, and the rest waits to be asked for."""

import math
from dataclasses import dataclass, field

import numpy as np

from minigate.autograd import Array
from minigate.encoding import Data

from ..problem import prepare
from ..settings import Settings
from .drops import CrossValidation
from .p_values import Significance, significance
from .roles import Partners, Role, interactions, roles
from .source import Source


@dataclass(frozen=True)
class Finding:
    """For one column. Others are given by their position in X."""

    drop: float  # The fall in R² without it.
    drop_error: float
    p_value: float
    q_value: float
    role: Role
    partners: tuple[int, ...]
    stand_ins: dict[int, float]  # The fall in R² with each in its place.


@dataclass
class Evidence:
    """Everything here is by position in X."""

    source: Source
    searched: Array  # The kept columns that vary. The source holds the best of them.
    is_dense: bool = False
    # From tests that saw more than the source does: all rows of a tall table, or the groups.
    known: dict[int, float] = field(default_factory=dict)
    # For effects that the source cannot show, as it lacks the rows or a partner.
    partners: Partners = field(default_factory=dict)
    labels: frozenset[int] = frozenset()  # The identifier and date, if only their own test passed.
    tested: dict[int, Significance] | None = None  # If the selection was made from these.

    def __post_init__(self) -> None:
        source, self.drops = self.source, {}
        if len(source.kept):
            model = CrossValidation(source.problem, source.terms)
            positions = source.problem.positions.tolist()
            self.drops = {positions[at]: model.cost(at) for at in source.kept.tolist()}

    def in_order(self, kept: Array) -> Array:
        """These columns by falling drop. Drops that are nearly equal keep their order."""
        left = {at: self.drops[at][0] for at in kept.tolist() if at in self.drops}
        order = []
        while left:
            least = max(left.values()) - self.source.settings.close_drops
            order.append(next(at for at, drop in left.items() if drop >= least))
            del left[order[-1]]
        return np.array(order + [at for at in kept.tolist() if at not in self.drops], np.intp)

    @property
    def unproven(self) -> list[int]:
        """The columns that tell about the target, and were left out for their q-values."""
        tested = self.tested or {}
        return [
            at for at, each in tested.items() if each.is_significant and at not in self.searched
        ]

    def findings(self, kept: list[int]) -> tuple[list[Finding], list[tuple[int, int]]]:
        """One for each of these columns; and the pairs that interact."""
        source, structure = self.source, self.source.problem.structure
        tested = significance(source, self.known) if self.tested is None else self.tested
        significant = {at for at, each in tested.items() if each.is_significant}
        drops = {at: drop for at, (drop, _) in self.drops.items()}
        found = roles(source, significant - {*self.partners}, drops)
        stand_ins, searched = self._stand_ins(), set(self.searched.tolist())

        def role(position: int) -> tuple[Role, tuple[int, ...]]:
            if position == structure.identifier:
                return "identifier", ()
            if position == structure.clock and position in self.labels:
                return "date" if structure.groups is None else "alone", ()
            if position in found:
                return found[position]
            if position in self.partners:
                partners = tuple(at for at in self.partners[position] if at in searched)
                return "together" if self.partners[position] else "alone", partners
            return "crowd" if self.is_dense and position in searched else "noise", ()

        def finding(position: int) -> Finding:
            unknown = math.nan if position in searched else 0.0
            drop, error = self.drops.get(position, (unknown, unknown))
            p_value, q_value, _ = tested.get(position, Significance())
            swaps = stand_ins.get(position, {})
            return Finding(drop, error, p_value, q_value, *role(position), swaps)

        return [*map(finding, kept)], interactions(source)

    def _stand_ins(self) -> dict[int, dict[int, float]]:
        """A swap must cost little, and unless the two are near copies, much less than the drop."""
        source, found = self.source, dict[int, dict[int, float]]()
        problem, settings, positions = source.problem, source.settings, source.problem.positions
        if not any(map(len, source.relatives.values())):
            return found
        model, best = CrossValidation(problem, source.terms), self.in_order(positions[source.kept])
        for column in problem.find(best[: settings.shaped]).tolist():
            (drop, error), costs = self.drops[positions[column]], {}
            rivals = source.rivals(column)
            is_copy = problem.copies(np.array([column]), rivals)[0]
            tried = np.flatnonzero(is_copy | (drop > 2 * error))[: settings.relatives]
            for at in tried.tolist():
                cost = model.cost(column, source.swapped(column, int(rivals[at])))[0]
                is_little = cost <= max(settings.swap_cost, settings.swap_share * drop)
                if is_little and (is_copy[at] or cost < drop / 2):
                    costs[int(positions[rivals[at]])] = cost
            found[int(positions[column])] = dict(sorted(costs.items(), key=lambda each: each[1]))
        return found


def evidence_on(data: Data, kept: Array) -> Evidence:
    """For columns that some other method has kept."""
    settings = Settings()
    problem = prepare(data, settings.max_rows, np.random.default_rng(0), kept)
    columns = problem.find(kept)
    best = columns[: settings.examined]
    source = Source.of(problem, best, best[:0], [], settings.examining, settings)
    return Evidence(source, problem.positions[columns])
