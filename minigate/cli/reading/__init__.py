"""From a file to a `Record` of its cells. Text is looked at only to find the table."""

from .files import about, read_record
from .record import Cells, Column, Record, Source, as_text, flags, is_text, parts

__all__ = [
    "Cells", "Column", "Record", "Source",
    "about", "as_text", "flags", "is_text", "parts", "read_record",
]  # fmt: skip
