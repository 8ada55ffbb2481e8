"""How a text file is written: its encoding, and what splits its lines into cells."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import BinaryIO, NamedTuple

import numpy as np
from charset_normalizer import from_bytes

from .header import TOP, Header, Layout, Rows, extent, find_header

_ESCAPED_QUOTE = re.compile(r'(?m)(^|[ \t])"[^"\n]*\\"[^\s,;|"]')  # As R writes one.
_untabbed = partial(re.compile(r'("[^"]*")|\t').sub, lambda found: found[1] or " ")


class Survey(NamedTuple):
    encoding: str
    lines: int
    has_quotes: bool


class Split(NamedTuple):
    separator: str
    is_padded: bool = False  # Spaces before a cell are no part of it, which Arrow does not know.
    escape: str | None = None
    quote: str = '"'

    def rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        if self.is_padded and self.separator == " ":
            lines = ((_untabbed(each) if "\t" in each else each).strip() + "\n" for each in lines)
        return csv.reader(
            lines, delimiter=self.separator, skipinitialspace=self.is_padded,
            quotechar=self.quote, escapechar=self.escape,
        )  # fmt: skip


def survey(file: BinaryIO, encoding: str | None) -> Survey:
    telling, lines, has_quotes, has_nul = [], 0, False, False
    while chunk := file.read(1 << 18):
        telling += [chunk] * (not chunk.isascii())  # ASCII would tell nothing of the encoding.
        lines += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == 10)) or chunk.count(b"\r")
        has_quotes, has_nul = has_quotes or b'"' in chunk, has_nul or b"\0" in chunk
    file.seek(0)
    # Numbers do not look like any language, so only one character is judged by its looks.
    found = from_bytes(
        b"".join(telling), steps=1, chunk_size=1, threshold=math.inf, preemptive_behaviour=False,
        cp_isolation=[encoding] if encoding else ["utf_8", "utf_16", "cp1252"],
    ).best()  # fmt: skip
    if found is None or (has_nul and b"\0" not in "a".encode(encoding or found.encoding)):
        raise ValueError(
            f"this is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}, or it holds a NUL "
            "character; name its --encoding, or save it as CSV in UTF-8"
        )
    is_signed = found.bom and found.encoding == "utf_8"
    return Survey("utf_8_sig" if is_signed else encoding or found.encoding, lines, has_quotes)


def first_lines(stream: Iterable[str]) -> list[str]:
    lines, cost = [], 0.0
    for line in stream:
        lines.append(line)
        # Six very long lines show enough, but comments show nothing.
        cost += 0.05 if line[0] in "#!" else max(1, min(len(line) // 2000, TOP // 6))
        if cost >= TOP:
            break
    return lines


def likeliest_split(lines: list[str], layout: Layout) -> tuple[Split, Rows, Header]:
    """The one under which the header has the target, and the rows below it are as long as it."""
    text, found = "".join(lines), []
    escape = "\\" if _ESCAPED_QUOTE.search(text) else None
    splits = [Split(each, False, escape) for each in "\t;|, " if each in text]
    for split in [*splits, Split(" ", True, escape)]:
        rows = [*split.rows(lines)]
        if ' "' in text and any(cell.startswith(' "') for row in rows for cell in row):
            rows = [*(split := split._replace(is_padded=True)).rows(lines)]
        if header := find_header(rows, layout):
            is_even, overflows = _evenness(
                [row for row in rows[header.row :] if extent(row)], split
            )
            is_spaced = split.separator == " "  # Any title or label has spaces.
            doubts = header.lacks_target, not is_even, overflows, is_spaced, header
            found += [(doubts, split, rows, header)] * (is_even or not is_spaced)
    if not found:
        raise ValueError(
            "found no header with two or more columns, split by , ; | or tab; "
            "if spaces split them, a name or label with a space needs quotes"
        )
    return min(found, key=lambda each: each[0])[1:]


def _evenness(table: Rows, split: Split) -> tuple[bool, bool]:
    """Whether most rows have about the header's length, and whether any has cells beyond that."""
    header, *below = table
    (usual, count), *_ = Counter(map(len, below or [header])).most_common(1)
    is_even = usual > 1 and abs(usual - len(header)) <= 1 and count >= 0.8 * len(below)
    if split.separator == " " and not split.is_padded:  # Padding would show as empty columns.
        is_even &= count >= len(below) and all(map(any, zip(*below, strict=False)))
    return is_even, any(extent(row) > usual for row in below)
