"""Tags, tables and numbers. All text is escaped here, unless it is already `Markup`."""

from collections.abc import Iterable, Sequence
from html import escape

from minigate.table.text import spelled_out

_MOST_OPEN = 20  # Rows of a table. The rest are folded away, unless they are few.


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


def table(header: Sequence[str], rows: Sequence[Iterable[object]]) -> Markup:
    def part(some: Sequence[Iterable[object]]) -> Markup:
        lines = [tag("tr", *(tag("td", cell) for cell in row)) for row in some]
        head = tag("tr", *(tag("th", each) for each in header))
        return tag("div", tag("table", head, *lines), class_="wide")

    if len(rows) <= 1.5 * _MOST_OPEN:
        return part(rows)
    rest = tag("summary", f"The other {len(rows) - _MOST_OPEN:,}"), part(rows[_MOST_OPEN:])
    return tag("div", part(rows[:_MOST_OPEN]), tag("details", *rest))


def short(value: float) -> str:
    if 1e4 <= abs(value) < 1e10:
        return f"{value:,.0f}"
    return f"{value:.4g}" if abs(value) >= 100 else f"{value:.3g}"


def percent(share: float) -> str:
    return f"{100 * share:.{2 if share < 0.1 else 3}g}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * int(count != 1)}"
