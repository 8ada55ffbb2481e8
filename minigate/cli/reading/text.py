"""Delimited text, columns aligned by spaces, and ARFF."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from statistics import median_high
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes
from pyarrow import csv as arrow_csv

from .header import TOP, Header, Layout, Rows, extent, find_header, headings_of, record_of
from .record import MAX_BYTES, Cells, Record, Source, flags, require_size

_BLOCK = 1 << 21
_BLOCK_PER_COLUMN = 1700  # Bytes. Arrow pays for each column of each block.
_UNENDING = 'a row does not end; look for a " that is not closed'
_ATTRIBUTE = re.compile(r"""(?i)\s*@attribute\s+(?:(['"])(.*?)(?<!\\)\1|([^\s{]+))\s*(\{)?""")


class _Split(NamedTuple):
    separator: str
    is_padded: bool = False  # Spaces before a cell are no part of it, which Arrow does not know.
    quote: str = '"'
    escape: str | None = None

    def rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        if self.is_aligned:
            untab = partial(re.compile(r'("[^"]*")|\t').sub, lambda found: found[1] or " ")
            lines = ((untab(line) if "\t" in line else line).strip() + "\n" for line in lines)
        return csv.reader(
            lines, delimiter=self.separator, skipinitialspace=self.is_padded,
            quotechar=self.quote, escapechar=self.escape,
        )  # fmt: skip

    @property
    def is_aligned(self) -> bool:
        return self.is_padded and self.separator == " "


class _Survey(NamedTuple):
    encoding: str
    lines: int
    has_quotes: bool


def read_text(file: BinaryIO, layout: Layout) -> Record:
    csv.field_size_limit(min(MAX_BYTES, 2**31 - 1))
    survey = _survey(file, layout.encoding)
    with io.TextIOWrapper(file, survey.encoding, newline="") as stream:
        first = next((line for line in stream if line.strip()[:1] not in "%"), "")
        stream.seek(0)
        is_arff = first.lstrip().lower().startswith("@relation")
        return (_read_arff if is_arff else _read_delimited)(stream, survey, layout)


def _read_delimited(stream: io.TextIOWrapper[Any], survey: _Survey, layout: Layout) -> Record:
    top = _first_lines(stream)
    split, rows, header = _likeliest_split(top, layout)
    headings, skip = headings_of(rows, header, layout), header.row + layout.has_header
    # Cells past the header are read too, since they are often empty.
    width = max(len(headings), *map(len, rows[header.row :]))
    stream.seek(0)
    if split.is_padded:
        columns = _read_padded(islice(split.rows(stream), skip, None), split, width, skip, survey)
    else:
        columns = _read(stream.buffer, split, width, skip, survey)
    newline = top[0].removeprefix(top[0].rstrip("\r\n")) or "\n"
    numbers = np.arange(len(columns[0])) + skip + 1
    source = Source("text", numbers, "line", split.separator, survey.encoding, newline)
    for extra in columns[len(headings) :]:
        for row in np.flatnonzero(flags(pc.match_substring_regex(extra, r"\S")))[:1]:
            raise ValueError(f"line {numbers[row]} has more cells than the header")
    if survey.has_quotes and survey.lines >= skip + len(numbers):
        _refuse_swallowed_rows(columns, source)
    return record_of(headings, columns[: len(headings)], source, layout)


def _survey(file: BinaryIO, encoding: str | None) -> _Survey:
    telling, lines, has_quotes, has_nul = [], 0, False, False
    while chunk := file.read(_BLOCK // 8):
        telling += [chunk] * (not chunk.isascii())  # ASCII would tell nothing of the encoding.
        lines += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == 10)) or chunk.count(b"\r")
        has_quotes, has_nul = has_quotes or b'"' in chunk, has_nul or b"\0" in chunk
    file.seek(0)
    # Numbers do not look like any language, so only one character is judged by its looks.
    found = from_bytes(
        b"".join(telling), steps=1, chunk_size=1, threshold=math.inf, preemptive_behaviour=False,
        cp_isolation=[encoding] if encoding else ["utf_8", "utf_16", "cp1252"],
    ).best()  # fmt: skip
    name = encoding or (
        found.encoding + "_sig" * (found.bom and found.encoding == "utf_8") if found else ""
    )
    if not name or (has_nul and b"\0" not in "a".encode(name)):
        raise ValueError(
            f"this is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}, or it holds a NUL "
            "character; name its --encoding, or save it as CSV in UTF-8"
        )
    return _Survey(name, lines, has_quotes)


def _first_lines(stream: Iterable[str]) -> list[str]:
    lines, cost = [], 0
    for line in stream:
        lines.append(line)
        cost += max(1, min(len(line) // 2000, TOP // 6))  # Six very long lines show enough.
        if cost >= TOP:
            break
    return lines


def _likeliest_split(lines: list[str], layout: Layout) -> tuple[_Split, Rows, Header]:
    text = "".join(lines)
    escape = "\\" if re.search(r'(?m)(^|[ \t])"[^"\n]*\\"[^\s,;|"]', text) else None  # As R writes.
    splits = [_Split(each, escape=escape) for each in "\t;|, " if each in text]
    found = []
    for split in [*splits, _Split(" ", True, escape=escape)]:
        rows = [*split.rows(lines)]
        if f'{split.separator} "' in text and any(c[:2] == ' "' for row in rows for c in row):
            split = split._replace(is_padded=True)
            rows = [*split.rows(lines)]
        if header := find_header(rows, layout):
            cells, *below = [row for row in rows[header.row :] if extent(row)]
            gaps = [len(row) - len(cells) for row in below]
            is_even = gaps.count(median_high(gaps or [0])) >= 0.8 * len(gaps)
            is_even &= abs(median_high(gaps or [0])) <= 1
            is_even &= median_high([len(row) for row in below] or [2]) > 1
            is_spaced = split.separator == " "
            # Runs of spaces would show as columns that are always empty.
            is_wrong = is_spaced and not all(map(any, zip(*below, strict=False)))
            if (is_even and not is_wrong) or not is_spaced:
                overflows = any(extent(row) > len(cells) + gaps[0] for row in below)
                rank = header.lacks_target, not is_even, overflows, is_spaced, header
                found.append((rank, split, rows, header))
    if not found:
        raise ValueError(
            "found no header line with two or more columns, split by , ; | tab or spaces"
        )
    return min(found, key=lambda each: each[0])[1:]


def _read(file: BinaryIO, split: _Split, width: int, skip: int, survey: _Survey) -> list[Cells]:
    require_size(survey.lines, width)
    if survey.lines < skip:  # The file ends with its header.
        return [pa.chunked_array([], pa.string())] * width
    size, too_long = file.seek(0, io.SEEK_END), []
    file.seek(0)

    def on_long_row(row: Any) -> str:
        if not row.text.strip(split.separator + " "):
            return "skip"
        too_long.append(f"line {row.number}" if row.number else f"the line {row.text[:40]!r}…")
        return "error"

    reading = arrow_csv.ReadOptions(
        column_names=[*map(str, range(width))],
        skip_rows_after_names=skip,
        encoding="utf8" if survey.encoding in ("utf_8", "utf_8_sig") else survey.encoding,
        block_size=min(max(_BLOCK, _BLOCK_PER_COLUMN * width), size + _BLOCK // 32, 1 << 28),
        use_threads=size > 4 * _BLOCK,  # Threads do not know the number of a row.
    )
    parsing = arrow_csv.ParseOptions(
        delimiter=split.separator,
        escape_char=split.escape or False,
        newlines_in_values=survey.has_quotes,
        ignore_empty_lines=False,
        pad_short_rows=True,
        invalid_row_handler=on_long_row,
    )
    as_text = arrow_csv.ConvertOptions(
        default_column_type=pa.string(), strings_can_be_null=True, null_values=[""]
    )
    try:
        return list(arrow_csv.read_csv(file, reading, parsing, as_text).columns)
    except pa.ArrowInvalid as error:
        fault = f"{too_long[0]} has more cells than the header" if too_long else str(error)
        fault = _UNENDING if "straddl" in fault else fault
        raise ValueError(fault) from error


def _read_padded(
    rows: Iterable[list[str]], split: _Split, width: int, skip: int, survey: _Survey
) -> list[Cells]:
    """Arrow gets the same rows and cells, with the padding gone."""
    plain = io.TextIOWrapper(io.BytesIO(), "utf_8", newline="")
    writer = csv.writer(plain)
    writer.writerows([[""]] * skip)
    for line, row in enumerate(rows, skip + 1):
        if split.is_aligned and 1 < len(row) < width:
            raise ValueError(
                f"line {line} has {len(row)} cells where others have {width}, and spaces do not "
                "show which are empty; write NA there"
            )
        writer.writerow(row)
    survey = _Survey("utf_8", survey.lines, True)
    return _read(plain.detach(), _Split(","), width, skip, survey)


def _refuse_swallowed_rows(columns: list[Cells], source: Source) -> None:
    """A stray quote makes one cell of all the lines up to the next, or up to the end."""
    for cells in columns:
        for row in np.flatnonzero(flags(pc.match_substring(cells, source.newline[-1]))).tolist():
            cell = cells[row].as_py()
            inner = [line.count(source.separator) for line in cell.splitlines()[1:-1]]
            is_open = row == len(cells) - 1 and cell[-1] in "\r\n" and source.separator in cell
            if is_open or (inner and min(inner) >= len(columns) - 1):
                fate = "never ends" if is_open else f"then takes in {len(inner) + 1} more rows"
                raise ValueError(
                    f'a " opens a cell on line {source.numbers[row]}, which {fate}; '
                    "remove that quote, or close it"
                )


def _read_arff(stream: io.TextIOWrapper[Any], survey: _Survey, layout: Layout) -> Record:
    lines = ["\n" if line.lstrip().startswith("%") else line for line in stream]
    skip = next((at for at, line in enumerate(lines, 1) if line.strip().lower() == "@data"), 0)
    attributes = [found for found in map(_ATTRIBUTE.match, lines[:skip]) if found]
    data = "".join(lines[skip:][:1000]).lstrip()
    if not attributes or data.startswith("{"):
        raise ValueError("ARFF needs @attribute lines, @data, and rows that are not sparse")
    quote = '"' if re.search(r'(?m)(^|,)\s*"', data) else "'"
    split = _Split("," if "," in data else " ", True, quote, "\\")
    rows = split.rows(line.strip() + "\n" for line in lines[skip:])
    columns = _read_padded(rows, split, len(attributes), skip, survey)
    columns = [
        cells.dictionary_encode() if is_nominal else cells
        for cells, (*_, is_nominal) in zip(columns, map(re.Match.groups, attributes), strict=True)
    ]
    source = Source("text", np.arange(len(columns[0])) + skip + 1, "line", ",", survey.encoding)
    return record_of([each[2] or each[3] or "" for each in attributes], columns, source, layout)
