"""HTML and SVG. All text is escaped here, unless it is already `Markup`."""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from minigate.autograd import Array
from minigate.table.text import spelled_out

from .effects import short

COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"  # Okabe and Ito.
_LEFT, _TOP, _PLOT_HEIGHT = 62, 10, 140
_LONGEST_LABEL = 14


class Markup(str):
    """Text that is safe to put in a page as it is."""


def tag(name: str, /, *children: object, **attributes: object) -> Markup:
    """In attribute names, _ stands for -, and is dropped at the end."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_escaped(value)}"'
        for key, value in attributes.items()
    )
    return Markup(f"<{name}{pairs}>{''.join(map(_escaped, children))}</{name}>")


def _escaped(value: object) -> str:
    if isinstance(value, Markup):
        return value
    return f"{value:.1f}" if isinstance(value, float) else escape(spelled_out(str(value)))


def table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> Markup:
    lines = [tag("tr", *(tag("td", cell) for cell in row)) for row in rows]
    head = tag("tr", *(tag("th", each) for each in header))
    return tag("div", tag("table", head, *lines), class_="wide")


def chart(
    title: str,
    labels: Sequence[str],
    series: Array,
    joined: int,
    scale: Array,
    width: int = 320,
    errors: Array | None = None,
    marked: int | None = None,
) -> Markup:
    """Each row of `series` has a colour, and its first `joined` points lie on a line.

    The axis spans the values in `scale`.
    """
    known = scale[np.isfinite(scale)] if np.isfinite(scale).any() else np.zeros(1)
    low, span = float(known.min()), float(np.ptp(known)) or 1.0
    xs = (_LEFT + (np.arange(len(labels)) + 0.5) * (width - _LEFT) / max(len(labels), 1)).tolist()
    bottom, parts = _TOP + _PLOT_HEIGHT, []

    def height(value: float) -> float:
        return float(bottom - (value - low) / span * _PLOT_HEIGHT)

    for value in _ticks(low, span):
        y = height(value)
        parts.append(tag("line", x1=_LEFT, x2=width, y1=y, y2=y, class_="rule"))
        parts.append(tag("text", short(value + 0.0), x=_LEFT - 6, y=y + 4, text_anchor="end"))
    is_tilted = max(map(len, labels), default=0) * 7.2 * len(labels) > width - _LEFT
    for x, label in zip(xs, labels, strict=True):
        text = label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"
        place = f"translate({x:.1f} {bottom + 18})" + " rotate(-45)" * is_tilted
        anchor = "end" if is_tilted else "middle"
        parts.append(tag("text", text, tag("title", label), transform=place, text_anchor=anchor))
    if marked is not None:
        parts.append(tag("line", x1=xs[marked], x2=xs[marked], y1=0, y2=bottom + 5, class_="mark"))
    for values, colour in zip(series, COLOURS, strict=False):
        shown = np.flatnonzero(np.isfinite(values)).tolist()
        points = " ".join(f"{xs[at]:.1f},{height(values[at]):.1f}" for at in shown if at < joined)
        parts.append(tag("polyline", points=points, stroke=colour, fill="none", stroke_width=2))
        for at in shown:
            hint = tag("title", f"{labels[at]}: {short(values[at])}")
            parts.append(tag("circle", hint, cx=xs[at], cy=height(values[at]), r=3.5, fill=colour))
            if errors is not None and np.isfinite(errors[at]):
                y1, y2 = height(values[at] - errors[at]), height(values[at] + errors[at])
                parts.append(tag("line", x1=xs[at], x2=xs[at], y1=y1, y2=y2, stroke=colour))
    below = 28 + 4 * min(max(map(len, labels), default=0), _LONGEST_LABEL) * is_tilted
    picture = tag(
        "svg", *parts, viewBox=f"0 0 {width} {bottom + below}", role="img", aria_label=title
    )
    return tag("figure", tag("figcaption", title), picture)


def _ticks(low: float, span: float) -> list[float]:
    unit = 10 ** np.floor(np.log10(span / 2))
    step = unit * max(each for each in (1, 2, 5) if each * unit <= span / 2 * (1 + 1e-9))
    return list(step * np.arange(np.ceil(low / step), np.floor((low + span) / step) + 1)[:6])


def heat_map(title: str, down: Sequence[str], across: Sequence[str], values: Array) -> Markup:
    known = values[np.isfinite(values)]
    low, span = (known.min(), np.ptp(known) or 1) if len(known) else (0, 1)

    def cell(value: float) -> Markup:
        if not np.isfinite(value):
            return tag("td")
        shade = f"background: rgb(0 114 178 / {0.04 + 0.56 * (value - low) / span:.2f})"
        return tag("td", short(value), style=shade)

    rows = [
        tag("tr", tag("th", label), *map(cell, row))
        for label, row in zip(down, values, strict=True)
    ]
    head = tag("tr", tag("th"), *(tag("th", label) for label in across))
    grid = tag("table", head, *rows, class_="heat")
    return tag("figure", tag("figcaption", title), grid, class_="wide")
