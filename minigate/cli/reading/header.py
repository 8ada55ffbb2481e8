"""Which of a file's first rows is the header, and the names that it gives."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_high
from typing import NamedTuple

import numpy as np

from minigate.table.cells import MISSING
from minigate.table.text import listed

from ..arguments import tidy
from .record import Cells, Column, Record, Source

type Rows = list[list[str]]

_SURE = 5  # A name is unlike the cells below it. So is a rare label, but few are rare.
TOP = 130  # Rows: a header within 100, and some below it.
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d([eE][-+]?\d+)?\s*")


class Layout(NamedTuple):
    """What the user says of one file."""

    target: str = ""  # A cell of its header, if it has that column.
    has_header: bool = True
    sheet: str | None = None
    encoding: str | None = None
    is_transposed: bool = False


class Header(NamedTuple):
    """Of two, the lesser is the likelier."""

    lacks_target: bool
    is_remark: bool  # Such as "Target,price", above a wider table.
    row: int  # With no header, the first row of data.


def find_header(rows: Rows, layout: Layout) -> Header | None:
    """The first row with the target as a cell, or else the first that is as wide as the table."""
    filled = [[*filter(str.strip, row)] for row in rows]
    start = next((at for at, cells in enumerate(filled) if cells and cells[0][0] not in "#!"), 0)
    # Of a block of comments, only the last can be the header.
    if (
        start
        and layout.has_header
        and (layout.target in filled[start - 1] or is_data(rows[start:]))
    ):
        start -= 1
    filled[:start] = [[]] * start
    counts = [*map(len, filled)]
    if max(counts, default=0) < 2:
        return None
    if not layout.has_header:
        return Header(True, False, next(at for at, count in enumerate(counts) if count > 1))
    used = [count for count in counts if count]
    usual, found, above = median_high(used[len(used) // 2 :]), [], 0
    for at, cells in enumerate(filled[: start + 100]):
        # A row of data can hold the same word, but has numbers and is no wider than those above.
        are_words = len(cells) > 1 and not any(map(_NUMBER.fullmatch, cells))
        if (len(cells) > above or are_words) and layout.target in map(tidy, cells):
            is_narrow = len(cells) < usual - (usual > 3)  # A header may lack its first cell.
            found.append(Header(False, is_narrow, at))
        above = max(above, len(cells))
    if found:
        return min(found)
    at = next(at for at, n in enumerate(counts) if n >= max(2, 0.75 * usual))
    # With one name fewer than columns, as R writes it, the header is the row before.
    has_no_corner = at > 0 and counts[at - 1] == counts[at] - 1 and is_data(rows[at:])
    return Header(True, usual < 2, at - has_no_corner)


def is_data(rows: Rows) -> bool:
    """Whether the first row is like those below it."""
    numbers, alike, unlike = [], 0, 0
    for at, heading in enumerate(map(str.strip, rows[0])):
        below = [row[at].strip() for row in rows[1:] if at < len(row) and row[at].strip()]
        if _NUMBER.fullmatch(heading):
            numbers.append(heading)
        elif heading in below:
            alike += 1
        elif heading.lower() not in MISSING:
            unlike += are_numbers(below) or len(set(below)) <= min(3, len(below) / 4)
        if unlike > alike + _SURE:
            break
    # Names may count the columns, or be years or wavelengths.
    values = [float(n) for n in dict.fromkeys(numbers) if re.fullmatch(r"\d+\.?\d*", n)]
    steps = {b - a for a, b in pairwise(values)}
    in_order = len(values) == len(numbers) and (
        steps == {1} or (len(values) > 6 and (min(steps) > 0 or max(steps) < 0))
    )
    return len(rows) > 1 and bool(numbers or alike) and unlike <= alike / _SURE and not in_order


def are_numbers(cells: Sequence[str]) -> bool:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > len(cells) / 2


def headings_of(rows: Rows, header: Header, layout: Layout, is_quoted: bool = False) -> list[str]:
    """A heading for each column, given all the first rows and whether they begin with a quote."""
    cells, *below = rows = rows[header.row :]
    if not layout.has_header:
        return [str(at + 1) for at in range(max(map(extent, rows)))]
    below = [row for row in below if extent(row) > 1]
    if cells[0].strip() == "#" and all(len(row) == len(cells) - 1 for row in below):
        cells = cells[1:]  # As NumPy writes a header.
    # R gives the names of the rows no heading.
    firsts = {row[0] for row in below if len(row) == len(cells) + 1}
    has_row_names = len(firsts) == len(below) > 1 and any(row[-1].strip() for row in below)
    if has_row_names and (is_quoted or below[0][0] in ("0", "1") or not are_numbers([*firsts])):
        cells = ["", *cells]
    if not layout.is_transposed and is_data([cells, *below]):
        raise ValueError(
            f"its first row, which begins {listed(cells[:3])}, looks like data; "
            "with --no-header the columns are named 1, 2, 3 and so on"
        )
    return cells


def extent(row: Sequence[str]) -> int:
    return next((at for at in range(len(row), 0, -1) if row[at - 1].strip()), 0)


def record_of(
    headings: Sequence[str], columns: Sequence[Cells], source: Source, layout: Layout
) -> Record:
    names = [*map(tidy, headings)]
    for name, count in Counter(filter(None, names)).most_common(1):
        if count > 1 and not layout.is_transposed:
            hint = "; if variables are in rows, add --transpose" * (names[0] == layout.target)
            raise ValueError(f"{count} columns are named {name!r}{hint}")
    cells = zip(names, headings, columns, strict=True)
    return Record([Column(*each, source) for each in cells], np.arange(len(source.numbers)))
