"""Lines of a sheet that are not rows of its table: blanks, units, repeated headers and totals."""

import re

import numpy as np
import pandas as pd

from minigate.autograd import Array
from minigate.table.cells import MISSING

_TOTAL = re.compile(
    r"(?i)\s*(grand |sub)?(totals?( .*)?|sum|summe|gesamt|average|mean|median|count):?\s*"
)
_RULE = re.compile(r"[\s:+|=_-]*")
_LAST_LINES, _FIRST_LINES = 5, 30
_COLUMNS_SUMMED, _ROWS_SEEN = 12, 1000


def table_rows(frame: pd.DataFrame, texts: list[str]) -> tuple[Array, list[str]]:
    """Which rows hold data, and a note on the others. `texts` names the columns of text."""
    filled = frame.notna().to_numpy().sum(axis=1)
    is_data, notes = filled > 1, []
    lines, word = frame.index, frame.index.name
    if len(texts) == frame.shape[1]:  # Any of these lines would have made every column text.
        first = frame[texts[0]].astype(str).str.strip()
        for at in np.flatnonzero((first == texts[0]) | first.str.fullmatch(_RULE.pattern)).tolist():
            row = frame.iloc[at].dropna().astype(str).str.strip()
            is_data[at] &= not ((row == row.index).all() or _RULE.fullmatch("".join(row)))
    if count := np.count_nonzero(filled == 1):
        notes.append(f"Rows left out for having one cell only: {count}.")

    rows = np.flatnonzero(is_data)
    if len(rows) > 2 and texts and _are_units(frame.iloc[rows[:_FIRST_LINES]]):
        is_data[rows[0]] = False
        notes.append(f"Left out {word} {lines[int(rows[0])]}, which holds words above numbers.")
    last = frame.iloc[rows[-_LAST_LINES:]][texts]
    for at, cells in zip(rows[-_LAST_LINES:].tolist(), last.to_numpy(object), strict=True):
        for name, cell in zip(texts, cells, strict=True):
            is_label = isinstance(cell, str) and _TOTAL.fullmatch(cell)
            if (
                is_label
                and is_data[at]
                and (frame[name] == cell).sum() == 1
                and _is_footer(frame, at)
            ):
                is_data[at] = False
                notes.append(f"Left out {word} {lines[at]}, which is labelled {cell!r}.")
    return is_data, notes


def _is_footer(frame: pd.DataFrame, at: int) -> bool:
    """Whether only such labelled lines, or nearly empty ones, come after it."""
    below = frame.iloc[at + 1 :].dropna(thresh=2).to_numpy(object)
    return all(any(_TOTAL.fullmatch(str(cell)) for cell in row) for row in below)


def _are_units(top: pd.DataFrame) -> bool:
    """Whether the first row has no number, and has words above most columns of numbers."""
    cells = [["" if pd.isna(c) is True else str(c).strip() for c in row] for row in top.to_numpy()]
    is_number = np.array([[bool(re.match(r"[-+(]?[.,]?\d", c)) for c in row] for row in cells])
    is_word = np.array([cell.lower() not in MISSING for cell in cells[0]])
    numeric = is_number[1:].mean(axis=0) > 0.7
    return bool(
        not is_number[0, numeric].any() and is_word[numeric].sum() > max(numeric.sum() / 2, 1)
    )


def ends_in_totals(numbers: Array) -> bool:
    """Whether at least two numbers in the last row, and half of them, are their column's sum."""
    above, last = numbers[:-1], numbers[-1]
    telling = np.flatnonzero(np.nan_to_num(last))[:_COLUMNS_SUMMED]
    telling = telling[(np.abs(above[:_ROWS_SEEN, telling]) > 0).sum(axis=0) > 2]
    sums = [np.nansum(above[:, column]) for column in telling]
    matches = np.isclose(sums, last[telling], rtol=1e-3, atol=0).sum()
    return bool(matches >= max(2, len(telling) / 2))
