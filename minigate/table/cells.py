"""One column of anything, as numbers: what it holds, and how to read it again later."""

import math
import re
import unicodedata
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from numbers import Real
from typing import Any, Literal
lazy from decimal import Decimal
lazy from pathlib import Path

import numpy as np

lazy from minigate.autograd import Array

lazy from .arrow import arrow_column, on_local_clock
lazy from .frames import as_cells, has, is_category
lazy from .text import listed

# Among numbers or dates, in lower case. Among words, each of these could be a level.
MISSING = frozenset([
    "", "-", "--", "---", "–", "—", ".", "..", "?", "na", "n/a", "n.a.", "nan", "nat", "nd", "n.d.",
    "null", "none", "nil", "missing", "unknown", "<na>", r"\n", "#n/a", "#na", "#nv", "#div/0!",
    "#value!", "#num!", "#ref!", "#name?", "#null!",
])  # fmt: skip
FEW_LEVELS = 10  # So few are labels, such as 1, 2 and 3+, even if most look like numbers.
_NEARLY_ALL = 0.9
_WORDS_IN_A_REMARK = 4.5
_PADDED = re.compile(r"0\d+")
_WHOLE = re.compile(r"0*(\d+?)(\.0*)?")
_EPOCH, _DAY = datetime(1970, 1, 1), timedelta(days=1)


class CellError(ValueError):
    """The reader of the whole table adds the column and the row."""

    def __init__(self, row: int, fault: str):
        super().__init__(fault)
        self.row = row


@dataclass(frozen=True)
class Reading:
    kind: Literal["number", "date", "category", "set aside"] = "number"
    labels: tuple[str, ...] = ()  # A category's, sorted. That of a gap is "".
    reason: str = ""  # For setting it aside.

    def value(self, text: str) -> float:
        """NaN for a gap or a new level. Text that is no such number or date is a ValueError."""
        if self.kind == "category":
            exact, loose = self._levels
            return exact[text] if text in exact else loose.get(_loosely(text), math.nan)
        if self.kind == "set aside":
            return 0
        return math.nan if _is_gap(text) else (_date if self.kind == "date" else _number)(text)

    @cached_property
    def _levels(self) -> tuple[dict[str, int], dict[str, float]]:
        """By label; and by its loose form, unless several labels share that."""
        loose: dict[str, float] = {}
        for at, key in enumerate(map(_loosely, self.labels)):
            loose[key] = math.nan if key in loose else at
        return {label: at for at, label in enumerate(self.labels)}, loose


NUMBERS, DATES = Reading(), Reading("date")
OBJECTS = Reading("set aside", reason="lists or objects")


def learn_column(cells: Any, insist: bool) -> tuple[Reading, Array]:
    """With `insist`, text is a category however many values it has.

    An identifier that is set aside still gives its codes.
    """
    if (typed := _typed(cells)) is not None:
        return typed
    try:
        texts, codes = _distinct(cells)
    except TypeError:
        return OBJECTS, np.zeros(len(cells))
    counts = np.bincount(codes, minlength=len(texts))
    is_code = all(each.isdigit() or _is_gap(each) for each in texts)
    if not (is_category(cells) or (is_code and any(map(_PADDED.fullmatch, texts)))):
        for reading, read in (NUMBERS, _number), (DATES, _date):
            if (values := _parsed(texts, codes, counts, read, reading.kind)) is not None:
                return reading, values
    reading, values = learn_labels(texts, codes, counts, insist)
    if reading.reason and not is_code:
        some = [texts[code] for code in codes[:: 1 + len(codes) // 1000]]
        numbers, is_stray = _each(some, _number)
        if 0 < is_stray.sum() < np.sum(~np.isnan(numbers)):
            reason = f"numbers mixed with words such as {some[is_stray.argmax()]!r}"
            reading = Reading("set aside", reason=reason)
    return reading, values


def learn_labels(
    texts: list[str], codes: Array, counts: Array, insist: bool
) -> tuple[Reading, Array]:
    """As `learn_column`, for cells that are known to be labels. `codes` index `texts`."""
    labels = tuple(sorted({text for text, count in zip(texts, counts, strict=True) if count}))
    reading = Reading("category", labels)
    places = {label: at for at, label in enumerate(labels)}
    values = np.array([places.get(text, math.nan) for text in texts], float)[codes]
    if not insist and (reason := _why_not_a_category(labels, values.astype(np.intp))):
        values = np.where(values >= (labels[0] == ""), values, np.nan)
        return Reading("set aside", reason=reason), values * (reason != "free text")
    return reading, values


def read_column(cells: Any, reading: Reading, label: Callable[[], str]) -> Array:
    """As in `learn_column`. A level that was not seen then is NaN, with a warning."""
    if reading.kind == "set aside":
        return np.zeros(len(cells))
    typed = None if reading.kind == "category" else _typed(cells)
    if typed is not None and (typed[0] == reading or np.isnan(typed[1]).all()):
        return typed[1]
    texts, codes = _distinct(cells)
    if reading.kind == "category":
        values = np.fromiter(map(reading.value, texts), float, len(texts))
        if unseen := [texts[at] for at in np.flatnonzero(np.isnan(values)) if texts[at]]:
            warn_of_new_levels(label(), unseen)
        return np.asarray(values[codes])
    values, is_stray = _each(texts, _date if reading.kind == "date" else _number)
    if is_stray[codes].any():
        row = int(is_stray[codes].argmax())
        raise CellError(row, f"held {reading.kind}s in fit, but has {texts[codes[row]]!r}")
    return np.asarray(values[codes])


def warn_of_new_levels(column: str, levels: list[str]) -> None:
    message = f"{column} has levels that fit never saw, which are taken as average"
    here = str(Path(__file__).parent.parent)
    warnings.warn(f"{message}: {listed([*dict.fromkeys(levels)])}", skip_file_prefixes=(here,))


def is_absent(cell: object) -> bool:
    """None, NaN, and the missing values of pandas."""
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell)


def _typed(cells: Any) -> tuple[Reading, Array] | None:
    """For a column whose type already says what it holds."""
    if is_category(cells):
        return None
    # The hour on the local clock is the one that matters.
    if (column := arrow_column(cells)) is not None:
        cells = as_cells(on_local_clock(column))
    dtype = cells.dtype
    if getattr(dtype, "tz", None):
        cells = cells.dt.tz_localize(None)
    elif getattr(dtype, "time_zone", None):
        cells = cells.dt.replace_time_zone(None)
    elif str(dtype).startswith("period"):
        cells, dtype = cells.dt.to_timestamp(), None
    if getattr(dtype, "kind", "") == "O":
        return None
    is_nullable = getattr(dtype, "kind", "M") in "biuf" and hasattr(dtype, "na_value")
    values = cells.to_numpy(float, na_value=np.nan) if is_nullable else np.asarray(cells)
    if values.ndim > 1:
        return None
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported: X must hold real numbers")
    if values.dtype.kind == "M":
        return Reading("date"), (values - np.datetime64(0, "D")) / np.timedelta64(1, "D")
    if values.dtype.kind == "m":
        return Reading(), values / np.timedelta64(1, "D")
    return (Reading(), values.astype(float)) if values.dtype.kind in "biuf" else None


def _distinct(cells: Any) -> tuple[list[str], Array]:
    """The different cells as text, and which of them each row has."""
    if has(cells, "factorize") and arrow_column(cells) is None:
        codes, found = cells.factorize()
        return [*map(text_of, found.tolist()), ""], codes % (len(found) + 1)
    cells = as_cells(cells).tolist()
    places = {cell: at for at, cell in enumerate(dict.fromkeys(cells))}
    return [*map(text_of, places)], np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))


def text_of(cell: object) -> str:
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell.strip())
    if is_absent(cell):
        return ""
    if isinstance(cell, timedelta):
        return str(cell / _DAY)
    # A column of whole numbers turns into floats as soon as it has a gap.
    is_fraction = isinstance(cell, Real | Decimal) and not isinstance(cell, int | np.integer)
    return repr(float(cell)).removesuffix(".0") if is_fraction else str(cell)  # type: ignore[arg-type]


def _is_gap(text: str) -> bool:
    return text.lower() in MISSING


def _number(text: str) -> float:
    if "_" in text:  # Python would read 1_2 as 12.
        raise ValueError(text)
    return float({"true": "1", "false": "0"}.get(text.lower(), text))


def _date(text: str) -> float:
    text += "-01" * (len(text) == 7 and text[4] == "-" and text[5:].isdigit())  # A month.
    return (datetime.fromisoformat(text).replace(tzinfo=None) - _EPOCH) / _DAY


def _each(texts: Sequence[str], read: Callable[[str], float]) -> tuple[Array, Array]:
    """The value of each text, and whether it is neither that nor a gap."""

    def value(text: str) -> float:
        with suppress(ValueError):
            return read(text)
        return math.nan

    values = np.fromiter(map(value, texts), float, len(texts))
    is_stray = np.isnan(values)
    is_stray[is_stray] = [not _is_gap(texts[at]) for at in np.flatnonzero(is_stray).tolist()]
    return values, is_stray


def _parsed(
    texts: list[str], codes: Array, counts: Array, read: Callable[[str], float], kind: str
) -> Array | None:
    """None for words. A few of them among many numbers or dates are a mistake."""
    if _each(texts[:: 1 + len(texts) // 1000], read)[1].sum() > 700:
        return None  # A glance spares a million identifiers two failed readings each.
    values, is_stray = _each(texts, read)
    read_cells, strays = counts[~np.isnan(values)].sum(), counts[is_stray].sum()
    is_varied = np.sum(~np.isnan(values)) > FEW_LEVELS
    if strays and is_varied and read_cells >= _NEARLY_ALL * (read_cells + strays):
        row = int(is_stray[codes].argmax())
        raise CellError(row, f"is mostly {kind}s, but has {texts[codes[row]]!r}")
    # Words that all could mean "missing", such as "none" and "unknown", are levels.
    return None if strays or (not read_cells and len(set(texts) - {""}) > 1) else values[codes]


def _loosely(label: str) -> str:
    """Yes may come back as yes, and a code such as 020 as the number 20 or the text 20.0."""
    whole = _WHOLE.fullmatch(label)
    return whole[1] if whole else " ".join(label.casefold().split())


def _why_not_a_category(labels: tuple[str, ...], codes: Array) -> str:
    counts = np.bincount(codes)[int(labels[0] == "") :]
    filled, once = [label for label in labels if label], np.count_nonzero(counts == 1)
    some = filled[:: 1 + len(filled) // 200]
    is_wordy = sum(len(label.split()) for label in some) > _WORDS_IN_A_REMARK * len(some)
    if is_wordy and once >= max(3, len(filled) / 4):
        return "free text"
    if len(filled) > max(FEW_LEVELS, counts.sum() / 2) or once == len(codes) > 4:
        return "an identifier or free text"
    return ""
