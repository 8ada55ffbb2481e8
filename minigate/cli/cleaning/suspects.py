"""Numbers that are not measurements: identifiers, row numbers, and codes for a missing value."""

import re

import numpy as np

from minigate.autograd import Array
from minigate.table import Table
from minigate.table.text import listed

# Not "number" or "bid": a Reynolds number or a price may be whole, and differ in every row.
_IDENTIFIER = re.compile(
    r"[a-z]I[Dd]$|(?i:^id[\W_]|(^|[\W_])(id|no|nr|key)\.?$|(uuid|guid|identifier|#)$"
    r"|^([pu]id|index|idx|order|row|rownames?|rownumber|obs|serial|record)$"
    r"|^unnamed: \d+$|^__index_level)"
)
_NEARLY_ALL = 0.9
_TIME = re.compile(r"(?i)time|date|year|day|week|month|epoch|^ts?$")
_CODE = re.compile(r"-(1|9+8?|[1-9]0{2,}|7{2,}|8{2,}|32768)|9{2,}")
_FEWEST_ROWS = 10
_HEAD = 100  # Rows.


def identifiers(table: Table) -> dict[str, str]:
    """The reason to set each such column aside, by its name."""
    head, found = table.values[:_HEAD], {}
    is_whole = ~(head % 1 > 0).any(axis=0) & ~(head < 0).any(axis=0) & (table.kinds == 0)
    is_varied = (np.diff(np.sort(head, axis=0), axis=0) > 0).mean(axis=0) > 0.1
    for column in np.flatnonzero(is_whole & is_varied) if len(table) >= _FEWEST_ROWS else ():
        name, cells = table.names[column], table.values[:, column]
        if reason := _why_no_measurement(name, cells[~np.isnan(cells)]):
            found[name] = reason
    return found


def _why_no_measurement(name: str, cells: Array) -> str:
    values = np.unique(cells)
    if len(values) < _FEWEST_ROWS or np.any(values % 1):
        return ""
    share, is_time = len(values) / len(cells), _TIME.search(name)
    # Some rows may have been deleted since they were numbered.
    is_count = share == 1 and np.ptp(values) < 1.25 * len(values)
    if is_count and not is_time and (values[0] <= 1 or np.all(np.diff(cells) > 0)):
        return "a row number"
    # An identifier that repeats names a group, such as a store, and that may predict.
    is_named = share >= _NEARLY_ALL and _IDENTIFIER.search(name)
    # Long serial numbers share their first digits. Amounts do not, and 20240131 is a date.
    is_long = values[0] >= max(1e7, 10 * np.ptp(values)) and not 1.9e7 < values[0] < 2.1e7
    return "an identifier" if is_named or (is_long and share == 1 and not is_time) else ""


def code_notes(table: Table) -> list[str]:
    """On round values that repeat, far beyond all others."""
    found: dict[str, list[str]] = {}
    for side, extreme in (-1, np.fmin), (1, np.fmax):
        ends = extreme.reduce(table.values)
        for column in np.flatnonzero((ends % 1 == 0) & (side * ends > 0) & (table.kinds == 0)):
            end, cells = ends[column], table.values[:, column]
            if not _CODE.fullmatch(f"{end:.0f}") or np.count_nonzero(cells == end) < 3:
                continue
            rest = np.unique(cells[side * cells < side * end])
            if len(rest) < 2:
                continue
            gap = np.abs(rest - end).min()
            stands_out = rest[0] >= 0 and side < 0 and (end < -1 or len(rest) > 20)
            if stands_out or (abs(end) > 1 and gap > np.ptp(rest) / 2):
                found.setdefault(f"{end:.0f}", []).append(table.names[column])
    return [
        f"{code} looks like a code for a missing value, in {listed(names, 5)}. "
        f"It was read as a number; if it is a code, add --missing {code}"
        for code, names in found.items()
    ]
