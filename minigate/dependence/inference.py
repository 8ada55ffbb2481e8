"""Copies first, then groups and time among the originals: whichever the user did not give."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from minigate.autograd import Array
from minigate.encoding import Data
from minigate.stats.structure import Structure, codes_of

from .copies import find_copies
from .glance import Glance
from .groups import find_groups
from .series import find_runs, find_series

_MOST_NAMED = 16


@dataclass(frozen=True)
class Inferred:
    structure: Structure
    groups_by: int | None  # The column that showed them, if one did.
    times_by: int | None
    is_time_given: bool
    is_in_runs: bool  # Whether the groups are runs of neighbouring rows.


def infer(
    data: Data, labels: dict[int, Array], is_named: Array, groups: Any, times: Any
) -> Inferred:
    """`groups` and `times` have an entry for each row, or are False for none, or None to infer.

    `labels` has the codes of identifiers that were set aside. `is_named` marks likely identifiers.
    """
    whole = glance = Glance.at(data, labels, np.flatnonzero(is_named)[:_MOST_NAMED])
    rows, copies, is_time_given = np.arange(len(data.y)), find_copies(whole), times is not None
    originals, source = rows, rows
    if copies is not None:
        originals = Structure(rows, copies=copies).originals
        glance, source = whole.only(originals), np.argsort(copies[originals])[copies]

    def series(groups: Any) -> tuple[Any, int | None]:
        found = find_series(glance, groups[originals] if isinstance(groups, np.ndarray) else None)
        return (found[0][source], found[1]) if found else (False, None)

    groups_at, times_at, is_in_runs = None, None, False
    if not is_time_given:
        times, times_at = series(groups)
    if groups is None:
        order = rows if times is False else times
        neighbours = np.argsort(order[originals[glance.rows]], kind="stable")
        groups_at = find_groups(glance, is_named[whole.columns], neighbours)
        groups = False if groups_at is None else _each_gap_alone(whole.whole(groups_at))
        if groups_at is not None and not is_time_given:
            times, times_at = series(groups)
        is_in_order = times is not False and times_at is None and not is_time_given
        if groups is False and is_in_order and (runs := find_runs(glance)) is not None:
            groups, times, is_in_runs = runs[source], False, True
    if is_time_given and times is not False:
        is_same = whole.is_date & (whole.values == times[whole.rows]).all(axis=1)
        times_at = int(is_same.argmax()) if is_same.any() else None
    if copies is not None and groups is not False:
        copies = codes_of(copies * len(rows) + groups)

    groups_by, times_by = (
        None if at is None else int(whole.columns[at]) for at in (groups_at, times_at)
    )
    is_candidate = groups_at is not None and _is_candidate(glance, groups_at, is_named[groups_by])
    structure = Structure(
        rows,
        groups=None if groups is False else groups,
        times=None if times is False else codes_of(times),
        copies=None if copies is None or copies.max() + 1 == len(rows) else copies,
        identifier=groups_by
        if is_candidate and groups_by not in labels and _changes(whole.y, groups)
        else None,
        clock=times_by if times_at is not None and whole.is_date[times_at] else None,
    )
    return Inferred(structure, groups_by, times_by, is_time_given, is_in_runs)


def _each_gap_alone(labels: Array) -> Array:
    return np.asarray(np.unique(labels, return_inverse=True, equal_nan=False)[1])


def _is_candidate(glance: Glance, at: int, is_named: Any) -> bool:
    """Whether it holds labels. A measurement that each subject keeps also shows the groups."""
    half_span = np.nanmax(glance.values[at]) / 2 - np.nanmin(glance.values[at]) / 2
    return bool(glance.is_whole[at] and (is_named or half_span < glance.levels[at]))


def _changes(y: Array, groups: Array) -> bool:
    """Whether the target does, within any group."""
    return bool((y != y[np.unique(groups, return_index=True)[1]][groups]).any())
