"""From a file of any usual format to a sheet of cells."""

import gzip
import io
import re
import sys
import warnings
import zipfile
import zlib
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pandas as pd

from minigate.table.text import listed, no_such_column

from .dialect import MAX_CELLS, NoHeader, Sheet, read_text, require_size, unique_names

MAX_BYTES = 4_000_000_000
_CHUNK = 1 << 24
_MOST_SHRINKAGE = 1032  # Of gzip.
_WORKBOOK = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
_LAST_CELL = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')


def read_sheet(options: Namespace) -> Sheet:
    if options.file == "-":
        data = b"".join(_chunks(sys.stdin.buffer))
    else:
        with open(options.file, "rb") as file:
            _require_bytes(size := Path(options.file).stat().st_size)
            data = file.read() if size else b"".join(_chunks(file))  # A pipe has no size.
    if data.startswith(b"\x1f\x8b"):
        with _as("gzip", OSError, EOFError, zlib.error):
            if len(data) * _MOST_SHRINKAGE > MAX_BYTES:  # Count first, which takes no memory.
                sum(map(len, _chunks(gzip.GzipFile(fileobj=io.BytesIO(data)))))
            data = gzip.decompress(data)
    if data.startswith(_WORKBOOK):
        return _read_workbook(data, options)
    if data.startswith(b"PAR1") and b"\0" in data:
        return _read_parquet(data, options.target)
    return read_text(data, options, options.encoding)


def _require_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"it holds more than the limit of {MAX_BYTES:,} bytes; use fewer rows")


def _chunks(stream: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    size = 0
    while chunk := stream.read(_CHUNK):
        _require_bytes(size := size + len(chunk))
        yield chunk


@contextmanager
def _as(kind: str, *errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except errors as error:
        raise ValueError(f"this is not a whole {kind} file ({error})") from error


def _read_workbook(data: bytes, options: Namespace) -> Sheet:
    """A worksheet is read as the CSV file that it would be saved as, so one set of rules holds."""
    from python_calamine import CalamineError

    with _as("Excel", CalamineError, zipfile.BadZipFile, zlib.error, EOFError):
        if data.startswith(b"PK"):
            _require_workbook_size(zipfile.ZipFile(io.BytesIO(data)))
        book = pd.ExcelFile(io.BytesIO(data), engine="calamine")
        names, faults = list(map(str, book.sheet_names)), []
        if options.sheet is not None and options.sheet not in names:
            raise ValueError(f"no sheet is named {options.sheet!r}; they are {listed(names)}")
        for name in names if options.sheet is None else [options.sheet]:
            with warnings.catch_warnings(
                action="ignore", category=DeprecationWarning
            ):  # Of pandas.
                cells = pd.read_excel(book, name, header=None, dtype=object, na_filter=False)
            text = cells.to_csv(header=False, index=False).encode("utf-8", "replace")
            try:
                sheet = read_text(text, options, "utf_8")
            except NoHeader as fault:
                faults.append(fault)
                continue
            notes = [f"Read the sheet {name!r}, of {len(names)}."] * (len(names) > 1)
            typed = cells.set_axis(cells.index + 1).set_axis(sheet.frame.columns, axis=1)
            return sheet._replace(as_written=typed.__getitem__, notes=notes, is_text=False)
    raise max(faults, key=lambda fault: fault.width)


def _require_workbook_size(archive: zipfile.ZipFile) -> None:
    _require_bytes(sum(member.file_size for member in archive.infolist()))
    for name in archive.namelist():  # One stray cell far out would make all before it be stored.
        with archive.open(name) as member:
            if last := _LAST_CELL.search(member.read(4096)):
                columns = sum((c - ord("@")) * 26**at for at, c in enumerate(last[1][::-1]))
                require_size(int(last[2]), columns, MAX_CELLS // 10)


def _read_parquet(data: bytes, target: str) -> Sheet:
    from pyarrow import ArrowException, parquet  # type: ignore[import-untyped]

    with _as("Parquet", ArrowException, OSError):
        file = parquet.ParquetFile(io.BytesIO(data))
        require_size(file.metadata.num_rows, file.metadata.num_columns)
        if target not in (names := unique_names(file.schema_arrow.names)):
            raise ValueError(no_such_column(target, names))
        table = file.read().replace_schema_metadata().rename_columns(names)
    frame = table.to_pandas().rename_axis("row")
    frame.index += 1

    def as_written(columns: list[str]) -> pd.DataFrame:
        exact = table.select(columns).to_pandas(types_mapper=pd.ArrowDtype)
        return pd.DataFrame(exact.set_axis(frame.index))

    return Sheet(
        frame, as_written, dict(zip(names, file.schema_arrow.names, strict=True)), [], is_text=False
    )
