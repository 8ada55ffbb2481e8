"""The target's plain average across the bands of one column, or of two."""

from calendar import day_abbr, month_abbr
from typing import NamedTuple

import numpy as np

from minigate.autograd import Array
from minigate.encoding.placement import calendar, telling_part
from minigate.nn.survival import martingale_residuals
from minigate.stats.mixed import DATE, commonest_first
from minigate.table import Job

_MOST_CLASSES = 6
_FEWEST_ROWS = 3  # In a band that is shown, so that no single row is.
_PART_LABELS = {"month": month_abbr[1:], "weekday": day_abbr[:], "hour": [*map(str, range(24))]}


class Bands(NamedTuple):
    labels: list[str]
    codes: Array  # For each row.
    ordered: int  # How many of the first bands lie along a scale.


class Response(NamedTuple):
    """The value of a band is the sum of its `amounts` over the sum of its `exposure`."""

    name: str
    amounts: Array
    exposure: Array

    def by(self, codes: Array, count: int) -> Array:
        exposure = np.bincount(codes, self.exposure, count)
        is_shown = (np.bincount(codes, minlength=count) >= _FEWEST_ROWS) & (exposure > 0)
        return np.bincount(codes, self.amounts, count) / np.where(is_shown, exposure, np.nan)


def responses(job: Job, name: str) -> list[Response]:
    y, classes = job.target.values, job.target.classes
    weights = np.ones(len(y)) if job.weights is None else job.weights / job.weights.max()
    if job.target.task == "survival":
        expected = y[:, 1] - martingale_residuals(np.zeros((len(y), 1)), y)[:, 0]
        return [
            Response(
                "events, as a multiple of those expected", y[:, 1] * weights, expected * weights
            )
        ]
    if classes is None:
        return [Response(f"mean {name}", y * weights, weights)]
    shown = [1] if len(classes) == 2 else np.sort(commonest_first(y)[:_MOST_CLASSES])
    labels = [f"{each:g}" if isinstance(each, float) else each for each in classes[shown].tolist()]
    return [
        Response(f"share with {name} = {label}", (y == at) * weights, weights)
        for at, label in zip(shown, labels, strict=True)
    ]


def bands(job: Job, column: int, most: int) -> Bands:
    values, kind = job.data.only(np.array([column])).X[:, 0].astype(float), job.table.kinds[column]
    if kind > 0:
        order, names = commonest_first(values), job.table.readings[column].labels
        shown = order[: 2 * most]
        codes = np.full(kind, len(shown))
        codes[shown] = np.arange(len(shown))
        labels = [names[at] or "(missing)" for at in shown] + ["(others)"] * (
            len(order) > len(shown)
        )
        return Bands(labels, codes[values.astype(np.intp)], 0)

    gaps, rows = np.isnan(values), np.arange(len(values))
    if kind == DATE and (part := telling_part(values, job.data.components(rows).T, 0.005)):
        labels, codes = list(_PART_LABELS[part]), np.nan_to_num(calendar(values, part))
    else:
        known = np.sort(values[~gaps])
        starts = np.unique(known)
        if len(starts) > 1.5 * most:
            starts = np.unique(known[np.arange(most) * len(known) // most])
            # A value that fills a band by itself, such as zero, must not swallow the next ones.
            starts = starts if len(starts) > 1 else np.unique(known)[:2]
        codes = np.searchsorted(starts, values, "right") - 1
        labels = [
            _label(np.median(values[~gaps & (codes == at)]), kind) for at in range(len(starts))
        ]
    codes = np.where(gaps, len(labels), codes).astype(np.intp)
    return Bands(labels + ["(missing)"] * bool(gaps.any()), codes, len(labels))


def _label(value: float, kind: int) -> str:
    return str(np.datetime64(int(value), "D")) if kind == DATE else short(value)


def short(value: float) -> str:
    if 1e4 <= abs(value) < 1e10:
        return f"{value:,.0f}"
    return f"{value:.4g}" if abs(value) >= 100 else f"{value:.3g}"
