"""From the command's options to a table and its target. Whatever is left out gets a note."""

from argparse import Namespace
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from minigate.autograd import Array
from minigate.estimators.summary import set_aside_notes
from minigate.stats.mixed import DATE
from minigate.table import Job, Table, read_job, read_table, read_target
from minigate.table.cells import MISSING
from minigate.table.text import listed, no_such_column

from .dialect import Sheet, tidy
from .files import read_sheet
from .rows import ends_in_totals, table_rows
from .spellings import Speller
from .survival import survival_hint, time_and_event
from .suspects import identifiers, likely_codes
from .terminal import note

_FEW_CODES = 20


@dataclass(frozen=True)
class Cleaned:
    X: Table
    y: Array  # For survival, the time and the event.
    task: str
    set_aside: dict[str, str]
    notes: list[str]
    sheet: Sheet
    lines: pd.Index  # Of all rows of data, with a target or without.
    groups: Array | None  # If the user named them.

    def facts(self) -> dict[str, Any]:
        rows, columns = self.X.shape
        return {"task": self.task, "rows": rows, "columns": columns, "set_aside": self.set_aside}


def load(options: Namespace) -> Cleaned:
    """The notes go to standard error. The names in `options` are tidied."""
    options.target, options.event = tidy(options.target), options.event and tidy(options.event)
    options.keep, options.ignore = ([*map(tidy, names)] for names in (options.keep, options.ignore))
    options.groups, options.time = (name and tidy(name) for name in (options.groups, options.time))
    if options.event is not None:
        if options.task not in ("auto", "survival"):
            raise ValueError(f"--event is for survival, not {options.task}")
        if options.event == options.target:
            raise ValueError("--event and --target name the same column; the target is the time")
        options.task = "survival"
    elif options.task == "survival":
        raise ValueError("survival needs --event, the column that tells events from censored times")
    try:
        cleaned = _clean(read_sheet(options), options)
    except ValueError as error:
        name = "standard input" if options.file == "-" else options.file
        raise ValueError(f"{name}: {str(error).strip()}") from error
    for line in set_aside_notes(cleaned.set_aside):
        note(f"{line} --keep overrides that.")
    for line in cleaned.notes:
        note(line)
    return cleaned


def _rows_of_data(
    sheet: Sheet, targets: list[str], options: Namespace
) -> tuple[pd.DataFrame, pd.Index, list[str]]:
    """The rows that have a target, respelled; the lines of all rows of data; and notes."""
    frame, notes = _named_columns(sheet, targets, options)
    texts = [str(name) for name, dtype in frame.dtypes.items() if _is_text(frame, str(name), dtype)]
    is_data, said = table_rows(frame, texts)
    frame = frame if is_data.all() else frame[is_data]
    # With the targets last, the other columns can later be taken without a copy.
    ignored = [name for name in options.ignore if name not in (options.groups, options.time)]
    frame = frame[[*frame.columns.drop([*ignored, *targets]), *targets]]
    speller = Speller(options.missing, sheet.decimal, sheet.separator, options.dates)
    if speller.missing_numbers:
        frame = frame.mask(frame.isin(speller.missing_numbers))
    frame = frame.assign(**{name: speller(frame[name]) for name in texts if name in frame})
    lines, notes = frame.index, notes + said + speller.notes
    for name in targets:
        if (is_absent := _is_absent(frame[name])).any():
            notes.append(f"Rows left out for having no {name!r}: {is_absent.sum()}.")
            if sheet.is_text and frame[name].astype(str).str.fullmatch("[A-Z]{2,5}").any():
                notes.append("If NA is one of its classes, add --not-missing NA.")
            frame = frame[~is_absent]
    if len(frame) < 2:
        raise ValueError(f"fewer than 2 rows have both {options.target!r} and another value")
    return frame, lines, notes


def _clean(sheet: Sheet, options: Namespace) -> Cleaned:
    targets = [options.target] + [options.event] * (options.event is not None)
    frame, lines, notes = _rows_of_data(sheet, targets, options)
    table = read_table(frame, np.flatnonzero(frame.columns.isin(targets + options.keep)).tolist())
    if ends_in_totals(table.values):
        notes.append(
            f"Left out {lines.name} {frame.index[-1]}, which holds the sums of those above."
        )
        lines, frame = lines.drop(frame.index[-1:]), frame.iloc[:-1]
        table = table.rows(np.arange(len(frame)))
    for code, names in likely_codes(table).items():
        notes.append(
            f"{code} looks like a code for a missing value, in {listed(names, 5)}. "
            f"It was read as a number; if it is a code, add --missing {code}"
        )

    columns = [_target(table, name, frame.index) for name in targets]
    y = time_and_event(*columns) if len(columns) == 2 else columns[0].to_numpy()
    task, guess = _task(y, options)
    set_aside = table.set_aside | identifiers(table)
    set_aside = {k: why for k, why in set_aside.items() if k not in targets + options.keep}
    unused = [*targets, *set_aside, *options.ignore, *{options.groups} - {*options.keep}]
    if frame.columns.isin(unused).all():
        others = f", as {listed([*set_aside])} were set aside" * bool(set_aside)
        raise ValueError(f"there is no column to choose beside {options.target!r}{others}")
    # An identifier or a row number may show how rows depend, though it is no candidate.
    job = _described(table.only(np.arange(table.shape[1] - len(targets))), y, task, frame, options)
    X = replace(job.table, structure=job.structure)
    X = X.only(np.flatnonzero(~frame.columns.isin(unused)))
    notes += _on_gaps(X) + guess
    if job.structure.note:
        notes.append(job.structure.note)
        if not job.as_given:
            notes.append("If that is wrong, give --groups, --time or --independent.")
    notes += survival_hint(options.target, X.names) if len(targets) == 1 else []
    return Cleaned(
        X,
        y,
        task,
        set_aside,
        notes,
        sheet,
        lines,
        job.groups if isinstance(job.groups, np.ndarray) else None,
    )


def _described(table: Table, y: Array, task: str, frame: pd.DataFrame, options: Namespace) -> Job:
    otherwise = False if options.independent else None
    groups, time = (frame[name] if name else otherwise for name in (options.groups, options.time))
    return read_job(table, y, task, groups=groups, time=time)


def _named_columns(
    sheet: Sheet, targets: list[str], options: Namespace
) -> tuple[pd.DataFrame, list[str]]:
    frame, notes = sheet.frame, list(sheet.notes)
    named = {"event": targets[1:], "keep": options.keep, "ignore": options.ignore}
    for option, names in (named | {"groups": [options.groups], "time": [options.time]}).items():
        for name in filter(None, names):
            if name not in frame.columns:
                raise ValueError(f"--{option}: {no_such_column(name, [*frame.columns])}")
            if option != "event" and name in targets + options.ignore * (option == "keep"):
                raise ValueError(f"--{option} names {name!r}, which is the target or is ignored")
    if "" in frame.columns:
        if frame[[""]].notna().any(axis=None):
            notes.append("Left out the columns that have no name.")
        frame = frame.drop(columns="")
    return frame, notes


def _is_text(frame: pd.DataFrame, name: str, dtype: Any) -> bool:
    if dtype.kind != "O":
        return False
    return pd.api.types.infer_dtype(getattr(dtype, "categories", frame[name])) == "string"


def _is_absent(cells: pd.Series) -> Array:
    """Among numbers, any spelling of "missing" is. Among words, "none" or "-" may be a class."""
    if cells.dtype.kind != "O":
        return cells.isna().to_numpy()
    words = {str(each).lower() for each in cells.dropna().unique()} - MISSING
    are_numbers = len(words) > 2 and not np.isnan(pd.to_numeric([*words], errors="coerce")).any()
    spellings = MISSING if are_numbers else ["", *(each for each in MISSING if "#" in each)]
    return (cells.isna() | cells.astype(str).str.lower().isin(spellings)).to_numpy()


def _target(table: Table, name: str, lines: pd.Index) -> pd.Series:
    column = table.names.index(name)
    values = table.values[:, column]
    if table.kinds[column] > 0:
        labels = np.array(table.readings[column].labels, object)
        are_amounts = len(labels) > _FEW_CODES and all(
            map(str.isdigit, labels)
        )  # Such as 00 to 59.
        values = (labels.astype(float) if are_amounts else labels)[values.astype(np.intp)]
    elif table.kinds[column] == DATE and len(np.unique(values)) <= _FEW_CODES:
        values = values.astype("datetime64[D]").astype(str).astype(object)
    return pd.Series(values, lines, values.dtype, name)


def _task(y: Array, options: Namespace) -> tuple[str, list[str]]:
    """The task, and a note if it was a guess that could have gone the other way."""
    try:
        target = read_target(y, len(y), options.task)
    except ValueError as error:
        raise ValueError(f"column {options.target!r}: {error}") from error
    count = 0 if target.classes is None or y.dtype == object else len(target.classes)
    guess = (
        f"The target has {count} whole values, which were taken for classes. "
        "If they are amounts, add --task regression."
    )
    is_guess = count > 2 and options.task == "auto" and options.command != "regress"
    return target.task, [guess] * is_guess


def _on_gaps(X: Table) -> list[str]:
    gaps = {X.names[at]: int(np.isnan(X.values[:, at]).sum()) for at in X.gappy}
    for at, reading in X.readings.items():
        if reading.labels[:1] == ("",):
            gaps[X.names[at]] = int(np.sum(X.values[:, at] == 0))
    count, most_first = sum(gaps.values()), sorted(gaps, key=gaps.__getitem__, reverse=True)
    return [f"Missing cells: {count}, in {listed(most_first, 5)}. Their rows are used."] * bool(
        count
    )
