"""The steps from a record to what the commands fit, in their order."""

from argparse import Namespace
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from minigate.autograd import Array
from minigate.estimators.notes import set_aside_notes
from minigate.table import Table, read_job
from minigate.table.cells import NUMBERS
from minigate.table.rows import require_no_gaps
from minigate.table.text import listed, no_such_column

from ..reading import Column, Record, about, flags, read_record
from ..terminal import note
from .columns import Interpreter
from .plain import Meaning
from .rows import ends_in_totals, rows_of_data
from .suspects import code_notes, identifiers
from .target import (
    is_absent,
    several_targets,
    survival_hint,
    task_and_guess,
    task_given,
    time_and_event,
    values_of,
)


@dataclass(frozen=True)
class Cleaned:
    X: Table
    y: Any  # For survival, the time and the event. Several are a `Target`, and none is None.
    task: str
    set_aside: dict[str, str]
    notes: list[str]
    groups: Array | None  # If the user named them.
    record: Record | None  # For --output: all rows of data, with a target or without.

    def facts(self) -> dict[str, Any]:
        rows, columns = self.X.shape
        return {"task": self.task, "rows": rows, "columns": columns, "set_aside": self.set_aside}


@dataclass(frozen=True)
class Parsed:
    """The rows that have a target, with every column but it and the ignored ones."""

    table: Table
    y: Any
    given: dict[str, Any]  # The groups and the times.
    key: str
    notes: list[str]
    record: Record | None


def load(options: Namespace) -> Cleaned:
    """The notes go to standard error."""
    task, parsed = task_given(options), parse(options)
    with about(options.file):
        cleaned = _with_candidates(parsed, task, options)
    for line in set_aside_notes(cleaned.set_aside):
        note(f"{line} --keep overrides that.")
    for line in cleaned.notes:
        note(line)
    return cleaned


def parse(options: Namespace) -> Parsed:
    record = read_record(options)
    with about(options.file):
        targets, others = _named_columns(record, options)
        data = rows_of_data(record, (targets or others)[0])
        interpret = Interpreter(data, options)
        used = _with_a_target(data, targets, interpret)
        needed = {*options.targets, options.event, options.groups, options.time}
        needed = {*record.by_name} if options.output else needed
        table, notes = interpret.table(used, others + targets, needed)
        if ends_in_totals(table.values):
            notes.append(f"Left out {used.place(-1)}, which holds the sums of those above.")
            data, used = data.only(data.rows != used.rows[-1]), used.only(slice(-1))
            table = table.rows(np.arange(len(used.rows)))
        meanings = [
            Meaning(table.readings.get(at, NUMBERS), table.values[:, at].copy())
            for at in range(len(others), table.shape[1])
        ]
        y: Any = None
        if options.event:
            y = time_and_event(used, targets, *map(values_of, meanings))
        elif len(targets) > 1:
            y = several_targets(meanings, options.task, options.targets)
        elif targets:
            y = values_of(meanings[0])
        given = {name: _describing(used, name, interpret) for name in ("groups", "time")}
    notes = [*dict.fromkeys([*used.notes, *notes, *code_notes(table)])]
    unnamed = [(at, each) for at, each in enumerate(record.columns, 1) if not each.name]
    if places := [at for at, each in unnamed if flags(pc.not_equal(used.texts(each), "")).any()]:
        notes.append(
            f"Columns left out for having no name: {len(places)}, first column {places[0]}."
        )
    table = table.only(np.arange(len(others)))
    kept = data if options.output else None
    return Parsed(table, y, given, record.key, notes, kept)


def _named_columns(record: Record, options: Namespace) -> tuple[list[Column], list[Column]]:
    for name in (each for each in options.targets if each not in record.by_name):
        fault = no_such_column(name, [*record.by_name])
        hints = {
            "if it is in another file, add --join FILE": not options.join,
            "if variables are in rows, add --transpose": not options.transpose,
            "if the file has no header, add --no-header": name.isdecimal(),
        }
        if not fault.endswith("?"):
            fault = "; ".join([fault, *filter(hints.__getitem__, hints)]) + "."
        raise ValueError(" ".join([fault, *record.notes[:1]]))
    targets = [record.named(name, "--event") for name in (*options.targets, options.event) if name]
    names = {each.name for each in targets}
    for option in "keep", "ignore", "groups", "time":
        given = getattr(options, option)
        for name in given if isinstance(given, list) else filter(None, [given]):
            record.named(name, f"--{option}")
            if name in names or (option == "keep" and name in options.ignore):
                raise ValueError(f"--{option} names {name!r}, which is the target or is ignored")
    names |= {"", *options.ignore} - {options.groups, options.time}
    others = [column for column in record.columns if column.name not in names]
    if not (targets or others):
        raise ValueError("there is no column to choose, as all are ignored")
    return targets, others


def _with_a_target(record: Record, targets: list[Column], interpret: Interpreter) -> Record:
    if len(interpret.options.targets) != 1:
        return _with_any_target(record, targets, interpret)
    for column in targets:
        if len(record.rows) and (absent := is_absent(meaning := interpret(record, column))).any():
            notes = [*meaning.notes]
            notes.append(f"Rows left out for having no {column.name!r}: {absent.sum()}.")
            is_code = any(each.isupper() and len(each) < 6 for each in meaning.reading.labels)
            if is_code and "NA" in record.only(absent).texts(column).unique().to_pylist():
                notes.append("If NA is one of its classes, add --not-missing NA.")
            record = record.only(~absent).noting(*notes)
    if len(record.rows) < 2:
        raise ValueError(f"fewer than 2 rows have both {targets[0].name!r} and another value")
    return record


def _with_any_target(record: Record, targets: list[Column], interpret: Interpreter) -> Record:
    if len(record.rows) < 2:
        raise ValueError("there are fewer than 2 rows")
    absent = np.array([is_absent(interpret(record, column)) for column in targets])
    for column, is_gap in zip(targets, absent, strict=True):
        if np.sum(~is_gap) < 2:
            raise ValueError(f"fewer than 2 rows have the target {column.name!r}")
    if not (targets and (has_none := absent.all(axis=0)).any()):
        return record
    return record.only(~has_none).noting(f"Rows left out for having no target: {has_none.sum()}.")


def _describing(record: Record, option: str, interpret: Interpreter) -> Array | bool | None:
    """The values of `--groups` or `--time`."""
    if not (name := getattr(interpret.options, option)):
        return False if interpret.options.independent else None
    meaning = interpret(record, column := record.by_name[name], as_labels=option == "groups")
    require_no_gaps(option, is_absent(meaning), lambda row: record.place(row, column))
    is_words = option == "time" and meaning.reading.kind not in ("number", "date")
    return np.array(record.texts(column).to_pylist(), object) if is_words else meaning.values


def _with_candidates(parsed: Parsed, task: str, options: Namespace) -> Cleaned:
    table, (task, guess) = parsed.table, task_and_guess(parsed.y, task, options)
    keys = {parsed.key: "an identifier"} if parsed.key in table.names else {}
    set_aside = keys | table.set_aside | identifiers(table)
    set_aside = {name: why for name, why in set_aside.items() if name not in options.keep}
    unused = {*set_aside, *options.ignore, *{options.groups} - {*options.keep}}
    candidates = np.flatnonzero([name not in unused for name in table.names])
    if not len(candidates):
        others = f", as {listed([*set_aside])} were set aside" * bool(set_aside)
        beside = f" beside {listed(options.targets)}" * bool(options.targets)
        raise ValueError(f"there is no column to choose{beside}{others}")
    # An identifier or a row number may show how rows depend, though it is no candidate.
    job = read_job(table, parsed.y, task, **parsed.given, takes_several=True)
    X = replace(job.table, structure=job.structure).only(candidates)
    notes = parsed.notes + _on_gaps(X) + guess
    if job.structure.note:
        notes.append(job.structure.note)
        advice = "If the rows depend otherwise, give --groups, --time or --independent."
        notes += [advice] * (not job.as_given)
    for name in options.targets * (task != "survival"):
        notes += survival_hint(name, X.names + options.targets)
    groups = job.groups if isinstance(job.groups, np.ndarray) else None
    return Cleaned(X, parsed.y, task, set_aside, [*dict.fromkeys(notes)], groups, parsed.record)


def _on_gaps(X: Table) -> list[str]:
    gaps = {X.names[at]: int(np.isnan(X.values[:, at]).sum()) for at in X.gappy}
    for at, reading in X.readings.items():
        if reading.labels[:1] == ("",):
            gaps[X.names[at]] = int(np.sum(X.values[:, at] == 0))
    most_first = listed(sorted(gaps, key=gaps.__getitem__, reverse=True), 5)
    notes = [f"Missing cells: {sum(gaps.values())}, in {most_first}. Their rows are used."]
    return notes if any(gaps.values()) else []
