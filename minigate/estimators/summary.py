"""The evidence for a selection, under the columns' names."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

lazy from minigate.selection import Role
lazy from minigate.table.text import as_html, format_table, html_table, listed

_MOST_NAMED = 3
_NOTHING = "No column was kept."
_LARGE_P = 0.2
_WORDS = {
    "alone": "alone",
    "spread": "for the target's spread, not its mean",
    "crowd": "as one of many",
    "noise": "no better than noise",
    "identifier": "in these groups; no help for new ones",
    "date": "in this period; no help for later ones",
}


@dataclass(frozen=True)
class ColumnEvidence:
    name: str
    position: int
    drop: float  # How far R² falls without this column, with the other kept ones in place.
    correlation: float  # With the target. For many classes, the largest size for any one.
    role: Role
    partners: tuple[str, ...]
    stand_ins: tuple[str, ...]  # Dropped columns that could take its place, best first.
    stand_in_costs: tuple[float, ...] = ()  # How far R² falls with each.
    drop_error: float = math.nan
    p_value: float = math.nan
    q_value: float = math.nan
    serves: tuple[str, ...] = ()  # Of several targets; or, with no target, of the dropped columns.

    @property
    def is_noise(self) -> bool:
        return self.role == "noise"

    @property
    def swaps(self) -> list[str]:
        """The stand-ins, each with its cost if that is known."""
        costs = [f" ({cost:z.3f})" for cost in self.stand_in_costs]
        return [*map("".join, zip_longest(self.stand_ins, costs, fillvalue=""))]

    @property
    def matters(self) -> str:
        words = _WORDS.get(self.role) or f"only with {_some(self.partners) or 'others'}"
        if self.role == "alone" and self.p_value > _LARGE_P:
            return f"{words}, but not shown to add to the others"
        is_idle = self.role == "alone" and round(self.drop, 3) < 0  # As it is printed.
        return words + ", but R² is no lower without it" * is_idle


@dataclass(frozen=True, repr=False)
class Summary:
    """A record for each kept column, best first. It prints as a table."""

    columns: tuple[ColumnEvidence, ...]
    notes: tuple[str, ...] = ()  # What was left out, and what gives the target away.
    interactions: tuple[tuple[str, str], ...] = ()  # Pairs of kept columns, strongest first.
    left_out: tuple[str, ...] = ()  # With `fdr`: they seem to tell, but have too large a q-value.
    targets: tuple[str, ...] | None = None  # The names of several, or () for no target.

    def __iter__(self) -> Iterator[ColumnEvidence]:
        return iter(self.columns)

    def __getitem__(self, rank: int) -> ColumnEvidence:
        return self.columns[rank]

    def __len__(self) -> int:
        return len(self.columns)

    def __repr__(self) -> str:
        return "\n".join([self.table(), *self.about_left_out(), *self.notes])

    def _repr_html_(self) -> str:
        """For a notebook."""
        shown = html_table(*self._cells(), decimals=3) if self.columns else ""
        lines = [_NOTHING] * (not self.columns) + [*self.about_left_out(), *self.notes]
        return shown + "".join(f"<p>{as_html(line)}</p>" for line in lines)

    def about_left_out(self) -> list[str]:
        return [
            f"Left out at this false discovery rate: {listed(self.left_out)}. Each seems to tell "
            "about the target, but other columns may say the same. To predict, select without "
            "a rate."
        ] * bool(self.left_out)

    def table(self) -> str:
        return format_table(*self._cells(), decimals=3) if self.columns else _NOTHING

    def _cells(self) -> tuple[list[str], list[list[str | float]]]:
        cells: dict[str, list[str | float]] = {
            "rank": [*range(1, len(self) + 1)],
            "column": [each.name for each in self],
            "drop in R²": [each.drop for each in self],
            "±": [each.drop_error for each in self],
        }
        if self.targets != ():
            cells["p-value"] = [chance_text(each.p_value) for each in self]
            cells["q-value"] = [chance_text(each.q_value) for each in self]
            cells["correlation"] = [each.correlation for each in self]
            cells["matters"] = [each.matters for each in self]
        if self.targets is not None:
            cells[self.serves_heading] = [self.served(each) for each in self]
        if any(each.stand_ins for each in self):
            cells["stand-ins (cost)"] = [_some(each.swaps) for each in self]
        return [*cells], [*map(list, zip(*cells.values(), strict=True))]

    @property
    def serves_heading(self) -> str:
        return "serves" if self.targets else "stands for"

    def served(self, column: ColumnEvidence) -> str:
        is_all = self.targets and len(column.serves) == len(self.targets) > _MOST_NAMED
        return "all targets" if is_all else _some(column.serves)


def chance_text(value: float) -> str:
    return "" if math.isnan(value) else "<0.001" if value < 0.001 else f"{value:6.3f}"


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
