"""The sheet of a workbook that holds the table."""

import re
import zipfile
from typing import Any, BinaryIO

import numpy as np
from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from minigate.table.text import listed

from ..arguments import tidy
from .header import TOP, Layout, are_numbers, find_header, headings_of, record_of
from .record import MAX_CELLS, Record, Source, require_bytes, require_size, typed

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]{1,9})(\d{1,12})"[^>]*(?<!/)><(?!/)')
_FEWEST_ROWS = 5


def read_workbook(file: BinaryIO, layout: Layout) -> Record:
    """The first visible sheet in which the target has values, or else the largest."""
    if zipfile.is_zipfile(file):
        _require_small_sheets(zipfile.ZipFile(file))
    file.seek(0)
    book = CalamineWorkbook.from_filelike(file)
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    if layout.sheet is not None and layout.sheet not in book.sheet_names:
        raise ValueError(f"no sheet is named {layout.sheet!r}; they are {listed(book.sheet_names)}")
    tables = []
    for name in names if layout.sheet is None else [layout.sheet]:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        rows = sheet.to_python(preserve_errors=True, empty_as_none=True)
        top = [["" if cell is None else str(_plain(cell)) for cell in row] for row in rows[:TOP]]
        if header := find_header(top, layout):
            has_values = not header.lacks_target and _has_values(top[header.row :], layout.target)
            rank = has_values, len(rows) * len(rows[0])
            tables.append((rank, name, rows, top, header, (sheet.start or (0, 0))[0]))
            if has_values:
                break
    if not tables:
        raise ValueError("no visible sheet has a table of two or more columns; name one in --sheet")
    _, name, rows, top, header, above = max(tables, key=lambda table: table[0])
    skip = header.row + layout.has_header
    filled = [at for at in range(skip, len(rows)) if rows[at].count(None) < len(rows[at])]
    headings = headings_of(top, header, layout)
    columns = [typed([_plain(rows[row][at]) for row in filled]) for at in range(len(headings))]
    source = Source("workbook", np.array(filled, np.intp) + above + 1)
    record = record_of(headings, columns, source, layout)
    note = f"Read the sheet {name!r}, of {len(sheets)}; --sheet names another."
    return record.noting(note) if len(sheets) > 1 else record


def _plain(cell: Any) -> Any:
    """A worksheet has one kind of number."""
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell
    return cell.value if isinstance(cell, CellError) else cell


def _has_values(rows: list[list[str]], target: str) -> bool:
    """Below the target's name, a legend has other names, or a description."""
    at = [*map(tidy, rows[0])].index(target)
    cells = [row[at] for row in rows[1:] if row[at]]
    return len(cells) >= _FEWEST_ROWS and (are_numbers(cells) or len(set(cells)) < 0.8 * len(cells))


def _require_small_sheets(archive: zipfile.ZipFile) -> None:
    """One value far out would make all cells before it be stored. A formatted blank does not."""
    require_bytes(sum(member.file_size for member in archive.infolist()))
    for name in (each for each in archive.namelist() if "worksheets/" in each):
        columns = rows = 0
        with archive.open(name) as member:
            while chunk := member.read(1 << 22):
                letters, numbers = zip(*_FILLED_CELL.findall(chunk), (b"A", b"1"), strict=True)
                last = max(set(letters), key=lambda each: (len(each), each))
                columns = max(columns, sum((c - 64) * 26**at for at, c in enumerate(last[::-1])))
                rows = max(rows, *map(int, set(numbers)))
                require_size(rows, columns, MAX_CELLS // 10)
