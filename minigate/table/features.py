"""X, from an array, a list of rows or a data frame. No frame library is imported."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
lazy from scipy.sparse import csc_array

from minigate.autograd import Array
from minigate.stats.mixed import DATE, Expansion
from minigate.stats.ranks import slices
from minigate.stats.sparse import dense, is_sparse, owners
from minigate.stats.structure import Structure

from .cells import NUMBERS, CellError, Reading, learn_column, read_column
from .frames import (
    are_plain,
    as_cells,
    column_labels,
    has,
    is_frame,
    plain_numbers,
    row_label,
    take_columns,
)
from .memory_maps import safe_to_share
from .text import listed

MAX_DENSE_CELLS = 100_000_000
_NO_COLUMNS = np.arange(0)


class _NotNumbers(ValueError, TypeError):
    """scikit-learn's contract asks for a TypeError."""


@dataclass(frozen=True, eq=False)
class Table:
    """X once it has been read. It can stand wherever X does."""

    values: Array  # As stats/mixed.py describes. A column that was set aside holds zeros.
    columns: Sequence[Any] = ()  # A frame's labels.
    readings: dict[int, Reading] = field(default_factory=dict)  # Except those of plain numbers.
    gappy: Array = field(default_factory=_NO_COLUMNS.copy)  # The columns that may hold NaN.
    # The codes of identifiers that were set aside but repeat, and so may show the groups.
    identifiers: dict[int, Array] = field(default_factory=dict)
    structure: Structure | None = None  # If it is settled, so that every fit on a part follows it.

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @cached_property
    def names(self) -> list[str]:
        return column_names(self) or numbered_names(self.shape[1])

    @cached_property
    def kinds(self) -> Array:
        kinds = np.zeros(self.shape[1], np.intp)
        for column, reading in self.readings.items():
            kinds[column] = DATE if reading.kind == "date" else len(reading.labels)
        return kinds

    @property
    def set_aside(self) -> dict[str, str]:
        """The reason for each such column, by its name."""
        return {self.names[at]: each.reason for at, each in self.readings.items() if each.reason}

    def rows(self, chosen: Array) -> Table:
        values = self.values[chosen]
        gappy = self.gappy[np.isnan(dense(values[:, self.gappy])).any(axis=0)]
        identifiers = {at: codes[chosen] for at, codes in self.identifiers.items()}
        structure = None if self.structure is None else self.structure.take(chosen)
        return Table(values, self.columns, self.readings, gappy, identifiers, structure)

    def only(self, chosen: Array) -> Table:
        numbered = enumerate(chosen.tolist() if self.readings else [])
        places = [(new, old) for new, old in numbered if old in self.readings]
        readings = {new: self.readings[old] for new, old in places}
        identifiers = {new: self.identifiers[old] for new, old in places if old in self.identifiers}
        structure = None if self.structure is None else self.structure.for_columns(chosen)
        gappy = np.flatnonzero(np.isin(chosen, self.gappy))
        is_run = len(chosen) and np.all(np.diff(chosen) == 1)  # Then nothing need be copied.
        values = self.values[:, slice(chosen[0], chosen[-1] + 1) if is_run else chosen]
        names = [self.names[at] for at in chosen]
        return Table(values, names, readings, gappy, identifiers, structure)

    def dense(self) -> Table:
        if not is_sparse(self.values):
            return self
        if self.shape[0] * self.shape[1] > MAX_DENSE_CELLS:
            raise ValueError(
                f"this method needs X dense, and makes it so only up to {MAX_DENSE_CELLS:,} cells; "
                f"for a sparse X of {self.shape[0]:,} × {self.shape[1]:,}, narrow it first with "
                "GateSelector or FilterSelector"
            )
        return replace(self, values=dense(self.values))

    def expansion(self) -> Expansion:
        return Expansion.learn(self.values, self.kinds, self.gappy)

    def input_names(self, expansion: Expansion) -> list[str]:
        """A name for each input of a linear model."""
        names = []
        for column, name in enumerate(self.names):
            if len(levels := expansion.levels.get(column, _NO_COLUMNS)):
                labels = [self.readings[column].labels[level] or "(missing)" for level in levels]
                labels += ["(any rarer)"] * bool(len(expansion.pooled[column]))
                names += [f"{name} = {label}" for label in labels]
            else:
                names += [name, f"{name} is missing"][: expansion.blocks.sizes[column]]
        return names


class Learned:
    """What the columns of a table hold, as they are read in any order."""

    def __init__(self) -> None:
        self.readings: dict[int, Reading] = {}
        self.identifiers: dict[int, Array] = {}

    def add(self, column: int, reading: Reading, values: Array) -> Array:
        """Returns the values that the table stores."""
        if reading != NUMBERS:
            self.readings[column] = reading
        if reading.kind != "set aside":
            return values
        if 0 < np.nanmax(values, initial=0) < 0.99 * len(values):
            self.identifiers[column] = values
        return np.zeros(len(values))

    def table(self, values: Array, labels: Sequence[Any], gappy: Array) -> Table:
        readings = dict(sorted(self.readings.items()))
        return Table(values, labels, readings, gappy, dict(sorted(self.identifiers.items())))


def column_names(X: Any) -> list[str] | None:
    """A data frame's labels, as text."""
    names = [str(label) for label in column_labels(X)]
    if len(set(names)) < len(names):
        name, count = Counter(names).most_common(1)[0]
        raise ValueError(f"X has {count} columns named {name!r}")
    return names or None


def numbered_names(columns: int) -> list[str]:
    """For columns that have no names of their own."""
    return [f"x{column}" for column in range(columns)]


def as_rows(X: Any) -> Any:
    """X as a frame or a matrix, dense or sparse, whatever its cells hold. Neither is copied."""
    if is_sparse(X) and X.ndim == 2:
        return X if X.format in ("csr", "csc") else X.tocsr()
    if has(X, "collect"):
        raise ValueError("X is a lazy frame; pass X.collect()")
    if isinstance(X, Table) or is_frame(X):
        return X
    try:
        matrix = np.asarray(X)
    except ValueError as error:
        raise ValueError("the rows of X do not all have the same length") from error
    if matrix.dtype.kind in "US" and isinstance(X, list | tuple):
        matrix = np.array(X, object)  # Or the numbers beside the text would be text too.
    if matrix.ndim != 2:
        hint = ". Reshape your data with X.reshape(-1, 1) if it is one column" * (matrix.ndim == 1)
        raise ValueError(f"X must have rows and columns, but its shape is {matrix.shape}{hint}")
    return as_cells(X) if isinstance(X, np.ma.MaskedArray) else matrix


def with_columns(X: Any, count: int, names: list[str] | None, owner: str) -> Any:
    """X as a frame or a matrix, if it has these columns."""
    X = as_rows(X)
    own_names = column_names(X) if names else None
    if X.shape[1] != count:
        odd = sorted(set(own_names) ^ set(names or ()))[:5] if own_names else []
        raise ValueError(
            f"X has {X.shape[1]} features, but {owner} is expecting {count} features as input"
            + f"; they differ in {listed(odd)}" * bool(odd)
        )
    for position, (name, expected) in enumerate(zip(own_names or [], names or [], strict=False)):
        if name != expected:
            raise ValueError(f"column {position} is {name!r}, but in fit it was {expected!r}")
    return X


def read_table(X: Any, insist: Collection[int] = (), find_gaps: bool = True) -> Table:
    """Learn what each column holds. Those in `insist` are never set aside.

    Without `find_gaps`, a plain matrix is not searched for NaN and infinity.
    """
    X = as_rows(X)
    rows, columns = X.shape
    if rows < 2 or columns < 1:
        count, least = (f"{rows} sample(s)", 2) if columns else ("0 feature(s)", 1)
        raise ValueError(
            f"X needs at least 2 rows and 1 column, but has {count} (shape={X.shape}) "
            f"while a minimum of {least} is required."
        )
    if isinstance(X, Table):
        return X
    if is_sparse(X):
        return _sparse_table(X)
    column_names(X)  # Refuses a repeated name before any work is done.
    learned = Learned()

    def learn(cells: Any, column: int) -> Array:
        return learned.add(column, *learn_column(cells, column in insist))

    values = _matrix(X, None, learn, ())
    gappy = _gappy(X, values, None) if find_gaps or learned.readings else _NO_COLUMNS
    return learned.table(safe_to_share(values), column_labels(X), gappy)


def _sparse_table(X: Any) -> Table:
    if X.dtype.kind not in "biuf":
        raise ValueError("Complex data not supported: X must hold real numbers")
    values: Any = csc_array(X, dtype=np.result_type(X.dtype, np.float32), copy=True)
    values.sum_duplicates()
    values.eliminate_zeros()
    for at in np.flatnonzero(np.isinf(values.data))[:1]:
        where = f"column {owners(values)[at]}, row {values.indices[at]}"
        raise ValueError(f"there is an infinite value in {where}; mark it as missing")
    return Table(values, gappy=np.unique(owners(values)[np.isnan(values.data)]))


def read_again(X: Any, readings: dict[int, Reading], only: Array) -> Array:
    """These columns of a frame or matrix, coded as in the table that gave `readings`."""
    if isinstance(X, Table):
        return dense(X.values[:, only])
    if is_sparse(X):
        return read_again(dense(X[:, only]), {}, np.arange(len(only)))

    def read(cells: Any, column: int) -> Array:
        return read_column(cells, readings.get(column, NUMBERS), lambda: _label(X, column))

    values = _matrix(X, only, read, readings)
    _gappy(X, values, only)
    return values


def read_features(X: Any, only: Array | None = None) -> Array:
    """X as a matrix of finite numbers. To predict, `only` gives the columns that are read."""
    X = as_rows(X)
    if only is None:
        table = read_table(X).dense()
        for column in table.readings:
            raise _NotNumbers(
                f"{_label(X, column)} of X holds text or dates, but here every cell of that "
                "argument must be a number, or a string that spells a number"
            )
        values, gappy = table.values, table.gappy
    else:
        values = read_again(X, {}, only)
        gappy = _gappy(X, values, only)
    for at in gappy:
        row = row_label(X, int(np.isnan(values[:, at]).argmax()))
        label = _label(X, at if only is None else only[at])
        raise ValueError(f"X has a missing value (NaN) in {label}, {row}; fill it or drop it")
    return values


def _matrix(
    X: Any, only: Array | None, read: Callable[[Any, int], Array], special: Collection[int]
) -> Array:
    """Plain numbers are taken all at once, and each other column goes through `read`."""
    positions = np.arange(X.shape[1]) if only is None else only
    is_plain = are_plain(X)
    is_plain[list(special)] = False
    is_plain = is_plain[positions]
    if not len(positions):
        return np.empty((X.shape[0], 0))
    if is_plain.all():
        return plain_numbers(X if only is None else take_columns(X, only))
    values = np.empty((len(X), len(positions)), order="F")
    plain_places = np.flatnonzero(is_plain)
    for some in (plain_places[part] for part in slices(len(plain_places), len(X) // 8 + 1)):
        values[:, some] = plain_numbers(take_columns(X, positions[some]))
    for at in np.flatnonzero(~is_plain):
        column = int(positions[at])
        try:
            values[:, at] = read(take_columns(X, column), column)
        except CellError as error:
            raise ValueError(
                f"{_label(X, column)} {error} in {row_label(X, error.row)}; correct that cell, or "
                "mark it as missing"
            ) from None
    return values


def _gappy(X: Any, values: Array, only: Array | None) -> Array:
    """The columns that hold NaN. An infinite value is an error."""
    if values.dtype.kind != "f":
        return _NO_COLUMNS
    with np.errstate(all="ignore"):  # A sum is the quickest test, and only overflow can fool it.
        suspects = np.flatnonzero(~np.isfinite(np.ones(len(values), values.dtype) @ values))
    if not len(suspects):
        return suspects
    # These two pass over NaN, and copy nothing.
    low, high = (extreme.reduce(values)[suspects] for extreme in (np.fmin, np.fmax))
    for at in suspects[np.isinf(low) | np.isinf(high)]:
        row = row_label(X, int(np.isinf(values[:, at]).argmax()))
        column = _label(X, at if only is None else only[at])
        raise ValueError(f"there is an infinite value in {column}, {row}; mark it as missing")
    return np.asarray(suspects[np.isnan(values.min(axis=0)[suspects])])


def _label(X: Any, column: int) -> str:
    names = column_names(X)
    return f"column {names[column]!r}" if names else f"column {column}"
