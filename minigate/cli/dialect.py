"""What pandas cannot tell about a text table: where its header is, and so its separator."""

import csv
import io
import math
import re
import unicodedata
import warnings
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import pandas as pd
from charset_normalizer import from_bytes

from minigate.table.text import no_such_column

from .spellings import decimal_mark, needs_a_closer_look

MAX_CELLS, MAX_COLUMNS = 1_000_000_000, 1_000_000
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 100  # Lines.
_MANY_COLUMNS = 200
_CELLS_SAMPLED = 20_000
_MISSING = ["", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "#N/A", "<NA>", "?"]


class Sheet(NamedTuple):
    frame: pd.DataFrame  # Its index is each row's number in the file.
    as_written: Callable[[list[str]], pd.DataFrame]  # These columns, with no cell interpreted.
    headings: dict[str, str]  # Each name as it was written.
    notes: list[str]
    is_text: bool = True
    separator: str = ","
    encoding: str = "utf_8"
    decimal: str = ""  # The mark, if the file shows which it is.


class NoHeader(ValueError):
    """No line has the target as a cell."""

    def __init__(self, target: str, widest: list[str]):
        none = "found no header line with two or more columns, split by , ; | or tab"
        super().__init__(no_such_column(target, widest) if len(widest) > 1 else none)
        self.width = len(widest)


def require_size(rows: int, columns: int, most: int = MAX_CELLS) -> None:
    if rows * columns > most or columns > MAX_COLUMNS:
        raise ValueError(
            f"it has {rows:,} rows and {columns:,} columns; "
            f"the limits are {most:,} cells and {MAX_COLUMNS:,} columns"
        )


def tidy(name: str) -> str:
    """As someone would type it."""
    return re.sub(r"\s*[\r\n\xa0]\s*", " ", unicodedata.normalize("NFC", name).strip())


def unique_names(cells: list[str]) -> list[str]:
    names = [tidy(cell) for cell in cells]
    for name, count in Counter(filter(None, names)).most_common(1):
        if count > 1:
            raise ValueError(f"{count} columns are named {name!r}")
    return names


def read_text(data: bytes, options: Namespace, encoding: str | None) -> Sheet:
    encodings = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    # Any text that fits is taken, and UTF-8 first: by its looks, it would lose over one odd sign.
    fitting = from_bytes(data, cp_isolation=encodings, threshold=math.inf)
    found = min(fitting, key=lambda match: match.encoding != "utf_8", default=None)
    if found is None or "\0" in str(found):
        raise ValueError(
            f"this is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}, or it holds a NUL "
            "character; name its --encoding, or save it as CSV in UTF-8"
        )
    encoding = "utf_8_sig" if found.bom and found.encoding == "utf_8" else found.encoding
    stream = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    del found, fitting  # They hold the whole text.
    separator, cells, header_line = _find_header(stream, options.target)
    names = unique_names(cells)
    if len(data) * len(names) > MAX_CELLS or len(names) > MAX_COLUMNS:
        require_size(data.count(b"\n") or data.count(b"\r"), len(names))
    sample = list(_first_rows(stream, separator, header_line, 2 + _CELLS_SAMPLED // len(names)))
    if _rows_are_named(sample, len(names)):
        names, cells = ["", *names], ["", *cells]
    missing = [word for word in _MISSING if word not in options.not_missing]
    cells_sampled = [cell for row in sample for cell in row]
    mark = {"point": ".", "comma": ","}.get(options.decimal) or decimal_mark(cells_sampled)

    def read(in_pieces: bool = len(names) <= _MANY_COLUMNS, **settings: Any) -> pd.DataFrame:
        with warnings.catch_warnings():
            # pandas only warns when it drops the cells that lie beyond the header.
            warnings.simplefilter("error", pd.errors.ParserWarning)
            warnings.simplefilter("error", pd.errors.DtypeWarning)
            try:
                frame: pd.DataFrame = pd.read_csv(
                    io.BytesIO(data), encoding=encoding, sep=separator, skiprows=header_line,
                    names=range(len(names)),
                    index_col=False, keep_default_na=False, skip_blank_lines=False,
                    low_memory=in_pieces, **settings,
                )  # fmt: skip
            except pd.errors.DtypeWarning:  # Pieces are faster, but these disagree on a type.
                return read(False, **settings)
            except pd.errors.ParserWarning:
                raise ValueError(f"line {header_line + 1} has more cells than the header") from None
        frame.index = (frame.index + header_line + 1).rename("line")
        # pandas stores each column apart, which slows all later steps of a wide table.
        frame = frame.copy() if len(names) > _MANY_COLUMNS else frame
        return frame.set_axis([names[int(at)] for at in frame.columns], axis=1)

    def as_written(columns: list[str]) -> pd.DataFrame:
        spaced = any(row[1:] and row[1].startswith(' "') for row in [cells, *sample])
        positions = [at for at, name in enumerate(names) if name in columns]
        return read(usecols=positions, dtype=str, na_filter=False, skipinitialspace=spaced)

    columns = zip(*(row for row in sample if len(row) >= len(names) - 1), strict=False)
    texts = {at: str for at, column in enumerate(columns) if needs_a_closer_look(column, separator)}
    frame = read(na_values=missing, skipinitialspace=True, decimal=mark or ".", dtype=texts or None)
    if b'"' in data and data.count(b"\n") > header_line + len(frame) + 1:
        _refuse_swallowed_rows(frame, separator)
    return Sheet(
        frame, as_written, dict(zip(names, cells, strict=True)), [], True, separator, encoding, mark
    )


def _rows_are_named(sample: list[list[str]], width: int) -> bool:
    """As R writes them: each row begins with its number, which has no cell in the header."""
    return (
        all(len(row) == width + 1 and row[0] == str(at) for at, row in enumerate(sample[:5], 1))
        and len(sample) > 1
    )


def _refuse_swallowed_rows(frame: pd.DataFrame, separator: str) -> None:
    """Two stray quotes make one cell of all the lines between them."""
    for _, cells in frame.select_dtypes(exclude="number").items():
        for line, cell in cells[cells.astype(str).str.count("\n") > 1].items():
            inner = cell.splitlines()[1:-1]
            if inner and all(each.count(separator) >= frame.shape[1] - 1 for each in inner):
                raise ValueError(
                    f'a " opens a cell on line {line}, which then takes in {len(inner) + 1} '
                    "more rows; remove that quote, or close it"
                )


def _first_rows(
    stream: io.TextIOBase, separator: str, skip: int, count: int
) -> Iterator[list[str]]:
    stream.seek(0)
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):  # Under the wrong separator, a wide line is one overlong cell.
        yield from islice(reader, skip, skip + count)


def _find_header(stream: io.TextIOBase, target: str) -> tuple[str, list[str], int]:
    """The header is the first line that has the target as a cell, under some usual separator.

    A row of data can hold the same word, but then has numbers and is no wider than those above it.
    """
    widest: list[str] = []
    headers: list[tuple[str, list[str], int]] = []
    for separator in _SEPARATORS:
        above = 1
        for line, cells in enumerate(_first_rows(stream, separator, 0, _HEADER_WITHIN), 1):
            filled = list(filter(None, map(tidy, cells)))
            if target in filled and (len(filled) > above or _are_words(filled)):
                headers.append((separator, cells, line))
                if len(filled) > 2:
                    break
            above, widest = max(above, len(filled)), max(widest, filled, key=len)
    if not headers:
        raise NoHeader(target, widest)
    # A line such as "Target,price" above a wider table is a remark.
    wide = [each for each in headers if sum(map(bool, each[1])) > 2 and _are_words(each[1])]
    return min(wide or headers, key=lambda header: (header[2], -len(header[1])))


def _are_words(cells: list[str]) -> bool:
    return len(cells) > 1 and not any(re.fullmatch(r"\s*-?[\d.,]+\s*", cell) for cell in cells)
