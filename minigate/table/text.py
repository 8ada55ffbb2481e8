"""Results as plain text, and as a notebook's HTML."""

from collections.abc import Sequence
from difflib import get_close_matches
from html import escape


def spelled_out(text: str) -> str:
    """Control characters as escapes, so that a column's name cannot drive a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def listed(names: Sequence[str], most: int = 10) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(repr(name[:80]) + "…" * (len(name) > 80) for name in names[:most]) + more


def no_such_column(name: str, names: Sequence[str]) -> str:
    by_fold = {each.casefold(): each for each in names}
    close = get_close_matches(name.casefold(), by_fold, n=1)
    hint = f"did you mean {by_fold[close[0]]!r}?" if close else f"the columns are {listed(names)}"
    return f"no column is named {name!r}; {hint}"


def format_table(
    header: Sequence[str], rows: Sequence[Sequence[str | float]], decimals: int | None = None
) -> str:
    """Text to the left and numbers to the right, by default to four digits. NaN is left blank."""
    lines = [header, *([_cell(value, decimals) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    pads = [str.ljust if isinstance(value, str) else str.rjust for value in [*rows, header][0]]
    return "\n".join(
        "  ".join(
            pad(text, width) for pad, text, width in zip(pads, line, widths, strict=True)
        ).rstrip()
        for line in lines
    )


def as_html(text: str) -> str:
    """A notebook would also take $ for the start of a formula."""
    return escape(spelled_out(text)).replace("$", "<span>$</span>")


def html_table(
    header: Sequence[str], rows: Sequence[Sequence[str | float]], decimals: int | None = None
) -> str:
    lines = (
        "".join(f"<{kind}>{as_html(_cell(value, decimals))}</{kind}>" for value in row)
        for kind, row in [("th", header), *(("td", row) for row in rows)]
    )
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def _cell(value: str | float, decimals: int | None) -> str:
    if isinstance(value, str):
        return spelled_out(value)
    style = "d" if isinstance(value, int) else ".4g" if decimals is None else f"z.{decimals}f"
    return format(value, style).replace("nan", "")
