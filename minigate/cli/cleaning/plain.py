"""Columns that Arrow reads at once: typed ones, and text that is all plain numbers or ISO 8601."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minigate.autograd import Array
from minigate.table.cells import MISSING, NUMBERS, OBJECTS, Reading, learn_column

from ..reading import Cells, flags, is_text, parts

_GAPS = pa.array([*{form(gap) for gap in MISSING for form in (str, str.upper, str.title)}])
_PLAIN = re.compile(r"\s*(?:([-+]?[\d.,]+(?:[eE][-+]?\d+)?)|\d{4}-\d\d-\d\d.*)\s*")
PADDED_ZERO = " -   "  # As a spreadsheet's accounting format shows it.
_VOTERS = 1000


class Meaning(NamedTuple):
    reading: Reading
    values: Array
    notes: tuple[str, ...] = ()


def kind_of(cells: Cells) -> str:
    if pa.types.is_time(cells.type) or pa.types.is_duration(cells.type):
        return "time"
    return "date" if pa.types.is_temporal(cells.type) else "number"


def read_typed(cells: Cells, per_day: int = 1) -> Meaning:
    """`per_day` is the unit of a duration, which beside times of day must be theirs."""
    kind = cells.type
    if isinstance(kind, pa.BaseExtensionType):
        return read_typed(cells.cast(kind.storage_type))
    if pa.types.is_time(kind):
        ticks = cells.cast(pa.time64("ns")).cast(pa.int64())
        return Meaning(NUMBERS, np.asarray(ticks, float) / 3.6e12)
    if pa.types.is_temporal(kind):
        reading, days = learn_column(cells, insist=True)
        return Meaning(reading, days * (per_day if reading == NUMBERS else 1))
    if pa.types.is_primitive(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind):
        return Meaning(NUMBERS, np.asarray(cells.cast(pa.float64(), safe=False)))
    return Meaning(OBJECTS, np.zeros(len(cells)))


def read_plain(cells: Cells, mark: str, columns: int = 1) -> Meaning | None:
    """Arrow reads one column, or several end to end, if all is plain numbers or ISO 8601."""
    if mark == ".":
        with suppress(pa.ArrowInvalid):
            return _if_sure(cells, np.asarray(cells.cast(pa.float64())), columns)
    head = [text for text in cells[:20].to_pylist() if text and text.strip().lower() not in MISSING]
    found = [*map(_PLAIN.fullmatch, head)]
    if not all(found) or pc.any(pc.equal(cells, PADDED_ZERO)).as_py():
        return None
    cells = pc.ascii_trim_whitespace(cells)
    cells = pc.if_else(pc.is_in(cells, _GAPS), None, cells)
    with suppress(pa.ArrowInvalid):
        if any(each and not each[1] for each in found):
            return read_typed(cells.cast(pa.timestamp("us")))
        if cells.null_count < len(cells) and (cells := with_points(cells, mark)) is not None:
            return _if_sure(cells, np.asarray(cells.cast(pa.float64())), columns)
    return None


def with_points(texts: Cells, mark: str) -> Cells | None:
    """With a point for the decimal mark. None if they have one that may split thousands."""
    if mark != "." and pc.any(pc.match_substring(texts, ".")).as_py():
        return None
    return pc.replace_substring(texts, ",", ".") if mark == "," else texts


def _if_sure(cells: Cells, values: Array, columns: int) -> Meaning | None:
    """Not codes such as 020; nor numbers that may be 987 beside 1.234, for over a thousand."""
    by_column = values.reshape(columns, -1)
    first, tops = by_column[:, :20], np.fmax.reduce(by_column, axis=1)
    have_fractions = (np.floor(first) < first).any(axis=1).all()
    if not have_fractions and (values[flags(pc.starts_with(cells, "0"))] >= 1).any():
        return None
    suspects = by_column[(tops > 100) & (tops < 1000) & (np.floor(tops) == tops)]
    has_fraction = np.floor(suspects) < suspects
    if (has_fraction.any(axis=1) & ~(has_fraction & (suspects > 100)).any(axis=1)).any():
        return None
    return Meaning(NUMBERS, values)


def numbers_and_text(cells: Cells, mark: str) -> tuple[list[Cells], Cells]:
    """The cells that need no interpreting, and the others.

    Among plain numerals, a few odd cells do not send all the rest through Python.
    """
    if not is_text(cells):
        texts = [*filter(is_text, parts(cells)), pa.nulls(len(cells), pa.string())]
        return [part for part in parts(cells) if not is_text(part)], texts[0]
    if mark == "." and len(cells) > _VOTERS and len(cells[:_VOTERS].unique()) > _VOTERS / 10:
        is_plain = flags(pc.match_substring_regex(cells, r"^-?(0|[1-9]\d*)(\.\d+)?$")).copy()
        if is_plain.mean() > 0.5 and len(cells.filter(~is_plain).unique()) < _VOTERS / 10:
            is_plain[:_VOTERS] = False  # These still outvote the odd ones on the mark.
            numbers = pc.if_else(is_plain, cells, None).cast(pa.float64())
            return [numbers], pc.if_else(is_plain, None, cells)
    return [], cells
