"""`keep` and `feature_groups`, from names or positions."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from minigate.selection.constraints import Constraints

from .features import column_names, numbered_names
from .text import no_such_column

_NONE = Constraints(np.arange(0))


def read_constraints(X: Any, keep: Any, groups: Any) -> Constraints:
    """X is a frame or a matrix. Groups that share a column are one group."""
    if keep is None and groups is None:
        return _NONE
    names = column_names(X) or numbered_names(X.shape[1])
    places = {name: at for at, name in enumerate(names)}

    def positions(columns: Any, setting: str) -> list[int]:
        columns = [columns] if isinstance(columns, str | Integral) else columns
        if not isinstance(columns, Iterable):
            raise ValueError(f"{setting} must list columns by name or position, not {columns!r}")
        return [_position(column, places, setting) for column in columns]

    kept = np.unique(np.array([] if keep is None else positions(keep, "keep"), np.intp))
    if groups is None:
        return Constraints(kept)
    lists = list(groups) if isinstance(groups, Iterable) else [groups]
    if any(isinstance(each, str) or not isinstance(each, Iterable) for each in lists):
        raise ValueError(f"feature_groups must be a list of lists of columns, not {groups!r}")
    group = np.arange(len(names))
    for members in lists:
        if len(joined := group[positions(members, "feature_groups")]):
            group[np.isin(group, joined)] = joined.min()
    return Constraints(np.flatnonzero(np.isin(group, group[kept])), group)


def _position(column: Any, places: dict[str, int], setting: str) -> int:
    if isinstance(column, str):
        if column not in places:
            raise ValueError(f"{setting}: {no_such_column(column, list(places))}")
        return places[column]
    if isinstance(column, bool | np.bool_) or not isinstance(column, Integral):
        raise ValueError(f"{setting} must list columns by name or position, not {column!r}")
    if not -len(places) <= int(column) < len(places):
        raise ValueError(f"{setting} has position {column}, but X has {len(places)} columns")
    return int(column) % len(places)
