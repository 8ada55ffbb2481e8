"""Cheap tests of every column against a residual, by matrix products alone.

Each scan gives each column a surprise (see surprise.py). `parts` is a residual's `directions`.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from minigate.autograd import Array
from minigate.selection.inputs.problem import Problem, unique
from minigate.stats.ranks import slices
from minigate.work import Runner

from .products import TILE, TILE_WORK, products
from .surprise import bounded, directions, is_tame, score_test, surprise

_LINEAR_PARTS = 32
_COPIED_CELLS = 1 << 22
_LEADERS = 384  # The columns that are paired with each slice of a table too wide to copy.
_MOST_SWELLING = 2
_RARE_PEAK = 7  # In standard deviations. A flag has it if under 2% of the rows are filled.
_CURVED_PARTS = 4  # Other scans cost a pass over the table for each part, so they take fewer.


def quick(problem: Problem, residual: Array, known: Array, work: float) -> Array:
    """One row of surprises each for slopes, shapes and pairs, beside the `known` columns."""
    parts = directions(residual, _LINEAR_PARTS)
    surprises = np.full((3, problem.columns), -np.inf)
    if not len(parts):
        return surprises
    surprises[0] = slopes(problem, parts, known)
    surprises[1] = shapes(problem, parts[:_CURVED_PARTS])
    surprises[:, known] = -np.inf
    if not work:
        return surprises

    columns = unique(known, by_promise(surprises))
    bends = math.sqrt(2) * problem.curves(known, range(2, 5)).reshape(-1, problem.rows)
    found = _products_of_values(problem, bends, columns, len(known), parts[:_CURVED_PARTS], 2, work)
    np.maximum.at(surprises[2], np.concatenate([known.repeat(3), columns]), found)
    return surprises


def deep(runner: Runner, residual: Array, known: Array, ranking: Array, work: float) -> Array:
    """Each column's best surprise in pairs of curves, and in products of up to five columns."""
    parts, columns = directions(residual, _CURVED_PARTS), unique(known, ranking)
    affordable = 1 + int(math.sqrt(2 * work / len(residual)))  # Features, if all are to be paired.
    waves = min(max(affordable // len(columns), 4), 8)
    kinds = [_Products(columns[:affordable], 2, work, waves)]
    if len(columns) > affordable / 4:  # Otherwise the quick scan has tried every pair.
        kinds.append(_Products(columns, 2, 3 * work))
    for factors in range(3, 6):
        if factors == 3 or math.comb(len(columns), factors - 2) * TILE_WORK <= work:
            kinds.append(_Products(columns, factors, work))
    return np.asarray(np.max(runner.map("scans", partial(_scan, parts, len(known)), kinds), axis=0))


class _Products(NamedTuple):
    columns: Array
    factors: int
    work: float
    waves: int = 0  # Each column takes part as this many curves, in place of its value.


def _scan(parts: Array, known: int, problem: Problem, kind: _Products) -> Array:
    columns, factors, work, waves = kind
    best = np.full(problem.columns, -np.inf)
    if waves:
        curves = problem.curves(columns, range(1, waves + 1)).reshape(-1, problem.rows)
        found = products(curves, waves * known, parts, factors, work)
        best[columns] = found.reshape(-1, waves).max(axis=1)
    else:
        none = problem.values[:0]
        best[columns] = _products_of_values(problem, none, columns, known, parts, factors, work)
    return best


def _products_of_values(
    problem: Problem,
    extra: Array,
    columns: Array,
    known: int,
    parts: Array,
    factors: int,
    work: float,
) -> Array:
    """`products` of the `extra` features, which count as known, and of these columns."""
    # The work may pay for pairing only the first few columns with all the others.
    affordable = int(work / (len(columns) * min(problem.rows, 1000)))
    lead = known + max(affordable + TILE, _LEADERS)
    slices = min(len(columns) * problem.rows // _COPIED_CELLS, len(columns) // (4 * lead))
    tails = np.array_split(np.arange(lead, len(columns)), max(slices, 1))
    best, head = np.full(len(extra) + len(columns), -np.inf), np.arange(min(lead, len(columns)))
    for tail in tails:
        places = np.append(head, tail)
        features = np.empty((len(extra) + len(places), problem.rows), np.float32)
        features[: len(extra)] = extra
        problem.values.take(columns[places], axis=0, out=features[len(extra) :], mode="clip")
        found = products(features, len(extra) + known, parts, factors, work / len(tails))
        places = np.append(np.arange(len(extra)), len(extra) + places)
        best[places] = np.maximum(best[places], found - math.log(len(tails)))
    return best


def by_promise(surprises: Array) -> Array:
    """The columns, most surprising first."""
    return np.argsort(-surprises.max(axis=0), kind="stable")


def slopes(problem: Problem, parts: Array, known: Array) -> Array:
    """The straight-line effect of what each column adds to the known ones."""
    basis = np.linalg.qr(problem.values[known[: problem.rows // 2]].T).Q
    weights = np.vstack([parts**2, np.ones_like(parts[0])]).T
    floor = 1e-6 * problem.rows  # What is left of an exact copy is rounding error.
    # A column that is seldom filled could never be proven, if its own effect counted as noise.
    is_bell = is_tame(parts) & (problem.task.name == "regression")
    peaks = np.abs(np.take_along_axis(problem.values, problem.order[:, [0, -1]], 1)).max(axis=1)
    total, most = np.empty(problem.columns), np.where(is_bell, _MOST_SWELLING, np.inf)
    for block in slices(problem.columns, problem.rows):
        added = problem.values[block] - (problem.values[block] @ basis).dot(basis.T)
        sums = added @ parts.T
        squares = np.square(added, out=added) @ weights
        plain = squares[:, -1:] + floor
        statistics = score_test(sums, np.minimum(squares[:, :-1], most * plain), plain)
        if (is_rare := peaks[block] > _RARE_PEAK).any():
            reach = np.outer(peaks[block], np.abs(parts).max(axis=1))
            statistics = np.maximum(statistics, is_rare[:, None] * bounded(sums, plain, reach))
        total[block] = statistics.sum(axis=1)
    return surprise(total, len(parts), problem.tested)


def joint_slopes(problem: Problem, columns: Array, wary: bool = True) -> Array:
    """The straight-line effect on the target of each of these columns, beside the others.

    `wary` takes the score test, which asks more of a short table than the likelihood ratio does.
    """
    if len(columns) >= problem.rows / 2:
        return np.full(len(columns), -np.inf)
    values = problem.values[columns].astype(np.float64)
    parts = directions(problem.target, _LINEAR_PARTS)
    inverse = np.linalg.inv(values @ values.T + 1e-6 * problem.rows * np.eye(len(columns)))
    coefficients = inverse @ (values @ parts.T)
    gain = coefficients**2 / np.diag(inverse)[:, None]
    left = np.square(parts - coefficients.T @ values).sum(axis=1)
    floor = 1e-3 * problem.rows  # Beside an exact fit, rounding error would look like evidence.
    freedom = problem.rows - len(columns)
    if wary:
        statistic = freedom * gain / (gain + left + floor)
    else:
        statistic = (freedom - 1.5) * np.log1p(gain / (left + floor))
    return surprise(statistic.sum(axis=1), len(parts), problem.tested)


def shapes(problem: Problem, parts: Array) -> Array:
    """Curves, steps and spikes in the residual, when the rows are sorted by each column."""
    waves = min(24, max(1, problem.rows // 12))
    # Long columns are first summed in runs, which spares most of the multiplications.
    runs = problem.rows if problem.rows <= 600 else 256
    starts = np.arange(runs) * problem.rows // runs
    basis = _shape_basis(np.diff(starts, append=problem.rows), waves)

    def gathered(along: Array) -> Array:
        return along if runs == problem.rows else np.add.reduceat(along, starts, axis=1)

    squared, tame_parts = basis**2, is_tame(parts)
    scores = np.zeros((problem.columns, basis.shape[1]), np.float32)
    echoes = np.zeros(problem.columns)
    for block in slices(problem.columns, problem.rows):
        order = problem.order[block].astype(np.intp)
        for part, tame in zip(parts, tame_parts, strict=True):
            along = part.take(order)
            echoes[block] += np.vecdot(along[:, 2:], along[:, 1:-1] + along[:, :-2])
            sums = gathered(along) @ basis
            spreads = gathered(np.square(along, out=along)) @ squared
            if tame:  # No row can then sway a wave, and caution would only cost power.
                spreads[:, :waves] = 1
            scores[block] += score_test(sums, spreads, 1.0)

    single = surprise(scores.max(axis=1), len(parts), problem.tested * basis.shape[1])
    counts = np.unique(np.minimum([2, 4, 8, 14, 24], waves))
    running = scores[:, :waves].cumsum(axis=1)[:, counts - 1]
    summed = surprise(running, counts * len(parts), problem.tested * len(counts)).max(axis=1)
    # Effects too fine for any curve, such as coded categories, make neighbours in the order agree.
    # A few large residuals that happen to meet would too, so long tails count against it.
    variance = 2 * problem.rows * np.maximum(1, np.mean(parts**4, axis=1) / 3).sum()
    fine = surprise(np.maximum(echoes, 0) ** 2 / variance, 1, problem.tested)
    return np.asarray(np.max([single, summed, fine], axis=0))


def _shape_basis(lengths: Array, waves: int) -> Array:
    """Functions of a run's place in the order, of unit length: cosines first, then windows."""
    rows = lengths.sum()
    place = (lengths.cumsum() - lengths / 2) / rows
    functions = [np.cos(np.pi * j * place) for j in range(1, waves + 1)]
    for share in (1 / 64, 1 / 32, 1 / 16, 1 / 8):
        if share * rows >= 8:
            functions += [place < share, place > 1 - share]
    for width in (1 / 4, 1 / 10, 1 / 24):
        if width * rows >= 12:
            centres = np.arange(width, 1 - width / 2, width / 2)
            functions += list(np.abs(place - centres[:, None]) < width / 2)
    basis = np.array(functions, np.float64).T
    basis -= lengths @ basis / rows
    return np.asarray(basis / np.sqrt(lengths @ basis**2), np.float32)
