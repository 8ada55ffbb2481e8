"""The evidence for a selection, under the columns' names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from minigate.autograd import Array
from minigate.nn.survival import martingale_residuals
from minigate.selection.dossier import Role, Testimony
from minigate.stats.filters import correlations, pearson
from minigate.table import Target
from minigate.table.text import format_table

_MOST_NAMED = 3
_WORDS = {"alone": "alone", "crowd": "as one of many", "noise": "no better than noise"}


@dataclass(frozen=True)
class ColumnEvidence:
    name: str
    position: int
    drop: float  # How far R² falls without this column, with the other kept ones in place.
    correlation: float  # With the target. For many classes, the largest size for any one.
    role: Role
    partners: tuple[str, ...]
    stand_ins: tuple[str, ...]  # Dropped columns that are near copies of this one.

    @property
    def is_noise(self) -> bool:
        return self.role == "noise"

    @property
    def matters(self) -> str:
        return _WORDS.get(self.role) or f"only with {_some(self.partners) or 'others'}"


@dataclass(frozen=True, repr=False)
class Summary:
    """A record for each kept column, best first. It prints as a table."""

    columns: tuple[ColumnEvidence, ...]

    def __iter__(self) -> Iterator[ColumnEvidence]:
        return iter(self.columns)

    def __getitem__(self, rank: int) -> ColumnEvidence:
        return self.columns[rank]

    def __len__(self) -> int:
        return len(self.columns)

    def __repr__(self) -> str:
        if not self.columns:
            return "No column was kept."
        header = ["rank", "column", "drop in R²", "correlation", "matters"]
        header += ["stand-ins"] * any(each.stand_ins for each in self)
        rows = [
            (rank, each.name, each.drop, each.correlation, each.matters, _some(each.stand_ins))
            for rank, each in enumerate(self, 1)
        ]
        return format_table(header, [row[: len(header)] for row in rows], decimals=3)


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def plain_correlations(X: Array, target: Target) -> Array:
    """For survival, with having the event sooner than expected."""
    y = target.values
    if not X.shape[1]:
        return np.zeros(0)
    if target.task == "survival":
        y = martingale_residuals(np.zeros((len(y), 1)), y)[:, 0]
    if target.is_classification and y.max() > 1:
        return pearson(X, y, is_classification=True).scores
    return correlations(X, y)


def summarise(
    names: Sequence[str], kept: Array, plain: Array, testimonies: Sequence[Testimony]
) -> Summary:
    constants = [Testimony(0.0, "noise", (), ())] * (len(kept) - len(testimonies))
    return Summary(
        tuple(
            ColumnEvidence(
                names[column],
                int(column),
                testimony.drop,
                float(correlation),
                testimony.role,
                tuple(names[partner] for partner in testimony.partners),
                tuple(names[copy] for copy in testimony.stand_ins),
            )
            for column, correlation, testimony in zip(
                kept, plain, [*testimonies, *constants], strict=True
            )
        )
    )
