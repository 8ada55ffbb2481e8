"""From a file's cells to numbers. Whatever is left out or filled in gets a note."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .terminal import listed

_DECIMAL_COMMA = r"[-+]?\d*,\d+(?:[eE][-+]?\d+)?"
_THOUSANDS = r"[-+]?[1-9]\d{0,2},\d{3}"
_NUMBER_LIKE = r"[-+(<>$€£\s]*\d+(?:[.,'\s]\d{3})*(?:[.,]\d+)?(?:\s*[-%$€£)]| [^\W\d]{1,3})?"
_MAX_CATEGORIES = 50
_FEW_LEVELS = 10  # So few are labels, such as 1, 2 and 3+, even if most look like numbers.


@dataclass(frozen=True)
class Cleaned:
    X: pd.DataFrame
    y: pd.Series | pd.DataFrame  # For survival, the time and the event.
    notes: list[str]


def clean(frame: pd.DataFrame, target: str, ignore: Sequence[str]) -> Cleaned:
    if unknown := [name for name in ignore if name not in frame.columns]:
        raise ValueError(f"there is no column {listed(unknown)} to ignore")
    X, y, notes = frame.drop(columns=[target, *ignore]), _parse(frame[target]), []
    if "" in X.columns:
        if X[[""]].notna().any(axis=None):
            notes.append("Left out the columns that have no name.")
        X = X.drop(columns="")
    usable = y.notna() & X.notna().any(axis=1)
    if not usable.all():
        notes.append(f"Rows left out for having no {target!r}, or nothing else: {(~usable).sum()}.")
    if usable.sum() < 2:
        raise ValueError(f"fewer than 2 rows have both {target!r} and another value")

    X, y = X[usable].dropna(axis=1, how="all"), y[usable]
    free_text: list[str] = []
    for name in X.columns[X.dtypes == "string"]:
        column = _parse(X[name])
        if column.dtype == "string" and column.nunique() > min(_MAX_CATEGORIES, len(X) / 2):
            free_text.append(name)
        else:
            X[name] = _category_codes(column) if column.dtype == "string" else column
    if free_text:
        notes.append(f"Left out as text with too many different values: {listed(free_text)}.")
        X = X.drop(columns=free_text)
    if not X.shape[1]:
        raise ValueError(f"there is no column of numbers or categories beside {target!r}")

    X = X.astype(float).copy()  # The copy joins the columns into one block.
    numbers = X.join(y) if y.dtype.kind == "f" else X
    for row, column in np.argwhere(np.isinf(numbers.to_numpy(float)))[:1]:
        raise ValueError(f"{numbers.columns[column]!r} is infinite on line {numbers.index[row]}")
    if _ends_in_totals(numbers):
        notes.append(f"Left out line {X.index[-1]}, which holds the totals of the lines above.")
        X, y = X.iloc[:-1], y.iloc[:-1]
    if gaps := int(X.isna().to_numpy().sum()):
        gappy = list(X.columns[X.isna().any()])
        notes.append(
            f"Missing cells filled with their column's median: {gaps}, in {listed(gappy)}."
        )
        X = X.fillna(X[gappy].median())
    return Cleaned(X, y, notes)


def _ends_in_totals(numbers: pd.DataFrame) -> bool:
    """Whether at least two numbers in the last row, and half of them, are their column's sum."""
    above, last = numbers.iloc[:-1], numbers.iloc[-1]
    telling = last.notna() & ((above.abs() > 0).sum() > 2) & (last != 0)
    matches = np.count_nonzero(telling & np.isclose(above.sum(), last, rtol=1e-3, atol=0))
    return bool(matches >= max(2, telling.sum() / 2))


def _category_codes(cells: pd.Series) -> pd.Series:
    """Number the categories from the commonest down. Missing is a category too.

    Numbering them as they appear would leak the target of a sorted file.
    """
    cells = cells.fillna("").str.casefold()
    levels = cells.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    return cells.map({level: code for code, level in enumerate(levels)})


def _parse(cells: pd.Series) -> pd.Series:
    """Numbers where the cells allow only one reading, text where they are words, else an error."""
    if cells.dtype != "string":
        return cells
    digits = cells.mask(cells.isin(["-", "."])).str.replace("\N{MINUS SIGN}", "-")
    present = digits.dropna()
    # A comma is a decimal mark if some cell rules out thousands, or if the two differ only in unit.
    could_be_thousands = present.str.fullmatch(_THOUSANDS)
    is_decimal = present.str.fullmatch(_DECIMAL_COMMA) & ~could_be_thousands
    if (is_decimal.any() or could_be_thousands.all()) and not present.str.contains(r"\.").any():
        digits = digits.str.replace(",", ".")
    numbers = pd.to_numeric(digits, errors="coerce").astype(float)
    unread = present[numbers[present.index].isna()]
    if unread.empty:
        return numbers
    words = np.count_nonzero(~unread.str.fullmatch(_NUMBER_LIKE))
    if words < len(present) / 2 and present.nunique() > _FEW_LEVELS:
        raise ValueError(
            f"{cells.name!r} is mostly numbers, but line {unread.index[0]} has {unread.iloc[0]!r}; "
            "write it as a plain number, or empty the cell"
        )
    return cells
