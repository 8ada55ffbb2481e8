"""The selector that scores each column on its own."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from minigate.autograd import Array
from minigate.nn.checks import require_number
from minigate.stats import contingency, filters
from minigate.table import Target, read_features

from .selector import Selector

STATISTICS = ("pearson", "anova", "chi2", "mutual_info")
_USUAL_CORRELATION = 0.3
_FALSE_SHARE = 0.05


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

    def fit(self, X: Any, y: Any) -> Self:
        if self.statistic not in STATISTICS:
            raise ValueError(f"statistic must be one of {STATISTICS}, not {self.statistic!r}")
        threshold = self.threshold
        if threshold is None and self.k is None and self.statistic == "pearson":
            threshold = _USUAL_CORRELATION
        # A pass to look for gaps would cost these two a third more, and their scores show any.
        is_sums = self.statistic in ("pearson", "anova")
        matrix, target, k = self._read(X, y, self.task, check_finite=not is_sums)
        result = self._score(matrix, target)
        if np.isnan(result.scores).any():
            read_features(X)  # This raises the error that names the cell.

        ranking = np.argsort(-result.merit)
        if threshold is not None or k is None:
            if threshold is None:
                passes = filters.discoveries(result.pvalues(), _FALSE_SHARE)
            else:
                passes = result.scores > require_number("threshold", threshold, zero_allowed=True)
            ranking = ranking[np.argsort(~passes[ranking], kind="stable")]
            k = min(int(passes.sum()), len(ranking) if k is None else k)
        self._pvalues = result.pvalues
        return self._store(X, target, ranking, k, result.scores)

    @property
    def pvalues_(self) -> Array:
        """For each column, the chance of so high a score if it had nothing to do with y."""
        self._require_fit()
        return self._pvalues()

    def _score(self, X: Array, target: Target) -> filters.Scores:
        if self.statistic == "pearson":
            return filters.pearson(X, target.values, target.is_classification)
        if self.statistic == "mutual_info":
            return contingency.mutual_information(X, target.values, target.is_classification)
        if not target.is_classification:
            raise ValueError(
                f"{self.statistic} needs class labels, but the target is continuous; use 'pearson' "
                "or 'mutual_info', or set task='classification' if its numbers are labels"
            )
        test = filters.anova if self.statistic == "anova" else contingency.chi_square
        return test(X, target.values)
