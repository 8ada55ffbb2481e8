"""Rows of a record that are not rows of its table: blanks, remarks, units, headers and totals."""

import re

import numpy as np
import pyarrow.compute as pc

from minigate.autograd import Array
from minigate.table.cells import MISSING

from ..arguments import tidy
from ..reading import Column, Record, as_text, flags

_TOTAL = re.compile(
    r"(?i)\s*(grand |sub)?(totals?( .*)?|sum|summe|gesamt|average|mean|median|count):?\s*"
)
_SPREAD = re.compile(r"(?i)(sd|se|sem|std|stdev|variance|min|max|minimum|maximum|n):?")
_RULE = re.compile(r"[\s:+|=_-]*")
_STARTS_AS_NUMBER = r"^[-+(]?[$€£]? ?[.,]?\d[^ ]*( [^ ]{1,5})?$"
_LAST_LINES, _FIRST_LINES, _COLUMNS_SEEN = 5, 30, 50
_COLUMNS_SUMMED, _ROWS_SEEN = 12, 1000


def rows_of_data(record: Record, target: Column) -> Record:
    record = _without_remarks(record)
    seen = [*record.columns[:_COLUMNS_SEEN], *record.columns[_COLUMNS_SEEN:][-1:]]
    count, notes = len(record.rows), []
    is_data = np.ones(count, bool)
    is_suspect = flags(pc.equal(as_text(record.cells(target)), target.heading)).copy()
    is_suspect[:2] = is_suspect[-_LAST_LINES:] = True
    suspects = np.flatnonzero(is_suspect)
    for at, cells in zip(suspects.tolist(), _rows(record.only(suspects), seen), strict=True):
        named = [(tidy(t), c.name) for t, c in zip(cells, seen, strict=True) if t and c.name]
        is_header = all(cell == name for cell, name in named) and len(named) > 1
        is_rule = _RULE.fullmatch(line := "".join(cells)) and len(line) > 2 * len(named) > 0
        is_data[at] = not (is_header or is_rule)

    rows = np.flatnonzero(is_data)
    if len(rows) > 2 and _are_units(_rows(record.only(rows[:_FIRST_LINES]), seen)):
        is_data[rows[0]] = False
        notes.append(f"Left out {record.place(rows[0])}, which holds words above numbers.")
    for at, label in _footer(record, rows[-_LAST_LINES:], seen):
        is_data[at] = False
        notes.append(f"Left out {record.place(at)}, which is labelled {label!r}.")
    return record.only(is_data).noting(*notes)


def _footer(record: Record, last: Array, columns: list[Column]) -> list[tuple[int, str]]:
    """The last rows that are labelled as totals. SD or Max is such a label only beside one."""
    found: list[tuple[int, str]] = []
    for at, cells in zip(last.tolist(), _rows(record.only(last), columns), strict=True):
        labels = [
            cell
            for cell, column in zip(cells, columns, strict=True)
            if (_TOTAL.fullmatch(cell) or _SPREAD.fullmatch(cell))
            and flags(pc.equal(record.texts(column), cell)).sum() == 1
        ]
        found = [*found, (at, labels[0])] if labels else []
    return found if any(_TOTAL.fullmatch(label) for _, label in found) else []


def _rows(record: Record, columns: list[Column]) -> list[tuple[str, ...]]:
    return [*zip(*(record.texts(column).to_pylist() for column in columns), strict=True)]


def _without_remarks(record: Record) -> Record:
    """A cell alone in its row is a remark, unless it is like the others of its column."""
    filled, holder = np.zeros(len(record.rows), np.int8), np.zeros(len(record.rows), np.int32)
    is_open, open_rows = filled < 2, record
    for at, column in enumerate(record.columns):
        if column.name and (cells := open_rows.cells(column)).null_count < len(cells):
            is_new = is_open.copy()
            is_new[is_open] = flags(pc.invert(pc.utf8_is_space(as_text(cells))))
            filled, holder[is_new] = filled + is_new, at
            open_rows = record.only(is_open := filled < 2)
        if not len(open_rows.rows):
            return record
    is_data, is_lone = filled > 1, filled == 1
    for at in np.unique(holder[is_lone]).tolist():
        cells, rows = record.texts(record.columns[at]), np.flatnonzero(is_lone & (holder == at))
        is_known = flags(pc.is_in(cells.take(rows), cells.filter(filled > 1).unique()))
        is_number = flags(pc.match_substring_regex(cells.take(rows), _STARTS_AS_NUMBER))
        is_total = is_number.sum() == 1 and filled[rows[is_number.argmax()] :].max() < 2
        is_data[rows] = is_known | (is_number & (not is_total))
    left = np.flatnonzero(is_lone & ~is_data)
    notes = [
        f"Rows left out for having one cell only: {len(left)}, first {record.place(row)}."
        for row in left[:1]
    ]
    return record.only(is_data).noting(*notes)


def _are_units(top: list[tuple[str, ...]]) -> bool:
    """Whether the first row has no number, and has words above most columns of numbers."""
    is_number = np.array([[bool(re.match(r"[-+(]?[.,]?\d", c)) for c in row] for row in top])
    is_word = np.array([cell.lower() not in MISSING for cell in top[0]])
    numeric = is_number[1:].mean(axis=0) > 0.7
    return bool(
        not is_number[0, numeric].any() and is_word[numeric].sum() > max(numeric.sum() / 2, 1)
    )


def ends_in_totals(numbers: Array) -> bool:
    """Whether half the last row's numbers are their column's sum: two, or one beside gaps."""
    above, last = numbers[:-1], numbers[-1]
    telling = np.flatnonzero(np.nan_to_num(last))[:_COLUMNS_SUMMED]
    telling = telling[(np.abs(above[:_ROWS_SEEN, telling]) > 0).sum(axis=0) > 2]
    sums = [np.nansum(above[:, column]) for column in telling]
    matches = np.isclose(sums, last[telling], rtol=1e-3, atol=0).sum()
    return bool(matches >= max(1 if np.isnan(last).any() else 2, len(telling) / 2))
