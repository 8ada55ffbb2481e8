"""The target's plain average across the bands of one column, or of two."""

from calendar import day_abbr, month_abbr
from typing import NamedTuple

import numpy as np

from minigate.autograd import Array
from minigate.encoding.placement import calendar, telling_part
from minigate.nn.survival import martingale_residuals
from minigate.stats.mixed import DATE, commonest_first
from minigate.table import Job

from .markup import short
from .record import FEWEST_ROWS, Effect, Interaction, Measure

_MOST_CLASSES = 6
_ROWS_PER_BAND = 20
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
    is_share: bool = False

    @property
    def measure(self) -> Measure:
        return Measure(self.name, float(self.amounts.sum() / self.exposure.sum()), self.is_share)

    def by(self, codes: Array, count: int) -> Array:
        exposure = np.bincount(codes, self.exposure, count)
        is_shown = (np.bincount(codes, minlength=count) >= FEWEST_ROWS) & (exposure > 0)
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
    # A class with most of the rows would flatten the lines of the others.
    shown = rarest_first(y)[: len(classes) - (2 * np.bincount(y).max() >= len(y))][:_MOST_CLASSES]
    return [
        Response(f"share with {name} = {class_label(job, at)}", (y == at) * weights, weights, True)
        for at in shown
    ]


def rarest_first(codes: Array) -> list[int]:
    """Of two equal classes the later comes first, since 1 and "yes" are what is asked about."""
    return list(commonest_first(codes)[::-1].tolist())


def class_label(job: Job, code: int) -> str:
    label = np.asarray(job.target.classes).tolist()[code]
    return f"{label:g}" if isinstance(label, float) else str(label)


def effect(job: Job, column: int, measures: list[Response]) -> Effect:
    # With few rows in each, eight bands would show mostly chance.
    most = int(np.clip(len(job.table) // _ROWS_PER_BAND, 4, 8))
    band = _in_order(_bands(job, column, most, 16), measures[0])
    means = np.array([each.by(band.codes, len(band.labels)) for each in measures])
    shown, counts = np.flatnonzero(np.isfinite(means[0])), np.bincount(band.codes)
    labels, joined = tuple(band.labels[at] for at in shown), int(np.sum(shown < band.ordered))
    return Effect(
        job.table.names[column], labels, counts[shown], means[:, shown], joined, measures[0].measure
    )


def interaction(job: Job, first: int, second: int, measure: Response) -> Interaction:
    down, across = (_in_order(_bands(job, at, 4, 8), measure) for at in (first, second))
    shape, names = (len(down.labels), len(across.labels)), job.table.names
    cells, size = down.codes * shape[1] + across.codes, shape[0] * shape[1]
    counts, means = np.bincount(cells, minlength=size), measure.by(cells, size)
    labels = tuple(down.labels), tuple(across.labels)
    return Interaction(
        (names[first], names[second]),
        *labels,
        counts.reshape(shape),
        means.reshape(shape),
        measure.measure,
    )


def _in_order(band: Bands, measure: Response) -> Bands:
    """Bands that lie along no scale are sorted by their effect."""
    if band.ordered:
        return band
    order = np.argsort(measure.by(band.codes, len(band.labels)), kind="stable")
    return Bands([band.labels[at] for at in order], np.argsort(order)[band.codes], 0)


def _bands(job: Job, column: int, most: int, most_levels: int) -> Bands:
    values, kind = job.data.only(np.array([column])).X[:, 0].astype(float), job.table.kinds[column]
    if kind > 0:
        order, names = commonest_first(values), job.table.readings[column].labels
        shown = order[:most_levels]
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
