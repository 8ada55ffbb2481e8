"""The terms of the working model: a column's slope, a curve of it, or a product of curves."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from minigate.autograd import Array

from .problem import BINS, RANKS, Problem, bin_sums

_BLOCK_ROWS = 1 << 15


@dataclass(frozen=True, eq=False)
class Term:
    columns: tuple[int, ...]
    curves: Array | None = None  # For each column, a value for each bin. None for a slope.
    variants: float = 1  # How many like it were tried on the same columns.
    freedom: int = 1  # How many parameters it fits.
    is_averaged: bool = False  # Over each group, or over the rows around each time.
    is_fixed: bool = False  # It adjusts for a column that the user keeps, and is never dropped.

    @property
    def kind(self) -> str:
        return "slope" if self.curves is None else "product" if self.columns[1:] else "curve"

    def __call__(self, problem: Problem, rows: slice | Array) -> Array:
        if self.curves is None:
            return np.asarray(problem.values[self.columns[0], rows])
        product: Array = self.curves[0].take(problem.bins[self.columns[0], rows])
        for curve, column in zip(self.curves[1:], self.columns[1:], strict=True):
            product *= curve.take(problem.bins[column, rows])
        return product

    def renumbered(self, places: Array) -> Term:
        return replace(self, columns=tuple(places[list(self.columns)].tolist()))

    def swapped(self, problem: Problem, old: int, new: int, basis: Array) -> Term:
        """On another column, with the mix of the curves in its `basis` that is closest."""
        at = self.columns.index(old)
        columns = (*self.columns[:at], new, *self.columns[at + 1 :])
        if self.curves is None:
            return replace(self, columns=columns)
        curves = np.array(self.curves)
        sums = bin_sums(problem.bins[new, None], curves[at].take(problem.bins[old]))[0]
        curves[at] = basis @ sums @ basis / problem.rows
        return replace(self, columns=columns, curves=curves)

    def moved(self, old: Problem, new: Problem) -> Term:
        """The same term, in a problem with more rows or other columns."""
        columns = tuple(new.find(old.positions[list(self.columns)]).tolist())
        if self.curves is None:
            return replace(self, columns=columns)
        # A level may fall into the next bin, where the curve was never fitted.
        gaps = np.abs(RANKS[:, None] - RANKS) + (old.counts[list(self.columns), None] == 0)
        return replace(
            self, columns=columns, curves=np.take_along_axis(self.curves, gaps.argmin(axis=2), 1)
        )


def slopes_of(columns: Array) -> list[Term]:
    return [Term((column,)) for column in columns.tolist()]


def adjustments(problem: Problem, keep: Array, curves: int, room: float) -> list[Term]:
    """For the columns that the user keeps: slopes; and curves, or a flag for each level.

    With a slope alone, any column that follows age or batch would seem to add what that misses.
    """
    terms, most = slopes_of(keep), int(room / 3 / max(len(keep), 1))
    for column, tables in zip(
        keep.tolist(), bases(problem, keep, max(min(curves, most // 4), 1)), strict=True
    ):
        tables = tables[1:][tables[1:].any(axis=1)]
        if problem.positions[column] in problem.by_level:
            counts = problem.counts[column]
            levels = np.argsort(-counts, kind="stable")[1 : np.count_nonzero(counts)]
            tables = np.eye(BINS, dtype=np.float32)[levels]
        terms += [Term((column,), each[None], is_fixed=True) for each in tables]
    return terms


def averages(problem: Problem, terms: list[Term]) -> list[Term]:
    """Dependent rows are tested mostly by their changes, which may hide an effect of the level.

    So each term also enters as its average, as in Mundlak's model of panels.
    """
    plain = [each for each in terms if problem.cosines and not each.is_averaged]
    return [replace(each, variants=2 * each.variants, is_averaged=True) for each in plain]


def columns_of(terms: Iterable[Term]) -> Array:
    """Each once, in order of first appearance."""
    return np.array(list(dict.fromkeys(at for term in terms for at in term.columns)), np.intp)


def incidence(columns: Array, terms: list[Term]) -> Array:
    """Whether each of these columns is in each term."""
    places = {column: at for at, column in enumerate(columns.tolist())}
    uses = np.zeros((len(columns), len(terms)), bool)
    for at, term in enumerate(terms):
        uses[[places[column] for column in term.columns], at] = True
    return uses


class Design:
    """The terms' values, a block of rows at a time, so that a tall table needs little memory."""

    def __init__(self, problem: Problem, terms: list[Term]):
        self.problem, self.terms = problem, terms
        # Dependent rows are transformed together.
        self._height = problem.rows if problem.cosines else _BLOCK_ROWS
        self._whole = self._block(slice(None)) if problem.rows <= self._height else None

    def __iter__(self) -> Iterator[tuple[slice, Array]]:
        for start in range(0, self.problem.rows, self._height):
            rows = slice(start, start + self._height)
            yield rows, self._block(rows) if self._whole is None else self._whole

    def _block(self, rows: slice) -> Array:
        values = np.empty((len(self.terms), len(self.problem.weights[rows])), np.float32)
        for row, term in zip(values, self.terms, strict=True):
            row[:] = term(self.problem, rows)
        if cosines := self.problem.cosines:
            averaged = [at for at, term in enumerate(self.terms) if term.is_averaged]
            values[averaged] = cosines.averages(values[averaged])
        return values


def bases(problem: Problem, columns: Array, size: int) -> Array:
    """Orthonormal curves of each column, with shape (columns, size, bins), the smoothest first.

    The first is the column itself. A column of L levels has L − 1 curves, and zeros after them.
    """
    counts, line = problem.counts[columns], problem.means[columns]
    shares = counts / problem.rows
    waves = [np.cos(np.pi * turns * RANKS) for turns in (*range(3, size + 3), 2)]
    found, filled = np.zeros((len(columns), size, BINS), np.float32), np.zeros(len(columns), int)
    most = np.minimum(np.count_nonzero(counts, axis=1) - 1, size)
    for raw in (line, np.minimum(line**2, 6), RANKS, *waves):  # Gram-Schmidt, on all columns.
        if not len(todo := np.flatnonzero(filled < most)):
            break
        share, earlier = shares[todo], found[todo]
        curve = np.broadcast_to(raw, shares.shape)[todo].astype(np.float32)
        curve -= np.vecdot(curve, share)[:, None]
        whole = np.vecdot(curve**2, share)
        curve -= ((earlier @ (curve * share)[:, :, None]).mT @ earlier)[:, 0]
        left = np.vecdot(curve**2, share)
        is_new = left > 0.003 * whole + 1e-9  # Less is the jaggedness of the bins.
        todo = todo[is_new]
        found[todo, filled[todo]] = curve[is_new] / np.sqrt(left[is_new, None])
        filled[todo] += 1
    return found
