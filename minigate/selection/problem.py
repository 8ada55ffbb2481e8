"""A table and its target, in the form that the search works on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from minigate.autograd import Array
from minigate.encoding import Data, choose_rows, components, describe, placed, promising_columns
from minigate.nn.correlated import NEAR_COPY
from minigate.nn.survival import ranked_times
from minigate.nn.tasks import REGRESSION, WITH_GAPS, Task
from minigate.stats.columns import effective_rows
from minigate.stats.covariance import Cosines
from minigate.stats.ranks import slices
from minigate.stats.sparse import dense, is_sparse
from minigate.stats.structure import Structure

from .several import Several

BINS = 128
RANKS = (np.arange(BINS) + 0.5) / BINS  # The middle of each bin.

_CALENDAR_LEVELS = 32


@dataclass(frozen=True)
class Problem:
    """The columns that vary, with shape (columns, rows). The rows are in random order."""

    values: Array  # Mean 0 and variance 1. Columns with long tails are given as normal scores.
    bins: Array  # Each value's rank, in bins of equal count. Ties share a bin.
    positions: Array  # In X, rising.
    tested: int  # How many columns had a chance to look useful by luck.
    task: Task
    target: Array  # What the task's loss takes, row by row.
    responses: Array  # What the tests explain, with shape (responses, rows).
    weights: Array  # On average 1.
    is_screened: bool  # Whether the target had a say in which columns are here.
    structure: Structure
    cosines: Cosines | None  # If the rows depend on each other.
    by_level: tuple[int, ...] = ()  # The positions of categories whose bins are their levels.
    has_spread: bool = False  # Whether the last response is how widely the first scatters.
    several: Several | None = None  # If the responses come from several targets.

    @property
    def columns(self) -> int:
        return len(self.values)

    @property
    def rows(self) -> int:
        return len(self.target)

    @cached_property
    def effective_size(self) -> float:
        return effective_rows(self.weights)

    @cached_property
    def is_fixed_in_groups(self) -> bool:
        """Whether there are groups, and the target never changes within one."""
        if (groups := self.structure.groups) is None:
            return False
        first = np.unique(groups, return_index=True)[1]
        return np.array_equal(self.target, self.target[first[groups]], equal_nan=True)

    @cached_property
    def counts(self) -> Array:
        """The rows in each bin of each column."""
        return bin_sums(self.bins, None)

    @cached_property
    def means(self) -> Array:
        """The mean value in each bin of each column."""
        return np.asarray(bin_sums(self.bins, self.values) / np.maximum(self.counts, 1))

    @cached_property
    def spectra(self) -> Array:
        """Each column's cosine coefficients."""
        assert self.cosines
        return self.cosines(self.values)

    @cached_property
    def has_calendar(self) -> bool:
        """Whether a column of a few values keeps cycling through them, as the hour does."""
        is_discrete = np.count_nonzero(self.counts, axis=1) <= _CALENDAR_LEVELS
        assert self.cosines
        power = np.sort(np.square(self.spectra[is_discrete][:, ~self.cosines.is_slow]), axis=1)
        return bool((power[:, -3 - self.rows // 50 :].sum(axis=1) > self.rows / 2).any())

    @property
    def is_reconstruction(self) -> bool:
        return bool(self.several and self.several.own is not None)

    @property
    def shares(self) -> Array:
        """Of the target's variance, for each response."""
        count = len(self.responses)
        return self.several.shares if self.several else np.full(count, 1 / count)

    @cached_property
    def parts(self) -> list[Self]:
        """A problem for each part of the responses, in which the rows that lack it weigh 0."""
        several, parts = self.several, []
        if (
            not several
            or several.known is None
            or (len(several.known) == 1 and several.known.all())
        ):
            return [self]
        for at, known in enumerate(several.known):
            own, weights = np.flatnonzero(several.parts == at), self.weights * known
            part = replace(
                self, responses=self.responses[own], target=np.nan_to_num(self.target[:, own])
            )
            parts.append(replace(part, weights=weights / weights.mean(), several=several.only(own)))
            if self.cosines:
                vars(parts[-1])["spectra"] = self.spectra  # One copy serves all.
        return parts

    def take(self, columns: Array) -> Self:
        """The same target, with these columns only."""
        values, bins, positions = self.values[columns], self.bins[columns], self.positions[columns]
        return replace(self, values=values, bins=bins, positions=positions)

    def find(self, positions: Array) -> Array:
        """The columns at these positions in X, in that order. Constant ones are left out."""
        return np.searchsorted(self.positions, positions[np.isin(positions, self.positions)])

    def correlations(self, some: Array | slice, others: Array | slice) -> Array:
        """The size of the correlation of each of some columns with each of the others."""
        return np.asarray(np.abs(self.values[some] @ self.values[others].T) / self.rows)

    def copies(self, some: Array | slice, others: Array | slice) -> Array:
        """Whether each of some columns is a near copy of each of the others, or is that column."""
        return self.correlations(some, others) > NEAR_COPY


def bin_sums(bins: Array, weights: Array | None) -> Array:
    """The sum of the weights over each bin of each column: one for each row, or for each cell."""
    sums = np.empty((len(bins), BINS), np.float32)
    for block in slices(*bins.shape):
        part = bins[block]
        cells = (part + BINS * np.arange(len(part))[:, None]).ravel()
        each = None if weights is None else np.broadcast_to(weights, bins.shape)[block].ravel()
        sums[block] = np.bincount(cells, each, len(part) * BINS).reshape(-1, BINS)
    return sums


def unique(*lists: Array) -> Array:
    """Each column once, in order of first appearance."""
    joined = np.concatenate(lists).astype(np.intp)
    return joined[np.sort(np.unique(joined, return_index=True)[1])]


def prepare(
    data: Data,
    max_rows: int,
    rng: np.random.Generator,
    wanted: Array | None = None,
    keep: Array | None = None,
) -> Problem:
    """Up to `max_rows` rows. Of a large sparse table, the `wanted` and the promising columns."""
    columns = np.arange(len(data.kinds))
    if is_sparse(data.X):
        columns = promising_columns(data, max_rows)
        columns = columns if wanted is None else np.union1d(columns, wanted)
    return encode(data, columns, *choose_rows(data, data.strata(max_rows), max_rows, rng), keep)


def encode(
    data: Data, columns: Array, rows: Array, weights: Array, keep: Array | None = None
) -> Problem:
    """A category in `keep` gets a bin for each level, so that it can be adjusted for whole."""
    structure, tested, several = data.structure_of(rows), len(data.kinds), None
    as_is = data.task == "reconstruction"  # The share explained is of the table, as it stands.
    is_dependent = structure.is_correlated and not as_is
    if data.is_label is None:
        task, target = data.target(rows)
        responses = _responses(data.task, data.y[rows], scores := components(target))
    else:
        several, target, responses = Several.of(data, rows, is_dependent)
        task = WITH_GAPS if np.isnan(target).any() else REGRESSION
        scores = responses if as_is else components(np.nan_to_num(target))
    shape, filled = (len(columns), len(rows)), 0
    values, bins = np.empty(shape, np.float32), np.empty(shape, np.uint8)
    positions, width = np.empty_like(columns), max(1, (1 << 18) // len(rows))
    for start in range(0, len(columns), width):
        block = columns[start : start + width]
        is_run = block[-1] - block[0] == len(block) - 1  # A slice is much the faster to read.
        part = dense(data.X[:, slice(block[0], block[-1] + 1) if is_run else block])[rows]
        scaled, twice_ranks, _ = describe(
            placed(part, data.kinds[block], scores, tested, structure)[0].T, as_is
        )
        varies = np.flatnonzero(np.ptp(twice_ranks, axis=1))
        room, filled = slice(filled, filled + len(varies)), filled + len(varies)
        values[room], positions[room] = scaled[varies], block[varies]
        bins[room] = twice_ranks[varies] * BINS // (2 * len(rows))
    is_kept = np.isin(positions[:filled], [] if keep is None else keep)
    kinds = data.kinds[positions[:filled]]
    by_level = np.flatnonzero(is_kept & (kinds > 2) & (kinds <= BINS))
    for at in by_level.tolist():
        bins[at] = dense(data.X[:, [positions[at]]])[rows, 0] * BINS // kinds[at]
    if data.task == "survival":
        target = ranked_times(data.y[rows]).astype(np.float32)
    weights = (weights / weights.mean()).astype(np.float32)
    columnwise = values[:filled], bins[:filled], positions[:filled]
    is_screened = len(columns) < tested
    cosines = Cosines(structure) if is_dependent else None
    return Problem(
        *columnwise,
        tested,
        task,
        target,
        responses,
        weights,
        is_screened,
        structure,
        cosines,
        tuple(positions[by_level].tolist()),
        several=several,
    )


def _responses(task: str, y: Array, scores: Array) -> Array:
    """Each has variance 1. The first is tested alone, and then all are tested together."""
    if len(scores) > 1:  # The classes' order comes first, since a rating shows best along it.
        order = components(y[:, None])
        return np.vstack([order, components((scores - scores @ order.T / len(y) * order).T)])
    if task == "regression":  # If most rows share one value, the rest get a response of their own.
        is_rest = y != np.median(y)
        if 0 < is_rest.mean() < 0.5:
            sizes = np.zeros_like(scores)
            sizes[:, is_rest] = describe(y[None, is_rest])[0]
            return np.vstack([scores, components(sizes.T)])
    return scores
