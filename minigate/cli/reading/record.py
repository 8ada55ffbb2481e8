"""What every reader gives: the cells as they are stored, and the number of each row."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minigate.autograd import Array
from minigate.table.text import no_such_column

type Cells = Any  # An Arrow array. A worksheet's column of several types is a union.

MAX_BYTES, MAX_CELLS, MAX_COLUMNS = 4_000_000_000, 1_000_000_000, 1_000_000


@dataclass(frozen=True, eq=False)
class Source:
    kind: Literal["text", "workbook", "Parquet"]
    numbers: Array  # Of the rows, as a spreadsheet counts them.
    unit: str = "row"
    separator: str = ","
    encoding: str = "utf_8"
    newline: str = os.linesep


@dataclass(eq=False, slots=True)
class Column:
    name: str  # As someone would type it, or "".
    heading: str  # As it was written.
    stored: Cells
    source: Source

    def release(self) -> None:
        """Frees the cells, once nothing will read them again."""
        del self.stored


@dataclass(frozen=True, eq=False)
class Record:
    columns: list[Column]
    rows: Array  # The stored rows that count, in order. Leaving some out copies no cell.
    notes: tuple[str, ...] = ()
    key: str = ""  # The column that is known to identify the rows.

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns if column.name}

    def named(self, name: str, option: str) -> Column:
        if name not in self.by_name:
            raise ValueError(f"{option}: {no_such_column(name, [*self.by_name])}")
        return self.by_name[name]

    def only(self, rows: Array | slice) -> Record:
        return replace(self, rows=self.rows[rows])

    def noting(self, *notes: str) -> Record:
        return replace(self, notes=self.notes + notes)

    def cells(self, column: Column) -> Cells:
        rows = self.rows
        if len(rows) == len(column.stored):
            return column.stored
        if len(rows) and rows[-1] - rows[0] + 1 == len(rows):
            return column.stored.slice(rows[0], len(rows))
        return column.stored.filter(self._is_counted)

    @cached_property
    def _is_counted(self) -> Cells:
        mask = np.zeros(len(self.columns[0].source.numbers), bool)
        mask[self.rows] = True
        return pa.array(mask)

    def texts(self, column: Column) -> Cells:
        """With no spaces around them, and "" for an empty cell."""
        return pc.utf8_trim_whitespace(as_text(self.cells(column))).fill_null("")

    def place(self, row: int | np.integer, column: Column | None = None) -> str:
        source = (column or self.columns[0]).source
        return f"{source.unit} {source.numbers[self.rows[row]]}"


def require_size(rows: int, columns: int, most: int = MAX_CELLS) -> None:
    if rows * columns > most or columns > MAX_COLUMNS:
        raise ValueError(
            f"it has {rows:,} rows and {columns:,} columns; "
            f"the limits are {most:,} cells and {MAX_COLUMNS:,} columns"
        )


def require_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"it holds more than the limit of {MAX_BYTES:,} bytes; use fewer rows")


def typed(cells: Sequence[Any]) -> Cells:
    """Python's values as an array, in which each keeps its type."""
    kinds = set(map(type, cells))
    wider = {int: float} if float in kinds else {}
    if kinds >= {date, datetime}:  # A worksheet stores the two alike.
        cells = [datetime.combine(c, time()) if type(c) is date else c for c in cells]
    fields: dict[type, list[Any]] = defaultdict(lambda: [None] * len(cells))
    for row, cell in enumerate(cells):
        if cell is not None:
            fields[wider.get(type(cell), type(cell))][row] = cell
    arrays = [*map(pa.array, fields.values())] or [pa.nulls(len(cells), pa.string())]
    codes = np.argmax([flags(each.is_valid()) for each in arrays], axis=0).astype(np.int8)
    return pa.UnionArray.from_sparse(pa.array(codes), arrays) if arrays[1:] else arrays[0]


def parts(cells: Cells) -> list[Cells]:
    """One array for each type among the cells, null where a cell has another."""
    if not pa.types.is_union(cells.type):
        return [cells]
    return [cells.field(at) for at in range(cells.type.num_fields)]


def is_text(cells: Cells) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def as_text(cells: Cells) -> Cells:
    """Typed cells spelled with every digit."""
    kind = cells.type
    if is_text(cells):
        return cells
    if pa.types.is_union(kind):
        return pc.coalesce(*map(as_text, parts(cells)))
    if pa.types.is_dictionary(kind):
        return as_text(cells.cast(kind.value_type))
    if pa.types.is_temporal(kind) and not pa.types.is_duration(kind):
        return pc.replace_substring_regex(cells.cast(pa.string()), r"\.0+($|[-+Z])", r"\1")
    if pa.types.is_integer(kind):
        return cells.cast(pa.string())
    if kind in (pa.float32(), pa.float64()):  # Arrow would spell 12345678901 with an exponent.
        is_whole = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), 1e15))
        wholes = cells.cast(pa.int64(), safe=False).cast(pa.string())
        return pc.if_else(is_whole, wholes, cells.cast(pa.string()))
    return pa.array([None if c is None else str(c) for c in cells.to_pylist()], pa.string())


def flags(cells: Cells) -> Array:
    """Arrow's booleans as NumPy's, with null as false."""
    return np.asarray(cells.fill_null(False) if cells.null_count else cells, bool)
