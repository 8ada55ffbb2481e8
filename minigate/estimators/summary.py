"""The evidence for a selection, under the columns' names."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from minigate.autograd import Array
from minigate.encoding import trimmed
from minigate.nn.survival import martingale_residuals
from minigate.selection import Evidence, Role
from minigate.stats.columns import TINY, Standardiser, effective_rows, indicators
from minigate.stats.filters import correlations, pearson, several_inputs
from minigate.stats.leakage import leaks
from minigate.stats.mixed import ROWS_FOR_FLAGS
from minigate.table import Job, Table, Target
from minigate.table.text import as_html, format_table, html_table, listed

_MOST_NAMED = 3
_NOTHING = "No column was kept."
UNPROVEN = "Not proven at this false discovery rate:"
_MOST_SUSPECTS = 20
_PLAINLY_UNPROVEN = 0.2  # A p-value.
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
        if self.role == "alone" and self.p_value > _PLAINLY_UNPROVEN:
            return f"{words}, but not shown to add to the others"
        return words + ", but R² is no lower without it" * (self.role == "alone" and self.drop <= 0)


@dataclass(frozen=True, repr=False)
class Summary:
    """A record for each kept column, best first. It prints as a table."""

    columns: tuple[ColumnEvidence, ...]
    notes: tuple[str, ...] = ()  # What was left out, and what gives the target away.
    interactions: tuple[tuple[str, str], ...] = ()  # Pairs of kept columns, strongest first.

    def __iter__(self) -> Iterator[ColumnEvidence]:
        return iter(self.columns)

    def __getitem__(self, rank: int) -> ColumnEvidence:
        return self.columns[rank]

    def __len__(self) -> int:
        return len(self.columns)

    def __repr__(self) -> str:
        return "\n".join([self.table(), *self.notes])

    def _repr_html_(self) -> str:
        """For a notebook."""
        shown = html_table(*self._cells(), decimals=3) if self.columns else ""
        lines = [_NOTHING] * (not self.columns) + [*self.notes]
        return shown + "".join(f"<p>{as_html(line)}</p>" for line in lines)

    def table(self) -> str:
        return format_table(*self._cells(), decimals=3) if self.columns else _NOTHING

    def _cells(self) -> tuple[list[str], list[list[str | float]]]:
        header = [
            "rank",
            "column",
            "drop in R²",
            "±",
            "p-value",
            "q-value",
            "correlation",
            "matters",
        ]
        header += ["stand-ins (cost)"] * any(each.stand_ins for each in self)
        rows: list[list[str | float]] = [
            [
                rank,
                e.name,
                e.drop,
                e.drop_error,
                chance_text(e.p_value),
                chance_text(e.q_value),
                e.correlation,
                e.matters,
                _some(e.swaps),
            ]
            for rank, e in enumerate(self, 1)
        ]
        return header, [row[: len(header)] for row in rows]


def chance_text(value: float) -> str:
    return "" if math.isnan(value) else "<0.001" if value < 0.001 else f"{value:6.3f}"


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


class Findings:
    """What a summary is made from. Most of it is worked out only if someone asks."""

    def __init__(self, job: Job, ranking: Array, k: int, evidence: Evidence):
        kept = ranking[:k]
        self._names, self._kept, self._evidence = job.table.names, kept.tolist(), evidence
        self._correlations = _plain_correlations(job.table.only(kept), job.target, job.weights)
        self._notes = (
            *[job.structure.note] * bool(job.structure.note),
            *row_notes(job),
            *set_aside_notes(job.table.set_aside),
            *leakage_notes(leaking(job, ranking)),
            *_unproven_notes([self._names[at] for at in evidence.unproven]),
        )

    def summary(self) -> Summary:
        names, (findings, pairs) = self._names, self._evidence.findings(self._kept)
        columns = (
            ColumnEvidence(
                names[column],
                column,
                each.drop,
                float(correlation),
                each.role,
                tuple(names[partner] for partner in each.partners),
                tuple(names[other] for other in each.stand_ins),
                tuple(each.stand_ins.values()),
                each.drop_error,
                each.p_value,
                each.q_value,
            )
            for column, correlation, each in zip(
                self._kept, self._correlations, findings, strict=True
            )
        )
        return Summary(tuple(columns), self._notes, tuple((names[a], names[b]) for a, b in pairs))


def _unproven_notes(names: Sequence[str]) -> list[str]:
    return [
        f"{UNPROVEN} {listed(names)}. They help to predict the target, but other columns may "
        "say the same. A fit without fdr keeps such columns."
    ] * bool(names)


def row_notes(job: Job) -> list[str]:
    notes = [f"Rows left out for having no target: {job.unlabelled}."] * bool(job.unlabelled)
    if job.weights is not None and trimmed(job.weights) is not job.weights:
        notes.append(
            f"The weights are so uneven that the rows are worth about "
            f"{effective_rows(job.weights):.0f}. The largest were cut down for the search."
        )
    if job.weights is not None and job.weights.max() > 1 and not (job.weights % 1).any():
        notes.append(
            "The weights are whole numbers, but only their ratios were used. If each is a number "
            "of cases, set weights_are_counts=True."
        )
    return notes


def set_aside_notes(reasons: dict[str, str]) -> list[str]:
    return [
        f"Set aside as {reason}: {listed([name for name in reasons if reasons[name] == reason])}."
        for reason in dict.fromkeys(reasons.values())
    ]


def leaking(job: Job, best_first: Array) -> list[str]:
    """The names of the leading columns that by themselves all but determine the target."""
    table, y, suspects = job.table, job.target.values, best_first[:_MOST_SUSPECTS]
    y = y[:, 0] if job.target.task == "survival" else y
    suspects = suspects[
        suspects != job.structure.clock
    ]  # A date all but determines a smooth series.
    found = leaks(table.values, table.kinds, y, suspects, job.structure.units)
    return [table.names[at] for at in found]


def leakage_notes(names: Sequence[str]) -> list[str]:
    return [
        f"{name!r} gives the target away: by itself it all but determines it. "
        "If it is made from the target, or known only afterward, leave it out."
        for name in names
    ]


def _plain_correlations(table: Table, target: Target, weights: Array | None) -> Array:
    """On the rows with no gap. For survival, with having the event sooner than expected."""
    table = table.dense() if len(table.gappy) else table
    if len(table) > ROWS_FOR_FLAGS and (table.kinds > 0).any():
        rows = np.random.default_rng(0).choice(len(table), ROWS_FOR_FLAGS, replace=False)
        table, target = table.rows(rows), replace(target, values=target.values[rows])
        weights = None if weights is None else weights[rows]
    X, y, classes = table.values, target.values, 0
    if not X.shape[1]:
        return np.zeros(0)
    if target.task == "survival":
        y = martingale_residuals(np.zeros((len(y), 1)), y)[:, 0]
    if target.classes is not None:
        classes = len(target.classes)
    if weights is not None:
        columns = (table.only(np.array([at])).dense() for at in np.arange(X.shape[1]))
        return np.array([_weighted_correlation(each, y, classes, weights) for each in columns])

    def plain(X: Array, y: Array) -> Array:
        if classes > 2 and len(levels := np.unique(y)) > 1:
            return pearson(X, np.searchsorted(levels, y), is_classification=True).scores
        return correlations(X, y)

    found = plain(X, y)
    for column in table.gappy:
        known = ~np.isnan(X[:, column])
        found[column] = plain(X[known, column, None], y[known])[0] if known.any() else 0
    for column in np.flatnonzero(table.kinds > 0):
        category = table.only(np.array([column]))
        inputs = category.expansion()(category.values)
        found[column] = several_inputs(inputs, y, classes, is_anova=False)[0]
    return found


def _weighted_correlation(column: Table, y: Array, classes: int, weights: Array) -> float:
    """The same figure as without weights."""
    X, is_category = column.values, column.kinds[0] > 0
    if not (known := ~np.isnan(X[:, 0])).any():
        return 0.0
    X, weights = column.expansion()(X) if is_category else X[known], weights[known]
    targets, shares = indicators(y).T if classes else y[:, None], weights / weights.sum()
    scaled = (Standardiser.learn(each)[1] for each in (X, targets[known]))
    X, targets = ((each - shares @ each) * np.sqrt(shares)[:, None] for each in scaled)
    slopes = np.linalg.lstsq(X, targets / (np.linalg.norm(targets, axis=0) + TINY))[0]
    size = np.linalg.norm(X @ slopes, axis=0).max()
    if is_category:  # Less what so many levels fit by chance.
        chance = min(X.shape[1] * (shares @ shares), 0.999)
        return float(np.sqrt(max(size**2 - chance, 0) / (1 - chance)))
    return float(size if classes > 2 else size * np.sign(slopes[0, 0]))
