"""Screens for columns that matter only together: as a product, or within a subgroup."""

import math

import numpy as np

from minigate.autograd import Array
from minigate.selection.problem import RANKS, Problem
from minigate.selection.settings import Settings
from minigate.selection.terms import Design, Term, bases

_TILE = 128  # Products in one matrix multiplication.
_RECHECKED = 64  # On all rows, and with their own variance.
_CLIP = 3  # Standard deviations. A few wild rows would otherwise give the largest sums.


class Factors:
    """What products are made of: the first `sizes` curves of each of these columns."""

    def __init__(self, problem: Problem, columns: Array, sizes: Array):
        # Several targets share the work.
        self.turns = len(problem.responses) if problem.several else 1
        self.problem, self.columns, self.size = problem, columns, int(sizes.max())
        is_curved = sizes > 1
        self.has = np.arange(self.size) < sizes[:, None]
        tables = bases(problem, columns[is_curved], self.size)
        self.has[is_curved, 1:] &= tables[:, 1:].any(axis=2)
        self.owner, self.nth = np.nonzero(self.has)
        self._curves = tables[:, 1:][self.has[is_curved, 1:]]

    def values(self, rows: Array | slice) -> Array:
        problem, columns = self.problem, self.columns[self.owner]
        values = problem.values[:, rows][columns]
        for at, curve in zip(np.flatnonzero(self.nth).tolist(), self._curves, strict=True):
            values[at] = curve.take(problem.bins[columns[at], rows])
        return np.asarray(values.clip(-_CLIP, _CLIP, out=values))

    def best(
        self, residual: Array, order: int, work: float, rows: int, lead: int | None = None
    ) -> list[Term]:
        """The products of `order` factors that best match the residual, the best first.

        They are tried from the first columns on, until `work` is spent, on at least `rows` rows.
        With `lead`, a pair must have one of the first so many columns.
        """
        count, leading = len(self.owner), int(self.has[:lead].sum())
        sets = math.comb(count, order) - math.comb(count - leading, order)
        drawn, weights = _sample(residual, max(rows, int(work / max(sets, 1))))
        tries = work / min(rows, len(residual))
        found = _largest(self.values(drawn), self.owner, leading, weights, order, tries)
        found = found[: max(_RECHECKED // self.turns, _RECHECKED // 8)]
        if not len(found):
            return []
        owners, places = np.unique(self.owner[found], return_inverse=True)
        tables, places = (
            bases(self.problem, self.columns[owners], self.size),
            places.reshape(found.shape),
        )
        columns, nths = self.columns[self.owner[found]].tolist(), self.nth[found]
        variants = np.prod(nths + 1.0, axis=1) ** 2  # Smoother curves are the likelier.
        terms = list(map(Term, map(tuple, columns), tables[places, nths], variants, strict=True))
        sums = np.zeros((3, len(terms)))
        for block, values in Design(self.problem, terms):
            values = values - values.mean(axis=1, keepdims=True)
            squares = np.square(values)
            sums += [values @ residual[block], squares.sum(axis=1), squares @ residual[block] ** 2]
        scores = sums[0] ** 2 / (np.maximum(sums[1], sums[2] / 2) + 1e-9)
        ranked = np.argsort(2 * np.log(variants) - scores).tolist()
        mixes = {terms[at].columns: places[at] for at in ranked[: max(3 // self.turns, 1)]}
        mixed = [
            self._mixed(columns, [tables[at][self.has[owners[at]]] for at in mix], residual)
            for columns, mix in mixes.items()
            if self.has[owners[mix], 1:].any()
        ]
        return [terms[ranked[0]], *mixed, *(terms[at] for at in ranked[1:])]

    def _mixed(self, columns: tuple[int, ...], curves: list[Array], residual: Array) -> Term:
        """The best product of one mix of each column's curves. It can take nearly any shape."""
        cells = residual[None]
        for column, basis in zip(columns, curves, strict=True):
            values = basis.take(self.problem.bins[column], axis=1)
            cells = (cells[:, None] * values).reshape(-1, len(residual))
        sums = cells.sum(axis=1).reshape([len(basis) for basis in curves])
        sides = (np.moveaxis(sums, at, 0).reshape(size, -1) for at, size in enumerate(sums.shape))
        mixes = [
            np.linalg.svd(side, False).U[:, 0] @ each
            for side, each in zip(sides, curves, strict=True)
        ]
        return Term(columns, np.array(mixes), 2, sum(sums.shape) - len(curves) + 1)


def _sample(residual: Array, rows: int) -> tuple[Array | slice, Array]:
    """Trade rows for products. Rows drawn in proportion to |residual| keep the sums in scale."""
    if len(residual) < 1.5 * rows:
        return slice(None), residual
    ends = np.cumsum(np.abs(residual), dtype=np.float64)
    drawn = np.searchsorted(ends, (np.arange(rows) + 0.5) * ends[-1] / rows)
    return drawn, np.sign(residual[drawn])


def _largest(
    values: Array, owner: Array, leading: int, weights: Array, order: int, tries: float
) -> Array:
    """The sets of factors with the largest |Σ weight·product|, among the first `tries`.

    A set is a head and a tail of later columns, so one matrix product joins many of each.
    """
    heads, tails = _sets(owner[:leading], (order + 1) // 2), _sets(owner, order // 2)
    heads = heads[np.argsort(heads[:, -1], kind="stable")]
    right = values if order < 4 else values[tails[:, 0]] * values[tails[:, 1]]
    starts = np.searchsorted(owner[tails[:, 0]], owner[heads[:, -1]], side="right")
    found, sizes = [np.empty((0, order), np.intp)], [np.empty(0)]
    for top in range(0, len(heads), _TILE):
        tile, start = heads[top : top + _TILE], starts[top : top + _TILE]
        if tries <= 0 or start[0] == len(tails):
            break
        left = values[tile[:, 0]] * weights
        for factor in tile.T[1:]:
            left *= values[factor]
        sums = left @ right[start[0] :].T
        np.abs(sums, out=sums)
        sums[:, : start[-1] - start[0]] *= np.arange(start[0], start[-1]) >= start[:, None]
        best = sums.argmax(axis=1)
        found.append(np.hstack([tile, tails[start[0] + best]]))
        sizes.append(sums[np.arange(len(tile)), best])
        tries -= sums.size
    size = np.concatenate(sizes)
    return np.concatenate(found)[np.argsort(-size)[: min(_RECHECKED, np.count_nonzero(size))]]


def _sets(owner: Array, size: int) -> Array:
    """Every rising set of so many factors of different columns."""
    sets = np.arange(len(owner))[:, None]
    for _ in range(size - 1):
        earlier, later = np.nonzero(owner[sets[:, -1], None] < owner)
        sets = np.column_stack([sets[earlier], later])
    return sets


def subgroups(problem: Problem, residual: Array, columns: Array, settings: Settings) -> list[Term]:
    """Slopes that hold in one subgroup only, as in a multiplexer.

    Each of its pairs is faint, but the columns that set the subgroup take part in many. So the
    rows are split by the columns with the most faint pairs, at their medians, one more at a time.
    """
    values = problem.values[columns].clip(-_CLIP, _CLIP)
    pairs = np.square((values * residual) @ values.T)
    splitters = np.argsort(pairs.diagonal() - pairs.sum(axis=1))
    cells, halves = np.zeros(problem.rows, np.intp), []
    best, terms = np.full(len(columns), 2 * math.log(problem.rows * len(columns))), {}
    for at in splitters[: max(int(math.log2(problem.rows / settings.subgroup_rows)), 0)].tolist():
        halves.append(np.average(RANKS, weights=problem.counts[columns[at]]) < RANKS)
        cells, best[at] = 2 * cells + halves[-1][problem.bins[columns[at]]], np.inf
        is_in = (cells == np.arange(2 ** len(halves))[:, None]).astype(np.float32)
        spread = (is_in * (1 + residual**2) / 2) @ np.square(values).T
        scores = np.square((is_in * residual) @ values.T) / (spread + 1)
        for other in np.flatnonzero(scores.max(axis=0) > best).tolist():
            cell, best[other] = scores[:, other].argmax(), scores[:, other].max()
            sides = cell >> np.arange(len(halves))[::-1, None] & 1
            curves = np.vstack([sides == halves, bases(problem, columns[other, None], 1)[0]])
            members = *columns[splitters[: len(halves)]].tolist(), int(columns[other])
            terms[other] = Term(members, curves, len(is_in))
    return list(terms.values())
