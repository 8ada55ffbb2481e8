"""How many columns to keep when many each help a little, as in spectra, images and genes.

No scan can prove such columns, and a score on rows that chose them flatters small sets most.
So each fold ranks the columns afresh, by a model that is cheap enough to refit at every size.
"""

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from minigate.autograd import Array
from minigate.selection.racing.contest import Venue
from minigate.selection.scanning import scans
from minigate.selection.scanning.evidence import BEYOND_DOUBT, Evidence
from minigate.stats.folds import Split, deal, standard_error

from .crowd_scores import scores_by_size, scores_of
from .retrial import dependent

_AS_GOOD = 0.01  # In accuracy or R².
_FEW = 12  # So many proven columns are kept even if fewer would predict about as well.
_ALIKE = 1.3  # The ratio of two sizes that the folds cannot tell apart.
_MOST_COLUMNS = 1000
_ROWS_FOR_ONE = 1000  # With fewer rows, the folds cannot show that a handful of columns is enough.
_ROWS_TO_PROVE = 15  # For each column.
_SHORT = 100  # Rows.
_MOST_ROWS = 1100
_HELD_OUT_ROWS = 400
_FOLDS = 5


@dataclass(frozen=True)
class _Curve:
    enough: int  # The fewest columns that predict about as well as any number does.
    best: float  # The best score of any number, or −∞ if that may be luck.
    tolerance: float


class Crowd:
    """Nothing is fitted unless many columns look useful alone, or the table is very short."""

    def __init__(self, venue: Venue):
        self.venue, self.evidence = venue, Evidence(venue.opening, venue.problem.tested)
        rows, outputs = venue.problem.target.shape
        self.chance = 1 / max(2, outputs) if venue.problem.task.name == "classification" else 0.0
        self.luck = 0.5 / math.sqrt(min(rows, _MOST_ROWS))  # The scatter of an accuracy of a half.

    def outgrows(self, proven: Array) -> bool:
        """Whether it is already plain that proving more columns would not settle the size."""
        k = len(proven)
        if k < 8 or not self._is_crowded(k):
            return False
        problem = self.venue.problem
        if problem.rows > _ROWS_TO_PROVE * self.curve.enough and not len(
            dependent(problem, proven)
        ):
            return (
                False  # Each of these tells something of its own, and the rest can be proven too.
            )
        is_far_off, is_there = self.curve.enough > 4 * k, k > max(_FEW, self.curve.enough / _ALIKE)
        return (is_far_off or is_there) and self.size_beside(proven) is not None

    def size_beside(self, proven: Array) -> int | None:
        """The number of columns to keep, or None if the proven ones are the better answer."""
        k = len(proven)
        if not (self._is_crowded(max(1, 0.75 * k)) or self._is_hidden_from_scans(proven)):
            return None
        curve, lead = self.curve, self.curve.best - self._discounted(proven)
        doubt = 2 * self.luck * math.sqrt(max(curve.best, 0) * max(1 - curve.best, 0))
        if curve.enough > _ALIKE * k and lead > max(1.5 * curve.tolerance, doubt / 2):
            return curve.enough
        if k > _FEW and lead > -curve.tolerance:
            if curve.enough > 4 * k:  # Chosen afresh, so few do far worse: these are flattered.
                return curve.enough
            return max(curve.enough, _FEW) if curve.enough < k / _ALIKE else k
        return None

    def may_replace(self, proven: Array) -> bool:
        """Columns proven one by one can overlap more than others that say the same."""
        if len(proven) < 2 or not self._is_crowded(0.75 * len(proven)):
            return False
        return len(dependent(self.venue.problem, proven)) > len(proven) / 2

    def prefers(self, columns: Array, to: Array) -> bool:
        return self._discounted(columns) > self._discounted(to) + _AS_GOOD / 2

    def _is_crowded(self, k: float) -> bool:
        return self.venue.plan.bars.allows_crowds and self.evidence.is_crowded(k)

    def _is_hidden_from_scans(self, proven: Array) -> bool:
        """In a very short table they see no crowd even if there is one, and folds are cheap."""
        venue = self.venue
        if venue.problem.rows >= _SHORT or not venue.plan.bars.allows_crowds:
            return False
        needed = max(self.chance + 3.5 * self.luck, self._discounted(proven) + self.luck)
        return self.curve.best > needed

    @cached_property
    def splits(self) -> list[Split]:
        target = self.venue.problem.target[:_MOST_ROWS]  # The rows are already shuffled.
        order = target.argmax(axis=1) if target.shape[1] > 1 else target[:, 0]
        splits = [split for _ in range(2) for split in deal(order, _FOLDS, None, self.venue.rng)]
        return splits[: math.ceil(_FOLDS * _HELD_OUT_ROWS / len(target))]

    @cached_property
    def curve(self) -> _Curve:
        most = min(self.venue.problem.columns, 4 * self.venue.problem.rows, _MOST_COLUMNS)
        sizes = np.unique(np.geomspace(1, most, 2 + int(2.5 * math.log(most))).round().astype(int))
        by_fold = np.array(
            self.venue.runner.map("sizes", partial(scores_by_size, sizes), self.splits)
        )
        # At each size, the better of the two models counts.
        by_fold = by_fold[:, np.arange(len(sizes)), by_fold.mean(axis=0).argmax(axis=1)]
        scores = by_fold.mean(axis=0)
        gains = by_fold[:, scores.argmax()] - self.chance
        tolerance = min(_AS_GOOD, 3 * _AS_GOOD * max(gains.mean(), 0))  # Less for a faint signal.
        first = int(np.argmax(scores >= scores.max() - tolerance))
        around = slice(max(first - 1, 0), first + 1)
        enough = math.ceil(np.interp(scores.max() - tolerance, scores[around], sizes[around]))
        enough = min(max(enough, _ROWS_FOR_ONE // self.venue.problem.rows), most)
        # Folds share their rows, so their own scatter can understate luck.
        is_real = gains.mean() > 2.5 * max(standard_error(gains), self.luck)
        return _Curve(enough, scores.max() if is_real else -np.inf, tolerance)

    def _discounted(self, columns: Array) -> float:
        """The score of columns that were chosen on all rows, less what that flatters them by."""
        problem, count = self.venue.problem, len(columns)
        if not count:
            return self.chance
        values = problem.values[columns]
        score = np.mean([scores_of(problem, values, split) for split in self.splits], axis=0).max()
        # A column far beyond doubt would have been chosen on any rows.
        lucky = np.clip(2 - scans.joint_slopes(problem, columns) / BEYOND_DOUBT, 0, 1).sum()
        flattery = 2 * math.log(problem.tested / count) * lucky / problem.rows
        return float(score - max(1 - score, self.luck) * flattery)
