"""The selector that scores each column on its own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from minigate.autograd import Array
from minigate.nn.checks import require_number
from minigate.stats import contingency, filters
from minigate.stats.mixed import countable
from minigate.stats.ranks import odd_rows
from minigate.table import Job

from .selector import Selector
from .textbook import caveat, quickly, warn_of

STATISTICS = ("pearson", "anova", "chi2", "mutual_info")
_USUAL_CORRELATION = 0.3
_FALSE_SHARE = 0.05
_FEW_EXPECTED = 10


@dataclass(kw_only=True, eq=False)
class FilterSelector(Selector):
    """Keep the columns that score highest against y, each taken alone.

    Parameters
    ----------
    k : how many columns to keep: a count, or a share of them between 0 and 1.
    statistic : "pearson" (|r|), "anova" (F), "chi2" or "mutual_info" (in nats).
    threshold : the score that a column must exceed. With neither this nor k, it is 0.3 for Pearson,
        and the other statistics keep what is significant at a false discovery rate of 5%.
    """

    statistic: str = "pearson"
    threshold: float | None = None

    def fit(self, X: Any, y: Any, groups: Any = None, time: Any = None) -> Self:
        """Score the columns. `groups` and `time` change no score, but tell whether to warn."""
        if self.statistic not in STATISTICS:
            raise ValueError(f"statistic must be one of {STATISTICS}, not {self.statistic!r}")
        threshold = self.threshold
        if threshold is None and self.k is None and self.statistic == "pearson":
            threshold = _USUAL_CORRELATION
        # A pass to look for gaps would cost these two a third more, and their scores show any.
        is_sums = self.statistic in ("pearson", "anova")
        job = self._read(X, y, groups=groups, time=time, find_gaps=not is_sums)
        result, k = self._score(job), job.k
        if np.isnan(result.scores).any():
            result = self._score(job := self._read(X, y, groups=groups, time=time))
        warn_of(caveat(job := quickly(job)), job)

        ranking = np.argsort(-result.merit)
        if threshold is not None or k is None:
            if threshold is None:
                passes = filters.discoveries(self._safe_pvalues(job, result), _FALSE_SHARE)
            else:
                passes = result.scores > require_number("threshold", threshold, zero_allowed=True)
            ranking = ranking[np.argsort(~passes[ranking], kind="stable")]
            k = min(int(passes.sum()), len(ranking) if k is None else k)
        self._pvalues: Callable[[], Array] | Array = result.pvalues
        # Beside a threshold, k is a limit and no budget.
        if k != job.k:
            job = replace(job, k=None, table=replace(job.table, structure=job.structure))
        return self._store(job, ranking, k, result.scores)

    @property
    def pvalues_(self) -> Array:
        """For each column, the chance of so high a score if it had nothing to do with y."""
        self._require_fit()
        return self._pvalues() if callable(self._pvalues) else self._pvalues

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return state | {"_pvalues": self.pvalues_} if "_pvalues" in state else state

    def _safe_pvalues(self, job: Job, result: filters.Scores) -> Array:
        """Where a class expects few of a column's odd rows, the usual tails are far too thin."""
        pvalues, table, y = result.pvalues(), job.table, job.target.values
        if self.statistic == "mutual_info":
            return pvalues
        suspects = np.flatnonzero((pvalues <= _FALSE_SHARE) & (table.kinds <= 0))
        fewest = min(_FEW_EXPECTED * len(y) / np.bincount(y).min(), len(y) / 10)
        if len(at := suspects[odd_rows(table.values, suspects) < fewest]):
            rare = table.only(at)
            X = countable(rare.values, rare.kinds, rare.gappy)
            pvalues[at] = np.maximum(
                pvalues[at], contingency.mutual_information(X, y, True).pvalues()
            )
        return pvalues

    def _score(self, job: Job) -> filters.Scores:
        table, y, is_classification = job.table, job.target.values, job.target.is_classification
        if self.statistic in ("anova", "chi2") and not is_classification:
            raise ValueError(
                f"{self.statistic} needs class labels, but the target is continuous; use 'pearson' "
                "or 'mutual_info', or set task='classification' if its numbers are labels"
            )
        if self.statistic in ("chi2", "mutual_info"):
            X = countable(table.values, table.kinds, table.gappy)
            if self.statistic == "chi2":
                return contingency.chi_square(X, y)
            return contingency.mutual_information(X, y, is_classification)
        is_anova, X = self.statistic == "anova", table.values
        plain = filters.anova(X, y) if is_anova else filters.pearson(X, y, is_classification)
        return (
            _with_mixed_columns(plain, job, is_anova)
            if table.readings or len(table.gappy)
            else plain
        )


def _with_mixed_columns(plain: filters.Scores, job: Job, is_anova: bool) -> filters.Scores:
    """Each category, and each column with gaps, is scored again by all of its inputs."""
    table, y = job.table, job.target.values
    classes = 0 if job.target.classes is None else len(job.target.classes)
    scores, merit, pvalues = plain.scores.copy(), plain.merit.copy(), plain.pvalues()
    for column in np.union1d(table.gappy, np.flatnonzero(table.kinds > 0)):
        one = table.only(column[None]).dense()
        inputs = one.expansion()(one.values)
        scores[column], pvalues[column] = filters.several_inputs(inputs, y, classes, is_anova)
        merit[column] = scores[column] if np.ptp(inputs, axis=0).any() else -np.inf
    return filters.Scores(scores, merit, pvalues.copy)
