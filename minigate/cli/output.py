"""`--output`: some of the record's columns, with every cell as it was or an error that names it."""

import csv
import gzip
import io
import os
import sys
from argparse import Namespace
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy from pyarrow import parquet
lazy from xlsxwriter import Workbook

from minigate.autograd import Array
from minigate.table.files import replacing, require_writable

from .cleaning.columns import MISSING_AMONG_WORDS, decimal_marks
from .cleaning.plain import with_points
from .reading import Cells, Column, Record, Source, as_text, flags, parts
from .terminal import note

_SIGNED = r"^[-+]([\d.,\s]+%?|[\d.,]+[eE][-+]?\d+|inf|\d+ days?, [\d:.]+)$"
_FORMULA = r"(?s)^([=@\t\r].|[-+].*[^-+\s])"  # Signs alone, as in ++, are text.
_NUMERAL = (
    r"^-?(0|[1-9]\d*)((\.\d+)?(e\d\d?|[eE][-+]\d\d?)?|\.\d+E\d\d?)$"  # Not 05016, +49 or 1E5.
)
_OTHER_FORMATS = ".json", ".xls", ".ods", ".html", ".feather", ".zip", ".npz", ".arff"
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_TEXT, _EXCEL_WHOLE = 1_048_575, 16_384, 32_767, 10**15
_EXCEL_FORMATS = {
    date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss", timedelta: "[h]:mm:ss",
}  # fmt: skip
_ROWS_AT_ONCE = 10_000


def require_places(options: Namespace) -> None:
    """Before any work is done."""
    paths = [require_writable(path) for path in (options.output, options.report) if path]
    if options.output and options.output.suffix.lower() in _OTHER_FORMATS:
        raise ValueError(f"--output writes CSV, TSV, xlsx or Parquet, not {options.output.suffix}")
    if len(set(paths)) < len(paths):
        raise ValueError("--output and --report name the same file")
    for path in filter(Path.exists, paths):
        for name in filter(None, (options.file, options.join)):
            source = os.fstat(sys.stdin.fileno()) if name == "-" else os.stat(name)
            if os.path.samestat(path.stat(), source):
                raise ValueError(f"cannot write {path.name}: it would replace the input")


def write_columns(record: Record, names: set[str], decimal: str | None, path: Path) -> None:
    marks = decimal_marks(record, decimal)
    columns, kind = [each for each in record.columns if each.name in names], path.suffix.lower()
    with replacing(path) as file:
        if kind == ".parquet":
            arrays = [_of_one_type(record, each, marks[each.source]) for each in columns]
            parquet.write_table(pa.table(arrays, [each.heading for each in columns]), file)
        elif kind == ".xlsx":
            file.write(_workbook(record, columns, marks))
        else:
            _write_text(record, columns, [suffix.lower() for suffix in path.suffixes], file)
    note(f"Wrote {len(columns)} columns and {len(record.rows)} rows to {path}.")


def _refuse(record: Record, column: Column, is_wrong: Any, fault: str) -> None:
    for row in np.flatnonzero(is_wrong)[:1]:
        cell = as_text(record.cells(column))[row].as_py()
        where = f"{cell[:40]!r} in {column.name!r}, {record.place(row, column)}"
        raise ValueError(f"nothing was written, as the cell {where}, {fault}")


def _with_numbers(record: Record, column: Column, mark: str) -> tuple[Cells, Cells | None]:
    """The cells; and if a text file's are all numerals that a number holds exactly, those."""
    cells = record.cells(column)
    if column.source.kind != "text":
        return cells, None
    texts = as_text(cells)
    texts = pc.if_else(pc.is_in(texts, pa.array(MISSING_AMONG_WORDS)), None, texts)
    texts = with_points(texts, mark)
    if texts is None or not pc.all(pc.match_substring_regex(texts, _NUMERAL)).as_py():
        return cells, None
    if pc.all(pc.match_substring_regex(texts, r"^-?\d{1,18}$")).as_py():
        return cells, texts.cast(pa.int64())
    numbers = texts.cast(pa.float64())
    if len(numbers.unique()) < len(texts.unique()):  # Such as the versions 1.1 and 1.10.
        return cells, None
    unsure = texts.filter(pc.not_equal(texts, as_text(numbers)))
    for exact in map(Decimal, unsure.filter(pc.greater(pc.binary_length(unsure), 15)).to_pylist()):
        if exact != Decimal(f"{float(exact):.{len(exact.normalize().as_tuple().digits) - 1}e}"):
            return cells, None
    return cells, numbers


def _of_one_type(record: Record, column: Column, mark: str) -> Cells:
    cells, numbers = _with_numbers(record, column, mark)
    if parts(cells)[1:]:
        note(f"{column.name!r} has cells of several types, which Parquet holds only as text.")
        return as_text(cells)
    if column.source.kind == "workbook" and pa.types.is_date(cells.type):
        return cells.cast(pa.timestamp("us"))  # As a worksheet stores it.
    return cells if numbers is None else numbers


class _Exact(float):
    """XlsxWriter formats a number to 16 digits, and a float has 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self))


def _workbook(record: Record, columns: list[Column], marks: dict[Source, str]) -> bytes:
    if len(record.rows) > _EXCEL_ROWS or len(columns) > _EXCEL_COLUMNS:
        raise ValueError("the table is larger than a worksheet; write it as CSV or Parquet")
    book = Workbook(file := io.BytesIO(), {"in_memory": True})
    sheet = book.add_worksheet()
    styles = {kind: book.add_format({"num_format": each}) for kind, each in _EXCEL_FORMATS.items()}
    for at, column in enumerate(columns):
        cells, numbers = _with_numbers(record, column, marks[column.source])
        texts = as_text(cells).to_pylist()
        is_long = [len(text or "") > _EXCEL_TEXT for text in texts]
        _refuse(record, column, is_long, f"is longer than a worksheet's {_EXCEL_TEXT:,} characters")
        values = _values(cells if numbers is None else numbers)
        sheet.write_string(0, at, column.heading)
        for row, (value, text) in enumerate(zip(values, texts, strict=True), 1):
            if isinstance(value, bool):
                sheet.write_boolean(row, at, value)
            elif isinstance(value, int | float | Decimal) and _fits_as_number(value):
                sheet.write_number(row, at, _Exact(value))
            elif type(value) in styles and _fits_as_date(value):
                sheet.write_datetime(row, at, value, styles[type(value)])
            elif text:  # Never a formula or a link. What has no type in a worksheet is spelled out.
                sheet.write_string(row, at, text)
    book.close()
    return file.getvalue()


def _values(cells: Cells) -> list[Any]:
    if getattr(cells.type, "unit", "") == "ns":  # Python has no nanoseconds.
        kind = cells.type
        coarse = pa.timestamp("us", kind.tz) if hasattr(kind, "tz") else pa.duration("us")
        rounded = cells.cast(pa.time64("us") if pa.types.is_time(kind) else coarse, safe=False)
        cells = pc.if_else(pc.equal(rounded.cast(kind), cells), rounded, None)
    with suppress(OverflowError):  # Nor years past 9999.
        return list(cells.to_pylist())
    return [None] * len(cells)


def _fits_as_number(value: int | float | Decimal) -> bool:
    if isinstance(value, float):
        return bool(np.isfinite(value))
    return abs(float(value)) < _EXCEL_WHOLE and Decimal(repr(float(value))) == value


def _fits_as_date(value: Any) -> bool:
    """A worksheet counts milliseconds from March 1900, and has no time zones."""
    fraction = getattr(value, "microsecond", 0) or getattr(value, "microseconds", 0)
    is_early = isinstance(value, date) and (value.year, value.month) < (1900, 3)
    is_negative = isinstance(value, timedelta) and value.days < 0
    return not (is_early or is_negative or fraction % 1000 or getattr(value, "tzinfo", None))


def _are_formulas(texts: Cells) -> Array:
    return flags(pc.match_substring_regex(texts, _FORMULA)) & ~flags(
        pc.match_substring_regex(texts, _SIGNED)
    )


def _write_text(record: Record, columns: list[Column], kinds: list[str], file: BinaryIO) -> None:
    source = record.columns[0].source
    separator = "\t" if ".tsv" in kinds else source.separator
    separator = "," if ".csv" in kinds and separator.isspace() else separator
    arrays, has_formulas = [as_text(record.cells(column)) for column in columns], False
    for column, texts in zip(columns, arrays, strict=True):
        heading, is_formula = map(_are_formulas, (pa.array([column.heading]), texts))
        has_formulas |= bool(heading.any() or is_formula.any())
        if column.source.kind != "text":  # It knew these to be text, and CSV has no way to say so.
            fault = "would be a formula to a spreadsheet; write .xlsx or .parquet"
            _refuse(record, column, is_formula, fault)
            if heading.any():
                raise ValueError(f"nothing was written, as the heading {column.name!r} {fault}")
    if has_formulas:
        note("Some cells look like formulas. They are as they were; .xlsx keeps them as text.")
    packed = gzip.GzipFile("", "wb", 6, file) if kinds[-1:] == [".gz"] else file
    stream = io.TextIOWrapper(packed, source.encoding, newline="")
    style = {"lineterminator": source.newline, "skipinitialspace": separator == " "}
    writer = csv.writer(stream, delimiter=separator, **style)  # type: ignore[arg-type]
    try:
        writer.writerow(column.heading for column in columns)
        for start in range(0, len(record.rows), _ROWS_AT_ONCE):
            some = (texts.slice(start, _ROWS_AT_ONCE).to_pylist() for texts in arrays)
            writer.writerows(zip(*some, strict=True))
    except UnicodeEncodeError as error:
        fault = f"{error.object.strip()[:80]!r} is not all in {source.encoding}"
        raise ValueError(f"nothing was written, as the row {fault}; write .xlsx") from None
    finally:
        stream.detach() if packed is file else stream.close()
