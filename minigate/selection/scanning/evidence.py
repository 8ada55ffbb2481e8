"""What the scans have shown about each column, and who enters a final because of it."""

import numpy as np

from minigate.autograd import Array
from minigate.selection.inputs.problem import Problem
from minigate.stats.filters import discoveries

from . import scans

PROVEN = 4.5  # The surprise that chance gives in about one scan in a hundred.
HOPEFUL = 0.0  # The surprise that earns a place in a final, though it proves nothing.
_HEAD_START = 1.5
BEYOND_DOUBT = 8.0  # The surprise that earns the whole head start.


class Evidence:
    """Each column's surprises: against the target alone, the latest, and the best so far."""

    def __init__(self, opening: Array, tested: int):
        self.alone, self.tested = opening[0], tested
        self.best = self.latest = opening.max(axis=0)

    def note(self, surprises: Array) -> None:
        self.latest = surprises.max(axis=0)
        self.best = np.maximum(self.best, self.latest)

    def vouch_for(self, columns: Array) -> None:
        self.best[columns] = np.inf

    def proves(self, columns: Array) -> Array:
        """Those of these columns that a scan or a race has proven."""
        return np.asarray(columns[self.best[columns] > PROVEN])

    def is_crowded(self, k: float) -> bool:
        """Whether far more than k columns look useful alone, as in spectra, images and genes."""
        columns = self.tested
        suggestive = (self.alone > np.log(100 / columns)) | (self.best > PROVEN - 1)
        # That is p < 0.01, so take off twice what chance would give.
        return bool(np.count_nonzero(suggestive) - 0.02 * columns > 2 * k)

    def discoveries(self) -> Array:
        """Whether each column's slope is among those of which one in twenty may be luck."""
        share = 0.05 * len(self.alone) / self.tested
        return discoveries(np.exp(-self.alone) / self.tested, share)

    def support(self, problem: Problem, columns: Array) -> Array:
        """The case for each of these columns, when they stand together.

        Joint slopes are not remembered: a set that was fitted to noise flatters its members.
        """
        return np.asarray(np.maximum(self.best[columns], scans.joint_slopes(problem, columns)))

    def head_starts(self, problem: Problem, pool: Array) -> Array:
        """How much wider each gate starts. A network is slow to see faint or joint effects."""
        return np.asarray(_HEAD_START * np.clip(self.support(problem, pool) / BEYOND_DOUBT, 0, 1))

    def thin_copies(self, problem: Problem, pool: Array, k: int) -> Array:
        """Leave in only as many near copies as cannot crowd out a proven column.

        A network leans on every copy of a strong column, so their gates would never close.
        """
        joint = scans.joint_slopes(problem, pool)
        order = np.argsort(-np.maximum(joint, self.latest[pool]), kind="stable")
        distinct = np.isin(pool, problem.without_copies(pool[order], len(pool)))
        # A column that says more beside its twin than alone is a suppressor, not a copy.
        distinct |= joint > np.maximum(self.alone[pool], PROVEN)
        room = k - len(self.proves(pool[distinct]))
        return np.asarray(pool[distinct | (np.cumsum(~distinct) <= room)])


def nominees(problem: Problem, surprises: Array, count: int) -> Array:
    """The best columns of each quick scan. Slopes always send theirs, since weak ones add up."""
    count, chosen = max(count, 4), []
    for scan, row in enumerate(surprises):
        best = np.argsort(-row, kind="stable")[: 10 * count]
        chosen.append(problem.without_copies(best[(row[best] > HOPEFUL) | (scan == 0)], count))
    return np.concatenate(chosen)
