"""The covariance of dependent rows, held as one variance for each cosine coefficient.

Each group's rows, in the order of time, go through the discrete cosine transform. Its coefficients
are close to independent for repeated measures, autoregressions, seasons and random walks alike. So
dividing each by its own spread whitens the rows, as in generalised least squares.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
lazy from scipy.fft import dct

from minigate.autograd import Array

from .columns import effective_rows
from .structure import Structure

_PEAK = 20  # Times the geometric mean of the squares nearby, or 5.6 times their plain mean.


class Cosines:
    """The transform, along the last axis. It is a rotation, so it keeps sums of products."""

    def __init__(self, structure: Structure):
        self.structure, rows = structure, len(structure)
        groups = structure.series if structure.groups is None else structure.groups
        groups = np.zeros(rows, np.intp) if groups is None else groups
        sizes = np.bincount(groups)[groups]
        # With no times, rows stay in their shuffled order, in which no frequency stands out.
        in_time = structure.in_time
        self.order = in_time[np.lexsort([groups[in_time], sizes[in_time]])]
        self.back, sizes = np.argsort(self.order), sizes[self.order]
        lengths, starts, counts = np.unique(sizes, return_index=True, return_counts=True)
        # Groups of one size lie side by side, and are transformed in one call.
        self._batches = list(zip(lengths.tolist(), starts.tolist(), counts.tolist(), strict=True))
        turns = (np.arange(rows) - starts.repeat(counts)) % sizes
        self.frequencies, self.means = turns / sizes, np.flatnonzero(turns == 0)
        self.sizes = sizes[self.means]
        self.changes = np.argsort(self.frequencies, kind="stable")[len(self.means) :]
        # A group's average is its mean. A series' is a moving one, over about √rows / 2 rows.
        self.is_slow = turns <= (2 * np.sqrt(sizes) if structure.groups is None else 0)

    def _transformed(self, values: Array, kind: int) -> Array:
        result = np.empty_like(values)
        for length, start, count in self._batches:
            batch = values[:, start : start + count].reshape(len(values), count // length, length)
            batch = dct(batch, kind, norm="ortho")  # type: ignore[call-overload]
            result[:, start : start + count] = batch.reshape(len(values), count)
        return result

    def __call__(self, values: Array) -> Array:
        return self._transformed(values.take(self.order, axis=1), 2)

    def undo(self, coefficients: Array) -> Array:
        return np.asarray(self._transformed(coefficients, 3).take(self.back, axis=1))

    def averages(self, values: Array) -> Array:
        """For each row, the mean of its group, or of the rows around its time."""
        return self.undo(self(values) * self.is_slow)

    def flipped(self, values: Array, draws: int, rng: np.random.Generator) -> Array:
        """Copies of each row of `values` that depend as it does, and tell of nothing else.

        Each group, or each coefficient of a series, gets a random sign.
        """
        groups = self.structure.groups
        signs = rng.choice(np.float32([-1, 1]), (draws, len(self.order)))
        if groups is not None:
            return np.vstack([each * signs[:, groups] for each in values])
        return np.vstack([self.undo(each * signs) for each in self(values)])


@dataclass(frozen=True, eq=False)
class Covariance:
    cosines: Cosines
    variances: Array
    is_peak: Array

    @classmethod
    def of(cls, errors: Array, cosines: Cosines, floor: float, with_peaks: bool = False) -> Self:
        """From a smoothed periodogram of the errors, whose rows are taken to depend alike.

        `with_peaks`, a series' seasons count for next to nothing, as any column may share them.
        """
        each = np.square(cosines(errors), dtype=float)
        squares = each.mean(axis=0)
        changes, means, sizes = cosines.changes, cosines.means, cosines.sizes
        variances, within = np.zeros(len(squares)), np.zeros(len(means))
        if len(changes):
            variances[changes] = _smoothed(squares[changes], len(means))
            if cosines.structure.times is None:
                variances[changes] = squares[changes].mean()
            within = np.interp(1 / sizes, cosines.frequencies[changes], variances[changes])
        # A group's mean also holds an effect that all of its rows share.
        shared = (squares[means] - within) / sizes
        shared = np.average(shared, weights=np.minimum(sizes, np.median(sizes)))
        variances[means] = within + sizes * max(shared, 0) * len(means) / max(len(means) - 1, 1)
        is_peak = np.zeros(len(squares), bool)
        if with_peaks and cosines.structure.groups is None:
            for own in each[:3]:
                is_peak |= own > _PEAK * np.exp(_smoothed(np.log(own + floor), 1))
            variances = np.maximum(variances, 10 * squares * is_peak)
        return cls(cosines, (variances + floor).astype(np.float32), is_peak)

    def beside(self, unfitted: Covariance) -> Self:
        """No lower than that of the target itself, at the peaks and lowest frequencies of a series.

        Those are so few that columns can fit them by chance, and then leave no sign of it.
        """
        is_low = self.cosines.frequencies * self.cosines.sizes.mean() ** 0.5 <= 1
        is_low = is_low & (self.cosines.structure.groups is None) | unfitted.is_peak
        return replace(self, variances=np.maximum(self.variances, unfitted.variances * is_low))

    def whitened(self, values: Array) -> Array:
        """Coefficients, which for the errors are about independent, with variance 1."""
        return np.asarray(self.cosines(values) / np.sqrt(self.variances))

    @property
    def effective_size(self) -> float:
        """The effective sample size, in a test of a column that depends as the errors do."""
        return effective_rows(self.variances.astype(float))


def _smoothed(values: Array, groups: int) -> Array:
    """The window is narrow at the lowest frequencies, where a drift makes them fall fast."""
    at, sums = np.arange(len(values)), np.append(0, values.cumsum())
    reach = np.minimum(groups + at // 2, math.isqrt(len(values) * groups))
    low, high = np.maximum(at - reach, 0), np.minimum(at + reach + 1, len(values))
    return np.asarray((sums[high] - sums[low]) / (high - low))


def effective_size(errors: Array, structure: Structure) -> float:
    """The effective sample size, for errors of variance about 1. Copies add nothing to it."""
    rows = structure.originals
    if not structure.is_correlated or not len(errors):  # An exact fit has no errors.
        return len(rows)
    return Covariance.of(errors[:, rows], Cosines(structure.take(rows)), 1e-9).effective_size
