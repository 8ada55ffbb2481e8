"""The record of a search: what came in, what left, and on what evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Change:
    """A column that came in or left.

    Attributes
    ----------
    position : the column's position in X.
    evidence : what the decision rested on: the kinds of term ("slope", "curve", "product") by which
        a column became significant; "not significant"; "others say more", if `k` or a column like
        it left it no room; "race"; or "held-out rows".
    log_p : the adjusted −ln p of what it adds to the other columns, if it was tested.
    name : the column's name.
    """

    position: int
    evidence: str
    log_p: float | None = None
    name: str = ""


@dataclass(frozen=True)
class Round:
    """One round of the search.

    Attributes
    ----------
    stage : the screen that nominated columns, or the choice that followed the screens.
    added, removed : the columns that came in, and those that left.
    kept : how many columns were in after it.
    unexplained : the share of the target that those left unexplained.
    """

    stage: str
    added: tuple[Change, ...]
    removed: tuple[Change, ...]
    kept: int
    unexplained: float

    def named(self, names: Sequence[str]) -> Round:
        added, removed = (
            tuple(replace(each, name=names[each.position]) for each in changes)
            for changes in (self.added, self.removed)
        )
        return replace(self, added=added, removed=removed)
