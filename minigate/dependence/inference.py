"""Copies first, then groups and time among the originals: whichever the user did not give."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from minigate.autograd import Array
from minigate.encoding import Data
from minigate.stats.structure import FEWEST_GROUPS, Structure, codes_of

from .copies import find_copies
from .glance import Glance
from .groups import find_groups, series_labels
from .series import Order, find_runs, find_series, is_harmless

type Given = Array | Literal[False] | None  # An entry for each row; False for none; None to infer.

_MOST_NAMED = 16


@dataclass(frozen=True)
class Labels:
    """An entry for each row, and where they came from."""

    values: Array
    column: int | None = None  # The glance's column that holds them, if one does.
    source: Literal["given", "column", "order"] = "column"


@dataclass(frozen=True)
class Inferred:
    structure: Structure
    groups_from: int | str  # The column of X that showed them, or else "given" or "order".
    times_from: int | str


def infer(
    data: Data, set_aside: dict[int, Array], is_named: Array, groups: Given, times: Given
) -> Inferred:
    """`set_aside` has the codes of identifiers that X lacks. `is_named` marks likely ones."""
    table = Glance.at(data, set_aside, np.flatnonzero(is_named)[:_MOST_NAMED])
    rows, copies, is_named = np.arange(len(data.y)), find_copies(table), is_named[table.columns]
    originals = Structure(rows, copies=copies).originals
    glance = table if copies is None else table.only(originals)
    # The search sees the originals alone, and each copy then follows its original.
    source = rows if copies is None else np.argsort(copies[originals])[copies]
    given = (each[originals] if isinstance(each, np.ndarray) else each for each in (groups, times))
    by_group, by_time = _groups_and_times(glance, is_named, *given)

    def codes(found: Labels | None, given: Given) -> Array | None:
        if isinstance(given, np.ndarray):
            return codes_of(given)
        return codes_of(found.values[source]) if found else None

    def origin(found: Labels | None) -> int | str:
        if found and found.source == "column":
            return int(table.columns[found.column])
        return found.source if found else ""

    group_codes, time_codes, series = codes(by_group, groups), codes(by_time, times), None
    if copies is not None and group_codes is not None:
        copies = codes_of(copies * len(rows) + group_codes)
    identifier = clock = None
    if by_group and by_time and _are_series(by_group, by_time):
        group_codes, series = None, group_codes
    elif by_group and (at := by_group.column) is not None and _holds_labels(glance, at, is_named):
        identifier = None if table.columns[at] in set_aside else int(table.columns[at])
    if by_time and (at := by_time.column) is not None:
        clock = int(table.columns[at]) if table.is_date[at] or by_time.source == "given" else None
    if copies is not None and copies.max() + 1 == len(rows):
        copies = None
    structure = Structure(rows, group_codes, time_codes, series, copies, identifier, clock)
    return Inferred(structure, origin(by_group), origin(by_time))


def _groups_and_times(
    glance: Glance, is_named: Array, groups: Given, times: Given
) -> tuple[Labels | None, Labels | None]:
    by_group = by_time = None
    if isinstance(groups, np.ndarray):
        by_group = Labels(groups, _column_of_groups(glance, groups), "given")
    if isinstance(times, np.ndarray):
        is_same = (glance.values == times[glance.rows]).all(axis=1)
        by_time = Labels(times, int(is_same.argmax()) if is_same.any() else None, "given")

    def order_within(groups: Array | None) -> Order | None:
        return None if times is False else find_series(glance, groups, times)

    order = order_within(by_group.values if by_group else None) if times is None else None
    if groups is None:
        clock = by_time.values if by_time else order.times if order else np.arange(len(glance.y))
        at = find_groups(glance, is_named, np.argsort(clock[glance.rows], kind="stable"))
        if at is not None:
            labels = _each_gap_alone(glance.column(at))
            twin = None if glance.is_whole[at] else _column_of_groups(glance, labels)
            by_group = Labels(labels, at if twin is None else twin)
            order = order_within(by_group.values) if times is None else None
        elif (
            at := series_labels(glance, is_named, by_time.values if by_time else None)
        ) is not None:
            labels = codes_of(glance.column(at))
            joined, apart = order or order_within(None), order_within(labels)
            if apart and (not joined or apart.autocorrelation > joined.autocorrelation):
                by_group, order = Labels(labels, at), apart
    if order and not by_time:
        by_time = Labels(order.times, order.column, "order" if order.column is None else "column")
    if groups is None and not by_group and by_time and by_time.source == "order":
        if is_harmless(glance):
            return None, None
        runs = find_runs(glance)
        return (None, by_time) if runs is None else (Labels(runs, source="order"), None)
    return by_group, by_time


def _are_series(by_group: Labels, by_time: Labels) -> bool:
    """Whether the groups are too few to be compared, and each is a series of its own."""
    count, periods = (len(np.unique(each.values)) for each in (by_group, by_time))
    is_meant = by_group.source == "column" or by_time.source != "order"
    return count < FEWEST_GROUPS and periods > count and is_meant


def _column_of_groups(glance: Glance, groups: Array) -> int | None:
    """One of whole numbers or labels that forms the same groups."""
    _, first, codes = np.unique(groups[glance.rows], return_index=True, return_inverse=True)
    is_same = (glance.values == glance.values[:, first[codes]]).all(axis=1)
    is_same &= (glance.levels == len(first)) & glance.is_whole
    return int(is_same.argmax()) if is_same.any() else None


def _each_gap_alone(labels: Array) -> Array:
    return np.asarray(np.unique(labels, return_inverse=True, equal_nan=False)[1])


def _holds_labels(glance: Glance, at: int, is_named: Array) -> bool:
    """A measurement that each subject keeps also shows the groups, but is no identifier."""
    half_span = np.nanmax(glance.values[at]) / 2 - np.nanmin(glance.values[at]) / 2
    return bool(glance.is_whole[at] and (is_named[at] or half_span < glance.levels[at]))
