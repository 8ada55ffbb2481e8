"""One number for each category, date or gap, so that a column needs one gate and one screen.

Where a column plainly tells about the target, its levels or gaps are placed by that target.
Otherwise they are placed without it, so that noise gains nothing from being encoded.
"""

from dataclasses import dataclass

import numpy as np
lazy from scipy.special import chdtrc

lazy from minigate.autograd import Array
lazy from minigate.stats.mixed import DATE, commonest_first
lazy from minigate.stats.structure import Structure, codes_of, sums_by

CALENDAR = {"month": 12, "weekday": 7, "hour": 24}
_LUCK = 0.005  # The chance that the target places any column of noise in a table.
_FEW_LEVELS = 8  # With more, a row is placed by the other folds, or it would see its own target.
_FOLDS = 10
_ERAS = 12


@dataclass(frozen=True)
class Place:
    gap: float  # Also for a level that was never seen.
    by_level: Array | None = None
    part: str = ""  # Of the calendar, if that tells more than the date itself.

    def __call__(self, column: Array) -> Array:
        column = calendar(column, self.part) if self.part else column
        gaps = np.isnan(column)
        if self.by_level is not None:
            column = self.by_level[np.where(gaps, 0, column).astype(np.intp)]
        return np.where(gaps, self.gap, column)


def calendar(days: Array, part: str) -> Array:
    if part == "month":
        months = np.nan_to_num(days // 1).astype("datetime64[D]").astype("datetime64[M]")
        return np.asarray(np.where(np.isnan(days), np.nan, months.astype(np.int64) % 12))
    # The first day of 1970 was a Thursday. Rounding error must not move a whole hour back.
    return np.asarray(np.floor((days + 3) % 7 if part == "weekday" else (days * 24 + 1e-6) % 24))


def placed(
    X: Array, kinds: Array, parts: Array, tests: int, structure: Structure
) -> tuple[Array, dict[int, Place]]:
    """X as finite numbers, and how each column that needed it was placed.

    `parts` are the target's `components`. X is some of `tests` columns, with its rows shuffled.
    """
    has_gaps = np.isnan(X).any(axis=0) if X.dtype.kind == "f" else np.zeros(len(kinds), bool)
    if not (kinds.any() or has_gaps.any()):
        return X, {}
    X, target, bar = X.astype(float), parts.T.astype(float), _LUCK / tests
    places = {}
    for column in np.flatnonzero(kinds).tolist():
        part, levels, codes = "", int(kinds[column]), X[:, column]
        if levels == DATE:
            if not (part := telling_part(codes, target, bar)):
                continue
            levels, codes = CALENDAR[part], calendar(codes, part)
        codes = np.nan_to_num(codes, nan=levels).astype(np.intp)
        by_level, X[:, column] = _place_levels(codes, levels + 1, target, bar, structure)
        places[column] = Place(float(by_level[-1]), by_level, part)
    gappy = np.flatnonzero(has_gaps & np.isnan(X).any(axis=0))
    for column, gap in zip(gappy.tolist(), _place_gaps(X[:, gappy], target, bar), strict=True):
        places[column] = Place(float(gap))
        X[:, column] = places[column](X[:, column])
    return X, places


def _level_sums(codes: Array, levels: int, target: Array) -> tuple[Array, Array]:
    sums = np.zeros((levels, target.shape[1]))
    np.add.at(sums, codes, target)
    return sums, np.bincount(codes, minlength=levels)


def _spread(sums: Array, counts: Array, inflation: float = 1) -> tuple[float, float]:
    """Chi-square for the levels' means, less what chance gives; and its p-value."""
    statistic = np.sum(sums**2 / np.maximum(counts, 1)[:, None]) / inflation
    freedom = max((np.count_nonzero(counts) - 1) * sums.shape[1], 1)
    return float(statistic - freedom), float(chdtrc(freedom, statistic))


def _inflation(codes: Array, target: Array, structure: Structure) -> float:
    """How much more the levels' means differ by chance than with independent rows."""
    if not structure.is_correlated:
        return 1.0
    sums = sums_by(codes_of(codes * len(codes) + structure.units), target.T)
    return max(float(np.square(sums).sum() / (target.size + 1e-9)), 1.0)


def _place_levels(
    codes: Array, levels: int, target: Array, bar: float, structure: Structure
) -> tuple[Array, Array]:
    """A number for each level, and one for each row."""
    (sums, counts), order = _level_sums(codes, levels, target), commonest_first(codes)
    if len(order) <= 2 or _spread(sums, counts, _inflation(codes, target, structure))[1] > bar:
        by_level = np.zeros(levels)
        by_level[order] = np.arange(len(order))
        by_level[counts == 0] = by_level[codes].mean()
        return by_level, by_level[codes]

    # Of many classes, take the direction in which the levels differ most.
    scaled = sums / np.sqrt(np.maximum(counts, 1))[:, None]
    axis = np.linalg.eigh(scaled.T @ scaled)[1][:, -1]
    y, sums = target @ axis, sums @ axis
    share = np.clip(_spread(sums[:, None], counts)[0] / len(y), 1e-3, 0.95)
    prior = (1 - share) / share  # Rows' worth of pull toward the mean (empirical Bayes).
    by_level = sums / (counts + prior)
    if len(order) <= _FEW_LEVELS:
        return by_level, by_level[codes]
    cells = codes * _FOLDS + structure.folds(_FOLDS)
    own_sums, own_counts = np.bincount(cells, y)[cells], np.bincount(cells)[cells]
    return by_level, (sums[codes] - own_sums) / (counts[codes] - own_counts + prior)


def telling_part(days: Array, target: Array, bar: float) -> str:
    """The part of the calendar that tells clearly more than the passing of time does, if any."""

    def spread(codes: Array, levels: int) -> tuple[float, float]:
        codes = np.nan_to_num(codes, nan=levels).astype(np.intp)
        return _spread(*_level_sums(codes, levels + 1, target))

    eras = np.searchsorted(np.sort(days), days) * _ERAS // len(days)
    found = {part: spread(calendar(days, part), levels) for part, levels in CALENDAR.items()}
    best = max(found, key=found.__getitem__)
    is_better = found[best][0] > 1.2 * spread(eras, _ERAS)[0]
    return best if is_better and found[best][1] < bar / len(CALENDAR) else ""


def _place_gaps(X: Array, target: Array, bar: float) -> Array:
    """In the middle or, if rows with a gap differ, where the column's slope would put them."""
    gaps = np.isnan(X)
    missing, known = gaps.sum(axis=0), np.maximum(len(X) - gaps.sum(axis=0), 1)
    marks = np.outer([0, 0.05, 0.95, 1], known - 1).round().astype(np.intp)
    least, low, high, most = np.nan_to_num(np.take_along_axis(np.sort(X, axis=0), marks, axis=0))
    low, high = np.where(low < high, [low, high], [least, most])
    unit = np.where(low < high, high - low, np.maximum(np.abs(low), 1))
    tame = np.where(gaps, 0, (X.clip(low, high) - low) / unit)  # No outlier can move it.
    middle = tame.sum(axis=0) / known
    tame = (tame - middle) * ~gaps

    scale = len(X) / (missing * known)
    lift = gaps.T @ target * scale[:, None]  # The target in the gaps, less that elsewhere.
    size = np.square(lift).sum(axis=1)
    slope = np.vecdot(tame.T @ target, lift) / (np.square(tame).sum(axis=0) + 1e-12)
    is_telling = (chdtrc(max(target.shape[1], 1), size / scale) < bar) | (least == most)
    offset = np.where(is_telling, (size + 1e-6) / np.where(slope == 0, 1e-9, slope), 0)
    return np.asarray(np.clip(low + (middle + offset) * unit, least - unit / 2, most + unit / 2))
