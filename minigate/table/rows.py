"""How the rows depend on each other: as the user says it, or else as the table shows it."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from minigate.autograd import Array
from minigate.dependence import MANY_LEVELS, Given, Inferred, infer
from minigate.dependence.glance import runs_of
from minigate.encoding import Data, scaled
from minigate.stats.covariance import effective_size
from minigate.stats.mixed import DATE
from minigate.stats.sparse import dense, is_sparse
from minigate.stats.structure import Structure, codes_of

from .cells import CellError, is_absent, learn_column
from .features import Table
from .frames import as_cells, has, is_category, is_pandas, row_label
from .target import Target

FEWEST_UNITS = 5  # Groups or times. With fewer, nothing shows how much they differ by chance.
_NAMED = re.compile(
    r"[a-z]I[Dd]$|(?i:(^|[\W_])(id|no|nr|key)\.?$|^id[\W_]|uuid|guid|identifier|^[psu]id$|subj"
    r"|^(patient|participant|person|customer|client|user|household|family|speaker|animal|store|shop"
    r"|site|firm|company|school|hospital|clinic|cent(er|re)|farm|batch|device|sensor|machine)s?$)"
)
_TIMESTAMP = re.compile(r"(?i)time|date|epoch|^ts$")
_EARLIEST = 1e7  # Below a Unix time or a date such as 20240131, and above a duration.
_QUICK_ROWS, _QUICK_COLUMNS = 2000, 12
_MOST_TRIED = 200  # Targets.
_MIX = np.sqrt(np.arange(_QUICK_COLUMNS) + np.pi)


def read_groups_and_times(groups: Any, time: Any, rows: int, used: Array) -> tuple[Given, Given]:
    """Those of the `used` rows."""
    codes = _read_groups(groups, rows, used)
    return codes, _read_times(time, rows, used, isinstance(codes, np.ndarray))


def _read_groups(labels: Any, rows: int, used: Array) -> Given:
    """The `used` rows' groups, as codes. None and False stay as they are."""
    if labels is None or labels is False:
        return labels
    cells = _one_for_each_row("groups", labels, rows)[used]
    if cells.dtype.kind in "OUST":
        is_gap = np.array([is_absent(each) or not str(each).strip() for each in cells.tolist()])
    else:
        is_gap = cells != cells
    require_no_gaps("groups", is_gap, lambda row: row_label(labels, used[row]))
    codes = codes_of(np.array([*map(str, cells)]) if cells.dtype.kind == "O" else cells)
    if not codes.any():
        raise ValueError("all rows are in one group, so none is independent of another")
    return codes


def _read_times(values: Any, rows: int, used: Array, has_groups: bool) -> Given:
    """The `used` rows' times, as numbers. None and False stay as they are."""
    if values is None or values is False:
        return values
    cells = _one_for_each_row("time", values, rows)
    is_typed = (has(values, "dt") or has(values, "type")) and not is_category(values)
    try:
        reading, times = learn_column(values if is_typed else cells, insist=True)
    except CellError as error:
        raise ValueError(f"time {error} in {row_label(values, error.row)}") from None
    if reading.kind not in ("number", "date"):
        raise ValueError(
            f"time must hold numbers or dates such as 2024-01-31, not values such as {cells[0]!r}"
        )
    require_no_gaps("time", ~np.isfinite(times[used]), lambda row: row_label(values, used[row]))
    if (count := len(np.unique(times[used]))) < FEWEST_UNITS:
        if has_groups:  # The order of so few visits adds nothing.
            return False
        raise ValueError(f"time needs at least {FEWEST_UNITS} different values, but has {count}")
    return np.asarray(times[used])


def _one_for_each_row(name: str, given: Any, rows: int) -> Array:
    cells = as_cells(given)
    if cells.shape not in ((rows,), (rows, 1)):
        hint = f"; pass the column itself, as in X[{given!r}]" if isinstance(given, str) else ""
        raise ValueError(f"X has {rows} rows, but {name} has shape {cells.shape}{hint}")
    return cells.ravel()


def require_no_gaps(name: str, is_gap: Array, place: Callable[[int], str]) -> None:
    if is_gap.any():
        raise ValueError(
            f"{name} is missing in {is_gap.sum()} of the rows, first in "
            f"{place(int(is_gap.argmax()))}; fill it in, or leave those rows out"
        )


def require_aligned(X: Any, **others: Any) -> None:
    """Rows are matched by position. pandas would match these by label, and get other pairs."""
    for name, other in others.items():
        if is_pandas(X) and is_pandas(other) and not X.index.equals(other.index):
            ours, theirs = X.index, other.index
            if len(ours) == len(theirs) and ours.isin(theirs).all() and theirs.isin(ours).all():
                raise ValueError(
                    f"X and {name} have the same index labels in different orders; align them, "
                    f"as in {name}.loc[X.index], or pass {name}.to_numpy() to match by position"
                )


def may_depend(table: Table, y: Array) -> bool:
    """A first check, for methods so fast that `describe_rows` would take most of their time."""
    if is_sparse(table.values) or ((table.columns or table.readings) and has_labels(table)):
        return True
    with np.errstate(all="ignore"):
        head = y[:_QUICK_ROWS] - y[0]
        head = head - head.sum() / len(head)
        some = table.values[:: 1 + len(y) // _QUICK_ROWS, -_QUICK_COLUMNS:]
        keys = (some * _MIX[: some.shape[1]]).sum(axis=1)
        keys.sort()
        is_alike = head[1:] @ head[:-1] > 3 * (head @ head) / len(head) ** 0.5
    return bool(is_alike or not (keys[1:] > keys[:-1]).all())


def has_labels(table: Table) -> bool:
    """Whether a column is a date, or looks like an identifier."""
    kinds = _with_timestamps(table)
    return bool(_are_named(table).any() or (kinds == DATE).any() or kinds.max() >= MANY_LEVELS)


def _are_named(table: Table) -> Array:
    """Which columns are named like identifiers, or were set aside as such."""
    is_named = np.zeros(table.shape[1], bool)
    is_named[[at for at, name in enumerate(table.columns) if _NAMED.search(str(name))]] = True
    is_named[list(table.identifiers)] = True
    return is_named


def _with_timestamps(table: Table) -> Array:
    """The columns' kinds, with numbers that stand for dates as dates."""
    kinds = table.kinds.copy()
    for at, name in enumerate(table.columns):
        if _TIMESTAMP.search(str(name)) and not kinds[at]:
            kinds[at] = DATE * (np.fmin.reduce(dense(table.values[:, [at]]), None) > _EARLIEST)
    return kinds


def describe_rows(table: Table, target: Target, groups: Given, times: Given) -> Structure:
    rows = len(table)
    if groups is False or (groups is not None and groups.max() + 1 == rows):
        if times is None or times is False:
            return Structure.independent(rows)
        groups = False
    target = _most_persistent(target) if target.parts else target
    data = Data(table.values, _with_timestamps(table), target.values, target.task)
    found = infer(data, table.identifiers, _are_named(table), groups, times)
    structure = found.structure
    if not structure.is_correlated and structure.copies is None:
        return structure
    size = effective_size(data.components(np.arange(rows))[:3], structure)
    return replace(structure, efficiency=size / rows, note=_note(found, table.names, size))


def _most_persistent(target: Target) -> Target:
    """Of several targets, the one most like its neighbours. A gap takes the value before it."""
    assert target.is_label is not None
    some = np.arange(0, len(target.parts), 1 + len(target.parts) // _MOST_TRIED)
    outputs, owners = scaled(
        target.values[runs_of(len(target.values))[:, None], some], target.is_label[some]
    )
    likeness = np.vecdot(outputs[:, 1:], outputs[:, :-1]) / (np.vecdot(outputs, outputs) + 1e-9)
    one, rows = target.only(int(some[owners[likeness.argmax()]]))
    before = np.searchsorted(rows, np.arange(len(target.values)), "right") - 1
    return one.rows(np.maximum(before, 0))


def _note(found: Inferred, names: list[str], size: float) -> str:
    structure, parts = found.structure, []

    def named(origin: int | str, given: str, order: str, column: str) -> str:
        if isinstance(origin, int):
            return f"{column} {names[origin]!r}"
        return given if origin == "given" else order

    by = named(found.groups_from, "as given", "with their neighbours", "by the value of")
    if structure.groups is not None:
        parts.append(f"grouped {by} ({structure.groups.max() + 1:,} groups)")
    if structure.times is not None:
        what = "a time series"
        if structure.series is not None:
            what = f"{structure.series.max() + 1} time series ({by})"
        order = named(found.times_from, "of the given times", "of the table", "of")
        parts.append(f"taken as {what} in the order {order}")
    if structure.copies is not None:
        count = len(structure) - len(structure.originals)
        parts.append(f"grouped with their copies (rows that repeat an earlier one: {count:,})")
    return (
        f"Rows were {', and '.join(parts)}. The {len(structure):,} rows are worth about "
        f"{float(f'{size:.2g}') if structure.is_correlated else size:,.0f} independent ones."
    )
