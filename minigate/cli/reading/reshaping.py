"""`--transpose` and `--join`. Both move cells, and change none."""

from argparse import Namespace
from collections import Counter
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minigate.table.text import listed

from ..arguments import tidy
from .record import Cells, Column, Record, flags, is_text, require_size, typed

_KEYS_WITHIN = 12  # Columns.


def transposed(record: Record, target: str) -> Record:
    """The first column of text, or else the first, names the variables."""
    first, source = record.columns[0], record.columns[0].source
    if source.kind == "Parquet":  # pandas stores its index last.
        first = next((each for each in record.columns if is_text(each.stored)), first)
    samples = [each for each in record.columns if each is not first]
    height, headings = len(record.rows), record.texts(first).to_pylist()
    require_size(len(samples), height)
    if height and len({each.stored.type for each in samples}) == 1 and source.kind != "workbook":
        flat = pa.concat_arrays([chunk for each in samples for chunk in each.stored.chunks])
        columns = [flat.take(np.arange(len(samples)) * height + row) for row in range(height)]
    else:
        cells = (each.stored.to_pylist() for each in samples)
        columns = [typed(row) for row in zip(*cells, strict=True)]
    places = [at for at, each in enumerate(record.columns, 1) if each is not first]
    turned = replace(source, numbers=np.array(places), unit="column")
    repeated = [name for name, n in Counter(map(tidy, headings)).items() if name and n > 1]
    again = set(repeated)
    headings = [
        f"{heading} ({record.place(row)})" if tidy(heading) in again else heading
        for row, heading in enumerate(headings)
    ]
    key = target if first.name == target else "sample" + "_" * ("sample" in headings)
    named = zip([key, *headings], [typed([s.heading for s in samples]), *columns], strict=True)
    notes = [f"Variables that share a name now have their {source.unit} too: {listed(repeated)}."]
    return Record(
        [
            Column(tidy(heading), heading, cells, turned)
            for heading, cells in named
            if cells.null_count < len(cells)
        ],
        np.arange(len(samples)),
        (*record.notes, *notes[: len(repeated)]),
        key,
    )


class _Key(NamedTuple):
    column: Column
    cells: Cells
    values: Cells  # The different ones.
    are_words: bool


class _Pair(NamedTuple):
    """The first three fields rank it."""

    are_words: bool
    is_named: bool
    count_in_common: int
    ours: _Key
    theirs: _Key


def joined(record: Record, other: Record, options: Namespace) -> Record:
    """Every row of `record`, with the cells of the row of `other` that has its identifier."""
    ours, theirs = _keys(record, other, options)
    found = pc.index_in(ours.cells, theirs.cells, skip_nulls=True)
    is_used = flags(pc.is_in(theirs.cells, ours.values))
    for each in pc.value_counts(theirs.cells.filter(is_used)).to_pylist():
        if each["counts"] > 1:
            raise ValueError(
                f"{each['counts']} rows have the identifier {each['values']!r}; the file in --join "
                "needs one row for each"
            )
    numbers = other.columns[0].source.numbers[np.asarray(found.fill_null(0))]
    source = other.columns[0].source
    source = replace(source, numbers=numbers, unit=f"{options.join}, {source.unit}")
    new = [each for each in other.columns if each.name and each is not theirs.column]
    shared = [each.name for each in new if each.name in record.by_name]
    names = (
        repr(key.column.name) if key.column.name else "the first column" for key in (ours, theirs)
    )
    notes = [
        f"Joined {len(found) - found.null_count} rows, by {' and '.join(dict.fromkeys(names))}."
    ]
    for file, key, is_matched in (
        (options.file, ours, flags(found.is_valid())),
        (options.join, theirs, is_used),
    ):
        if left := key.cells.filter(~is_matched).drop_null().to_pylist():
            notes.append(f"Rows of {file} that have no match: {len(left)}, {listed(left, 5)}.")
    notes += [f"Taken from {options.file}, though in both: {listed(shared)}."] * bool(shared)
    added = [
        replace(each, stored=each.stored.take(found), source=source)
        for each in new
        if each.name not in record.by_name
    ]
    name = ours.column.name if len(ours.values) == len(found) - ours.cells.null_count else ""
    return Record(record.columns + added, record.rows, (*record.notes, *other.notes, *notes), name)


def _key(record: Record, column: Column) -> _Key:
    cells = record.texts(column).cast(pa.string())
    cells = pc.replace_substring_regex(cells, r"^(\d+)\.0$", r"\1")  # Once a float.
    cells = pc.if_else(pc.equal(cells, ""), None, cells)
    values = cells.unique().drop_null()
    are_words = pc.any(pc.match_substring_regex(values[:100], "[^-+0-9.,e]")).as_py()
    return _Key(column, cells, values, bool(are_words))


def _keys(record: Record, other: Record, options: Namespace) -> tuple[_Key, _Key]:
    """Of the columns that could be identifiers, the two that have the most in common."""
    sides = []
    for side, rest, at in (record, other, 0), (other, record, -1):
        columns = side.columns[:_KEYS_WITHIN]
        columns += [c for c in side.columns[_KEYS_WITHIN:] if c.name in rest.by_name][:_KEYS_WITHIN]
        if options.join_on:
            columns = [side.named(options.join_on[at], "--join-on")]
        sides.append([_key(side, each) for each in columns])
    firsts = [next((key for key in side if key.column.name), side[0]) for side in sides]
    pairs = []
    for ours, theirs in product(*sides):
        is_named = ours.column.name == theirs.column.name != "" or bool(options.join_on)
        # Any two columns of numbers have some in common, and row numbers have all.
        are_first = ours is firsts[0] and theirs is firsts[1]
        is_only_one = not (ours.column.name or theirs.column.name or other.columns[2:])
        is_varied = 2 * len(theirs.values) > len(theirs.cells) - theirs.cells.null_count
        if is_named or (is_varied and (ours.are_words or are_first or is_only_one)):
            count = int(flags(pc.is_in(ours.values, theirs.values)).sum())
            half = min(len(ours.values), len(theirs.values)) / 2
            least = 1 if is_named or ours.are_words else half
            if count >= max(1, least):
                pairs.append(_Pair(ours.are_words, is_named, count, ours, theirs))
    most = max((pair.count_in_common for pair in pairs), default=0)
    headings = pa.array([each.name for each in record.columns[1:]], pa.string())
    if not options.join_on and any(
        len(each.values) > 2 and flags(pc.is_in(each.values, headings)).sum() > max(2 * most, 2)
        for each in sides[1]
    ):
        change = "leave out" if options.transpose else "add"
        raise ValueError(f"its rows are the columns of {options.file}; {change} --transpose")
    if not pairs:
        first, second = (listed(side[0].values[:2].to_pylist()) for side in sides)
        raise ValueError(
            f"no identifier, such as {second}, is among those of {options.file}, such as {first}; "
            "--join-on names the columns that hold them"
        )
    best = max((each for each in pairs if 2 * each.count_in_common >= most), key=lambda p: p[:3])
    return best.ours, best.theirs
