"""What the user has decided ahead: columns that must be kept, and columns that go together."""

from dataclasses import dataclass

import numpy as np

from minigate.autograd import Array


@dataclass(frozen=True)
class Constraints:
    keep: Array  # Positions, with the rest of their groups.
    group: Array | None = None  # For each column, the first column of its group.

    def applied(self, ranking: Array, count: int, is_budget: bool) -> tuple[Array, int]:
        """The whole ranking with `keep` first and each group at its best member; and the count.

        A budget is spent on `keep` too. Otherwise, the first `count` columns all stay.
        The last group is kept whole, even if that passes the budget.
        """
        if self.group is None and not len(self.keep):
            return ranking, count
        group = np.arange(len(ranking)) if self.group is None else self.group
        best = np.full(len(ranking), len(ranking))
        np.minimum.at(best, group[ranking], np.arange(len(ranking)))
        place = best[group]
        place[self.keep] -= len(ranking)
        ranking = ranking[np.argsort(place[ranking], kind="stable")]
        if is_budget:
            last = place[ranking[count - 1]] if count else -1
            count = max(int(last), -1) + 1
        return ranking, int(np.sum(place < count))
