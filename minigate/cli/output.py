"""`--output`: some of the file's columns, with every cell as it was."""

import os
import re
import sys
from argparse import Namespace
from datetime import date, time
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from minigate.table.files import replacing, require_writable

from .cleaning import Cleaned
from .terminal import note

_FORMULA = re.compile(r"[=@\t\r]|[-+](?![\d.,\s]*(?:[eE][-+]?\d+)?%?$)")
_OTHER_FORMATS = ".json", ".xls", ".ods", ".html", ".feather", ".zip", ".npz"
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_DIGITS = 1_048_575, 16_384, 10**15


def require_places(options: Namespace) -> None:
    """Before any work is done."""
    paths = [require_writable(path) for path in (options.output, options.report) if path]
    if options.output and options.output.suffix.lower() in _OTHER_FORMATS:
        raise ValueError(f"--output writes CSV, TSV, xlsx or Parquet, not {options.output.suffix}")
    if len(set(paths)) < len(paths):
        raise ValueError("--output and --report name the same file")
    for path in filter(Path.exists, paths):
        source = os.fstat(sys.stdin.fileno()) if options.file == "-" else os.stat(options.file)
        if os.path.samestat(path.stat(), source):
            raise ValueError(f"cannot write {path.name}: it would replace the input")


def write_columns(cleaned: Cleaned, names: list[str | None], path: Path) -> None:
    sheet, wanted = cleaned.sheet, set(names)
    columns = [name for name in sheet.frame.columns if name in wanted]
    cells, kind = sheet.as_written(columns).loc[cleaned.lines], path.suffix.lower()
    if sheet.is_text and kind in (".parquet", ".xlsx"):
        cells = cells.apply(
            lambda texts: _with_numbers(texts, sheet.frame.loc[cleaned.lines, texts.name])
        )
    cells = cells.rename(columns=sheet.headings)
    with replacing(path) as file:
        if kind == ".parquet":
            cells.apply(_of_one_type).to_parquet(file, index=False)
        elif kind == ".xlsx":
            _write_workbook(cells, file)
        else:
            _write_text(cells, cleaned, path, file)
    note(f"Wrote {len(columns)} columns and {len(cells)} rows to {path}.")


def _with_numbers(texts: pd.Series, parsed: pd.Series) -> pd.Series:
    """A column of plain numbers becomes numbers again. Any other stays as it was written."""
    if parsed.dtype.kind not in "iuf" or parsed.abs().max() > _EXCEL_DIGITS:
        return texts
    # Unlike the fast parser of pandas, Python's reads every digit.
    return texts.where(parsed.notna()).str.replace(",", ".").astype(object).astype(parsed.dtype)


def _of_one_type(cells: pd.Series) -> pd.Series:
    """A worksheet's column may mix numbers and text, which Parquet's cannot."""
    if cells.dtype != object:
        return cells
    cells = cells.where(cells != "", None)
    is_mixed = pd.api.types.infer_dtype(cells) in ("mixed", "mixed-integer")
    return cells.astype("string") if is_mixed else cells.convert_dtypes()


def _write_workbook(cells: pd.DataFrame, file: BinaryIO) -> None:
    from xlsxwriter import Workbook  # type: ignore[import-untyped]

    if len(cells) > _EXCEL_ROWS or cells.shape[1] > _EXCEL_COLUMNS:
        raise ValueError("the table is larger than a worksheet; write it as CSV or Parquet")
    settings = {
        "in_memory": True,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    with Workbook(file, settings) as book:
        sheet = book.add_worksheet()
        for column, (name, values) in enumerate(cells.items()):
            for row, value in enumerate([name, *values]):
                is_number = isinstance(value, int | float) and abs(value) <= _EXCEL_DIGITS
                if pd.isna(value) is True or not str(value):
                    continue
                if is_number or isinstance(value, date | time):
                    sheet.write(row, column, value)
                else:
                    sheet.write_string(row, column, str(value))  # Never a formula or a link.


def _write_text(cells: pd.DataFrame, cleaned: Cleaned, path: Path, file: BinaryIO) -> None:
    sheet, kinds = cleaned.sheet, [suffix.lower() for suffix in path.suffixes]
    separator = "\t" if ".tsv" in kinds else sheet.separator
    separator = "," if ".csv" in kinds and separator == "\t" else separator

    def as_text(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    if any(as_text(cell) is not cell for cell in [*cells.columns, *cells.to_numpy(object).flat]):
        fate = "are as they were" if sheet.is_text else "now begin with '"
        note(f"Some cells look like formulas. They {fate}; an .xlsx output keeps them as text.")
    if not sheet.is_text:  # It knew these cells to be text, and CSV has no other way to say so.
        cells = cells.astype(object).map(as_text).rename(columns=as_text)
    cells.to_csv(
        file,
        sep=separator,
        index=False,
        encoding="utf_8" if sheet.encoding == "ascii" else sheet.encoding,
        compression="gzip" if kinds[-1:] == [".gz"] else None,
    )
