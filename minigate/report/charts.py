"""Line charts in SVG, and heat maps as tables."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from minigate.autograd import Array

from .markup import Markup, short, tag

COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"  # Okabe and Ito.
_LEFT, _TOP, _PLOT_HEIGHT = 54, 10, 140
_LONGEST_LABEL = 14
_LETTER, _GAP = 7, 4  # The width of one, and the least between labels.


class Axis(NamedTuple):
    spans: Array  # The values that must fit.
    text: Callable[[float], str] = short
    level: float | None = None  # It gets a dashed line.


def chart(
    title: str,
    labels: Sequence[str],
    series: Array,
    joined: int,
    axis: Axis,
    width: int = 320,
    errors: Array | None = None,
    marked: int | None = None,
    counts: Array | None = None,
) -> Markup:
    """Each row of `series` has a colour, and its first `joined` points lie on a line."""
    known = axis.spans[np.isfinite(axis.spans)] if np.isfinite(axis.spans).any() else np.zeros(1)
    low, span = float(known.min()), float(np.ptp(known)) or 1.0
    room = (width - _LEFT) / max(len(labels), 1)
    xs, bottom = (_LEFT + (np.arange(len(labels)) + 0.5) * room).tolist(), _TOP + _PLOT_HEIGHT
    parts = []

    def height(value: float) -> float:
        return float(bottom - (value - low) / span * _PLOT_HEIGHT)

    def across(value: float, kind: str) -> Markup:
        return tag("line", x1=_LEFT, x2=width, y1=height(value), y2=height(value), class_=kind)

    for value in _ticks(low, span):
        text = tag(
            "text", axis.text(value + 0.0), x=_LEFT - 6, y=height(value) + 4, text_anchor="end"
        )
        parts += [across(value, "rule"), text]
    if axis.level is not None:
        parts.append(across(axis.level, "level"))
    if marked is not None:
        parts.append(tag("line", x1=xs[marked], x2=xs[marked], y1=0, y2=bottom + 5, class_="mark"))
    for values, colour in zip(series, COLOURS, strict=False):
        shown = np.flatnonzero(np.isfinite(values)).tolist()
        points = " ".join(f"{xs[at]:.1f},{height(values[at]):.1f}" for at in shown if at < joined)
        parts.append(tag("polyline", points=points, stroke=colour, fill="none", stroke_width=2))
        for at in shown:
            hint = tag("title", f"{labels[at]}: {axis.text(values[at])}")
            parts.append(tag("circle", hint, cx=xs[at], cy=height(values[at]), r=3.5, fill=colour))
            if errors is not None and np.isfinite(errors[at]):
                y1, y2 = height(values[at] - errors[at]), height(values[at] + errors[at])
                parts.append(tag("line", x1=xs[at], x2=xs[at], y1=y1, y2=y2, stroke=colour))
    texts, below = _labels(labels, counts, xs, room, bottom + 18)
    box = f"0 0 {width} {bottom + below}"
    picture = tag("svg", *parts, *texts, viewBox=box, role="img", aria_label=title)
    return tag("figure", tag("figcaption", title), picture)


def _labels(
    labels: Sequence[str], counts: Array | None, xs: list[float], room: float, y: int
) -> tuple[list[Markup], int]:
    """Level if each has room, and else tilted; and the height that they take."""
    names = [
        each if len(each) <= _LONGEST_LABEL else each[: _LONGEST_LABEL - 1] + "…" for each in labels
    ]
    notes = [""] * len(labels) if counts is None else [f"({each:,})" for each in counts]
    longest_name, longest_note = (max(map(len, each), default=0) for each in (names, notes))
    is_tilted, texts = max(longest_name, 0.8 * longest_note) * _LETTER + _GAP > room, []
    for x, label, name, note in zip(xs, labels, names, notes, strict=True):
        place = {"dx": 3} if is_tilted else {"x": 0, "dy": 13}
        parts = name, *[tag("tspan", note, **place)] * bool(note), tag("title", label)
        move = f"translate({x:.1f} {y})" + " rotate(-55)" * is_tilted
        texts.append(
            tag("text", *parts, transform=move, text_anchor="end" if is_tilted else "middle")
        )
    return texts, 28 + (5 * (longest_name + longest_note) if is_tilted else 13 * bool(longest_note))


def _ticks(low: float, span: float) -> list[float]:
    unit = 10 ** np.floor(np.log10(span / 2))
    step = unit * max(each for each in (1, 2, 5) if each * unit <= span / 2 * (1 + 1e-9))
    return list(step * np.arange(np.ceil(low / step), np.floor((low + span) / step) + 1)[:6])


def heat_map(
    title: str,
    down: Sequence[str],
    across: Sequence[str],
    values: Array,
    counts: Array,
    text: Callable[[float], str],
) -> Markup:
    known = values[np.isfinite(values)]
    low, span = (known.min(), np.ptp(known) or 1) if len(known) else (0, 1)

    def cell(value: float, count: int) -> Markup:
        if not np.isfinite(value):
            return tag("td")
        shade = f"background: rgb(0 114 178 / {0.04 + 0.56 * (value - low) / span:.2f})"
        return tag("td", text(value), tag("small", f"({count:,})"), style=shade)

    rows = [
        tag("tr", tag("th", label), *map(cell, row, sizes, strict=True))
        for label, row, sizes in zip(down, values, counts, strict=True)
    ]
    head = tag("tr", tag("th"), *(tag("th", label) for label in across))
    grid = tag("table", head, *rows, class_="heat")
    return tag("figure", tag("figcaption", title), grid, class_="wide")
