"""The rounds of a search, as a table."""

from collections.abc import Iterator
from dataclasses import dataclass

lazy from minigate.selection import Change, Round
lazy from minigate.table.text import format_table


@dataclass(frozen=True, repr=False)
class Trace:
    """A record for each round of the search. It prints as a table.

    Attributes
    ----------
    rounds : each has a `stage`; the columns `added` and `removed`, each with its `name`,
        `position`, `evidence` and `log_p`; the number `kept`; and the share `unexplained`.
    """

    rounds: tuple[Round, ...]

    def __iter__(self) -> Iterator[Round]:
        return iter(self.rounds)

    def __getitem__(self, at: int) -> Round:
        return self.rounds[at]

    def __len__(self) -> int:
        return len(self.rounds)

    def __repr__(self) -> str:
        rows = []
        for number, each in enumerate(self, 1):
            changes = [_cells("in", one) for one in each.added]
            changes += [_cells("out", one) for one in each.removed]
            about = [str(number), each.stage, str(each.kept), f"{each.unexplained:.3f}"]
            for change in changes or [["none", "", "", ""]]:
                rows.append(about + change)
                about = [""] * len(about)
        header = ["round", "stage", "kept", "unexplained", "change", "column", "evidence"]
        return format_table([*header, "adjusted −ln p"], rows)


def _cells(way: str, change: Change) -> list[str]:
    log_p = "" if change.log_p is None else f"{change.log_p:.1f}"
    return [way, change.name, change.evidence, log_p]
