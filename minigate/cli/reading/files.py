"""From the command's options to one record. A file's content tells its format."""

import gzip
import io
import re
import sys
import zipfile
import zlib
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
lazy from pyarrow import parquet
lazy from python_calamine import CalamineError

from .header import Layout, record_of
from .record import Cells, Record, Source, require_bytes, require_size
from .reshaping import joined, transposed
from .text import read_text
lazy from .workbook import read_workbook

_CHUNK = 1 << 24
_WORKBOOK = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


def read_record(options: Namespace) -> Record:
    target = "" if options.transpose else options.target
    layout = Layout(
        target, not options.no_header, options.sheet, options.encoding, options.transpose
    )
    with about(options.file):
        record = _read(options.file, layout)
        record = transposed(record, options.target) if options.transpose else record
    if options.join is None:
        return record
    with about(options.join):
        other = _read(options.join, Layout(options.target, encoding=options.encoding))
        return joined(record, other, options)


@contextmanager
def about(file: str) -> Iterator[None]:
    """Puts the file's name before an error."""
    try:
        yield
    except ValueError as error:
        name = "standard input" if file == "-" else file
        raise ValueError(f"{name}: {str(error).strip()}") from error


def _read(name: str, layout: Layout) -> Record:
    with sys.stdin.buffer if name == "-" else open(name, "rb") as opened:
        file = opened if name != "-" and opened.seekable() else _in_memory(opened)
        require_bytes(file.seek(0, io.SEEK_END))
        if _start(file).startswith(b"\x1f\x8b"):
            with _as("gzip", OSError, EOFError, zlib.error):
                size, unpacked = 0, gzip.GzipFile(fileobj=file)
                while chunk := unpacked.read(_CHUNK):  # Counting first takes no memory.
                    require_bytes(size := size + len(chunk))
                unpacked.seek(0)
                file = _in_memory(unpacked)
        if (start := _start(file)).startswith(_WORKBOOK):
            errors = zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError
            with _as("Excel", CalamineError, *errors):
                return read_workbook(file, layout)
        if start.startswith(b"PAR1") and b"\0" in start:
            with _as("Parquet", pa.ArrowException, OSError):
                return _read_parquet(file, layout)
        return read_text(file, layout)


def _start(file: BinaryIO) -> bytes:
    file.seek(0)
    start = file.read(4096)
    file.seek(0)
    return start


def _in_memory(stream: Any) -> BinaryIO:
    file = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        file.write(chunk)
        require_bytes(file.tell())
    return file


@contextmanager
def _as(kind: str, *errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except errors as error:
        raise ValueError(f"this is not a whole {kind} file ({error})") from error


def _read_parquet(file: BinaryIO, layout: Layout) -> Record:
    opened = parquet.ParquetFile(file)
    require_size(opened.metadata.num_rows, opened.metadata.num_columns)
    table = opened.read()
    table.validate(full=True)
    columns = [*map(_usable, table.schema, table, strict=True)]
    source = Source("Parquet", np.arange(table.num_rows) + 1)
    return record_of(table.column_names, columns, source, layout)


def _usable(field: Any, cells: Cells) -> Cells:
    """Arrow can do little with a view. A period of pandas is stored as a count from 1970."""
    if cells.type in _VIEWS:
        return cells.cast(_VIEWS[cells.type])
    about = (field.metadata or {}).get(b"ARROW:extension:metadata", b"").decode("latin_1")
    if found := re.search(
        r'(?:"freq": "|^)([YQMD])(?:-DEC)?(?:"|$)', getattr(field.type, "freq", about)
    ):
        counts, unit = cells.cast(pa.int64()).to_pylist(), found[1]
        return pa.chunked_array([[_period(each, unit) for each in counts]], pa.string())
    return cells


def _period(count: int | None, unit: Any) -> str | None:
    if count is None:
        return None
    return (
        f"{1970 + count // 4}Q{count % 4 + 1}" if unit == "Q" else str(np.datetime64(count, unit))
    )
