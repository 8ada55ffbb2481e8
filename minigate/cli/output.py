"""`--output`: some of the file's columns, with every cell as it was."""

import os
import re
import sys
from argparse import Namespace
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from minigate.table.files import replacing, require_writable

from .cleaning import Cleaned
from .terminal import note

_FORMULA = re.compile(r"[=@\t\r]|[-+](?![\d.,\s]*(?:[eE][-+]?\d+)?%?$)")
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_DIGITS = 1_048_575, 16_384, 10**15


def require_places(options: Namespace) -> None:
    """Before any work is done."""
    paths = [require_writable(path) for path in (options.output, options.report) if path]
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
    with replacing(path) as file:
        if kind == ".parquet":
            _typed(cells, cleaned).to_parquet(file, index=False)
        elif kind == ".xlsx":
            _write_workbook(cells, _typed(cells, cleaned), file)
        else:
            _write_text(cells, cleaned, path, file)
    note(f"Wrote {len(columns)} columns and {len(cells)} rows to {path}.")


def _typed(cells: pd.DataFrame, cleaned: Cleaned) -> pd.DataFrame:
    """Columns that were plain numbers become numbers again. Others stay as they were written."""
    parsed = cleaned.sheet.frame.loc[cleaned.lines, cells.columns]
    if cleaned.lines.name == "row":  # The file had types of its own.
        return cells

    def typed(name: str) -> pd.Series:
        is_exact = parsed[name].dtype.kind in "iuf" and not parsed[name].abs().max() > _EXCEL_DIGITS
        if not is_exact:
            return cells[name]
        # Unlike pandas's fast parser, Python's reads every digit.
        return (
            cells[name]
            .where(parsed[name].notna())
            .str.replace(",", ".")
            .astype(object)
            .astype(parsed[name].dtype)
        )

    return pd.DataFrame({name: typed(name) for name in cells.columns})


def _write_workbook(cells: pd.DataFrame, typed: pd.DataFrame, file: BinaryIO) -> None:
    from xlsxwriter import Workbook  # type: ignore[import-untyped]

    if len(cells) > _EXCEL_ROWS or cells.shape[1] > _EXCEL_COLUMNS:
        raise ValueError("the table is larger than a worksheet; write it as CSV or Parquet")
    with Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for column, name in enumerate(cells.columns):
            sheet.write_string(0, column, name)
            for row, (text, value) in enumerate(zip(cells[name], typed[name], strict=True), 1):
                if type(value) in (int, float) and abs(value) <= _EXCEL_DIGITS:
                    sheet.write_number(row, column, value)
                elif pd.isna(text) is not True and str(text):
                    sheet.write_string(row, column, str(text))  # Never a formula or a link.


def _write_text(cells: pd.DataFrame, cleaned: Cleaned, path: Path, file: BinaryIO) -> None:
    sheet, kinds = cleaned.sheet, [suffix.lower() for suffix in path.suffixes]
    separator = "\t" if ".tsv" in kinds else sheet.separator
    separator = "," if ".csv" in kinds and separator == "\t" else separator

    def as_text(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    # A typed file knew these cells to be text, and CSV has no other way to say so.
    guarded = cells.astype(object).map(as_text).rename(columns=as_text)
    if not guarded.equals(cells.astype(object)):
        fate = "are as they were" if sheet.is_text else "now begin with '"
        note(f"Some cells look like formulas. They {fate}; an .xlsx output keeps them as text.")
    (cells if sheet.is_text else guarded).to_csv(
        file,
        sep=separator,
        index=False,
        encoding="utf_8" if sheet.encoding == "ascii" else sheet.encoding,
        compression="gzip" if kinds[-1:] == [".gz"] else None,
    )
