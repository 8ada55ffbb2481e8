"""A record for each kept column. A fit needs only the drops, and the rest waits to be asked for."""

import math
from dataclasses import dataclass, field

import numpy as np

from minigate.autograd import Array
from minigate.encoding import Data

from ..problem import prepare
from ..role import Role
from ..settings import Settings
from .drops import Drops
from .p_values import Significance, significance
from .roles import Partners, interactions, roles
from .serves import Served, columns_served, targets_served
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
    serves: tuple[int, ...] = ()  # Of several targets; or with no target, of the columns.


@dataclass(frozen=True)
class Elsewhere:
    """What the search knows by position in X, and the kept columns' sampled rows may not show."""

    # The adjusted −ln p from tests of all rows of a tall table, or of the groups.
    evidence: dict[int, float] = field(default_factory=dict)
    partners: Partners = field(default_factory=dict)  # Of each significant column.
    faint: set[int] = field(default_factory=set)  # Those that took all rows to find.
    labels: set[int] = field(default_factory=set)  # The identifier and date, by their own test.


@dataclass
class Evidence:
    """Everything here is by position in X."""

    source: Source
    searched: Array  # The kept columns that vary. The source holds the best of them.
    is_dense: bool = False
    elsewhere: Elsewhere = field(default_factory=Elsewhere)
    tested: dict[int, Significance] | None = None  # If the selection was made from these.
    stands_for: Served = field(default_factory=dict)  # With no target.

    def __post_init__(self) -> None:
        source, self.drops = self.source, {}
        if len(source.kept):
            model = Drops(source.problem, source.terms)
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
    def left_out(self) -> list[int]:
        """The columns that seem to tell about the target, and whose q-values were too large."""
        tested = (self.tested or {}).items()
        return [at for at, each in tested if each.is_significant and at not in self.searched]

    def findings(self, kept: list[int]) -> tuple[list[Finding], list[tuple[int, int]]]:
        """One for each of these columns; and the pairs that interact."""
        source, structure = self.source, self.source.problem.structure
        if source.problem.is_reconstruction:
            return self._with_no_target(kept), []
        elsewhere, searched, tested = self.elsewhere, set(self.searched.tolist()), self.tested
        if tested is None:
            tested = significance(source, elsewhere.evidence, source.settings.named_level)
        unseen = {  # The source lacks the rows, or a partner.
            at: each
            for at, each in elsewhere.partners.items()
            if at in elsewhere.faint or {*each} - searched
        }
        significant = {at for at, each in tested.items() if each.is_significant}
        drops = {at: drop for at, (drop, _) in self.drops.items()}
        found = roles(source, significant - {*unseen}, drops)
        stand_ins = self._stand_ins()
        served = targets_served(source, significant) if source.problem.several else {}

        def role(position: int) -> tuple[Role, tuple[int, ...]]:
            if position == structure.identifier:
                return "identifier", ()
            if position == structure.clock and position in elsewhere.labels:
                return "date" if structure.groups is None else "alone", ()
            if position in found:
                return found[position]
            if position in unseen:
                partners = tuple(at for at in unseen[position] if at in searched)
                return "together" if unseen[position] else "alone", partners
            return "crowd" if self.is_dense and position in searched else "noise", ()

        def finding(position: int) -> Finding:
            unknown = math.nan if position in searched else 0.0
            drop, error = self.drops.get(position, (unknown, unknown))
            p_value, q_value, _ = tested.get(position, Significance())
            others = stand_ins.get(position, {}), served.get(position, ())
            return Finding(drop, error, p_value, q_value, *role(position), *others)

        return [*map(finding, kept)], interactions(source)

    def _with_no_target(self, kept: list[int]) -> list[Finding]:
        """Any column that varies explains itself, so there is nothing to test."""
        stand_ins, nan = self._stand_ins(), math.nan
        return [
            Finding(
                *self.drops.get(at, (nan, nan)),
                nan,
                nan,
                "alone",
                (),
                stand_ins.get(at, {}),
                served,
            )
            if (served := self.stands_for.get(at)) is not None
            else Finding(0, 0, nan, nan, "noise", (), {})
            for at in kept
        ]

    def _stand_ins(self) -> dict[int, dict[int, float]]:
        """A swap must cost little, and unless the two are near copies, much less than the drop."""
        source, found = self.source, dict[int, dict[int, float]]()
        problem, settings, positions = source.problem, source.settings, source.problem.positions
        if not any(map(len, source.relatives.values())):
            return found
        model, best = Drops(problem, source.terms), self.in_order(positions[source.kept])
        for column in problem.find(best[: settings.shaped]).tolist():
            (drop, error), costs = self.drops[positions[column]], {}
            rivals = source.rivals(column)
            is_copy = problem.copies(np.array([column]), rivals)[0]
            tried = np.flatnonzero(is_copy | (drop > 2 * error))[: settings.relatives]
            for at in tried.tolist():
                terms = source.swapped(column, int(rivals[at]))
                cost = lost = model.cost(column, terms)[0]
                if not is_copy[at]:  # What it would add anyway makes up for nothing.
                    lost -= min(model.cost(None, terms)[0], 0)
                is_little = lost <= max(settings.swap_cost, settings.swap_share * drop)
                if is_little and (is_copy[at] or lost < drop / 2):
                    costs[int(positions[rivals[at]])] = cost
            found[int(positions[column])] = dict(sorted(costs.items(), key=lambda each: each[1]))
        return found


def evidence_on(data: Data, kept: Array) -> Evidence:
    """For columns that some other method has kept."""
    settings = Settings().for_reconstruction() if data.task == "reconstruction" else Settings()
    problem = prepare(data, settings.max_rows, np.random.default_rng(0), kept)
    columns = problem.find(kept)
    best = columns[: settings.examined]
    source = Source.of(problem, best, best[:0], [], settings.examining, settings)
    served = columns_served(problem, columns, []) if problem.is_reconstruction else {}
    return Evidence(source, problem.positions[columns], stands_for=served)
