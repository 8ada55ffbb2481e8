"""Delimited text, columns aligned by spaces, and ARFF."""

import csv
import io
import re
from collections.abc import Iterable
from itertools import islice
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from .dialect import Split, Survey, first_lines, likeliest_split, survey
from .header import Layout, headings_of, record_of
from .record import Cells, Record, Source, flags, require_size

_BLOCK = 1 << 21
_BLOCK_PER_COLUMN = 1700  # Bytes. Arrow pays for each column of each block.
_COMMENT = re.compile(r"""^%.*|\s+%[^'"]*$""")
_LONG = "more cells than the header"
_ATTRIBUTE = re.compile(r"""(?i)\s*@attribute\s+(?:(['"])(.*?)(?<!\\)\1|([^\s{]+))\s*(\{)?""")


def read_text(file: BinaryIO, layout: Layout) -> Record:
    csv.field_size_limit(2**31 - 1)
    facts = survey(file, layout.encoding)
    with io.TextIOWrapper(file, facts.encoding, newline="") as stream:
        first = next((line for line in stream if line.strip()[:1] not in "%"), "")
        stream.seek(0)
        is_arff = first.lstrip().lower().startswith("@relation")
        return (_read_arff if is_arff else _read_delimited)(stream, facts, layout)


def _read_delimited(stream: io.TextIOWrapper[Any], facts: Survey, layout: Layout) -> Record:
    split, rows, header = likeliest_split(top := first_lines(stream), layout)
    headings = headings_of(rows, header, layout, is_quoted=top[-1].startswith('"'))
    skip = header.row + layout.has_header
    # Cells past the header are read too, since they are often empty.
    width = len(headings) if split.separator == " " else 1 + max(map(len, rows[header.row :]))
    stream.seek(0)
    file = _unpadded(split.rows(stream)) if split.is_padded else stream.buffer
    columns = _columns(file, split, width, skip, facts)
    newline = top[0].removeprefix(top[0].rstrip("\r\n")) or "\n"
    numbers = np.arange(len(columns[0])) + skip + 1
    source = Source("text", numbers, "line", split.separator, facts.encoding, newline)
    for extra in columns[len(headings) :]:
        for row in np.flatnonzero(flags(pc.match_substring_regex(extra, r"\S")))[:1]:
            raise ValueError(f"line {numbers[row]} has {_LONG}")
    if facts.has_quotes and facts.lines >= skip + len(numbers):
        _refuse_swallowed_rows(columns[: len(headings)], source)
    record = record_of(headings, columns[: len(headings)], source, layout)
    if facts.encoding == "cp1252" and not layout.encoding:
        return record.noting("The text was read as Windows-1252; --encoding sets that.")
    return record


def _read_arff(stream: io.TextIOWrapper[Any], facts: Survey, layout: Layout) -> Record:
    lines = [_COMMENT.sub("", line.strip()) + "\n" for line in stream]
    skip = next((at for at, line in enumerate(lines, 1) if line.lower() == "@data\n"), 0)
    attributes = [found for found in map(_ATTRIBUTE.match, lines[:skip]) if found]
    data = "".join(islice(lines, skip, None)).lstrip()
    if not attributes or data.startswith("{"):
        raise ValueError("ARFF needs @attribute lines, @data, and rows that are not sparse")
    quote = '"' if data.count(',"') + data.startswith('"') > data.count(",'") else "'"
    split = Split("," if "," in data else " ", True, "\\", quote)
    file = _unpadded(split.rows(["\n"] * skip + lines[skip:]))
    found = zip(attributes, _columns(file, split, len(attributes), skip, facts), strict=True)
    columns = [cells.dictionary_encode() if each[4] else cells for each, cells in found]
    source = Source("text", np.arange(len(columns[0])) + skip + 1, "line", ",", facts.encoding)
    return record_of([each[2] or each[3] or "" for each in attributes], columns, source, layout)


def _unpadded(rows: Iterable[list[str]]) -> BinaryIO:
    """The same rows and cells, as plain CSV in UTF-8."""
    plain = io.TextIOWrapper(io.BytesIO(), "utf_8", newline="")
    csv.writer(plain).writerows(rows)
    return plain.detach()


def _columns(file: BinaryIO, split: Split, width: int, skip: int, facts: Survey) -> list[Cells]:
    require_size(facts.lines, width)
    if facts.lines < skip:  # The file ends with its header.
        return [pa.chunked_array([], pa.string())] * width
    size, faults = file.seek(0, io.SEEK_END), []
    file.seek(0)

    def on_odd_row(row: Any) -> str:
        if not row.text.strip(" \t,;|"):
            return "skip"
        line = f"line {row.number}" if row.number else f"the line {row.text[:40]!r}…"
        short = f"{row.actual_columns} cells where others have {width}; write NA for an empty one"
        faults.append(f"{line} has {short if row.actual_columns < width else _LONG}")
        return "error"

    is_utf8 = split.is_padded or facts.encoding in ("utf_8", "utf_8_sig")
    reading = arrow_csv.ReadOptions(
        column_names=[*map(str, range(width))],
        skip_rows_after_names=skip,
        encoding="utf8" if is_utf8 else facts.encoding,
        block_size=min(max(_BLOCK, _BLOCK_PER_COLUMN * width), 3 * size + 1, 1 << 28),
        use_threads=size > 4 * _BLOCK,  # Threads do not know the number of a row.
    )
    written = Split(",") if split.is_padded else split
    parsing = arrow_csv.ParseOptions(
        delimiter=written.separator,
        escape_char=written.escape or False,
        newlines_in_values=facts.has_quotes or split.is_padded,
        ignore_empty_lines=False,
        pad_short_rows=split.separator != " ",  # Spaces do not show which cell is lacking.
        invalid_row_handler=on_odd_row,
    )
    as_text = arrow_csv.ConvertOptions(
        default_column_type=pa.string(),
        strings_can_be_null=True,
        null_values=[""],
        check_utf8=False,  # The survey did.
    )
    try:
        return list(arrow_csv.read_csv(file, reading, parsing, as_text).columns)
    except pa.ArrowInvalid as error:
        faults += ['a row does not end; look for a " that is open'] * ("straddl" in str(error))
        raise ValueError(faults[0] if faults else error) from error


def _refuse_swallowed_rows(columns: list[Cells], source: Source) -> None:
    """A stray quote makes one cell of all the lines up to the next, or up to the end."""
    separator = re.compile(rf"{re.escape(source.separator)}(?! )")  # Prose has a space after it.
    for at, cells in enumerate(columns):
        for row in np.flatnonzero(flags(pc.match_substring(cells, source.newline[-1]))).tolist():
            cell = cells[row].as_py()
            first, *inner, last = (len(separator.findall(s)) for s in re.split("\r\n?|\n", cell))
            is_open = row == len(cells) - 1 and cell[-1] in "\r\n" and first + sum(inner) > 0
            fits = (first, last) == (len(columns) - 1 - at, at) and source.separator != " "
            if is_open or (min(inner) >= len(columns) - 1 if inner else fits):
                fate = "never ends" if is_open else f"then takes in {len(inner) + 1} more rows"
                raise ValueError(
                    f'a " opens a cell on line {source.numbers[row]}, which {fate}; '
                    "remove that quote, or close it"
                )
