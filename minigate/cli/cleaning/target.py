"""The target of a file: its values, its task, and for survival the time and the event."""

import re
from argparse import Namespace
from typing import Any

import numpy as np

from minigate.autograd import Array
from minigate.estimators.notes import target_notes
from minigate.table import Target, read_target
from minigate.table.cells import MISSING
from minigate.table.several import read_several

from ..reading import Column, Record
from .plain import Meaning

_FEW_CODES = 20
# As in 1, and in the 1:DECEASED of clinical exports.
_HAPPENED = re.compile(r"(?i)1(\.0)?( ?[:=].*)?|true|t|yes|y|dead|died|death|deceased|event")
_CENSORED = re.compile(r"(?i)0(\.0)?( ?[:=].*)?|false|f|no|n|alive|living|censored")
_FOLLOW_UP = re.compile(r"(?i)^(fu|surv\w*|follow.?up|os|pfs)?[\W_]?(time|months|days)$|^duration$")
_EVENT = re.compile(r"(?i)event|death|died|dead|cens|status")


def task_given(options: Namespace) -> str:
    if options.targets[1:] and options.command == "regress":
        raise ValueError("regress takes one target")
    if len(options.targets) != 1 and (options.event or options.task == "survival"):
        raise ValueError("survival takes one --target, which is the time")
    if not options.targets:
        if options.task != "auto":
            raise ValueError(f"--task {options.task} needs a --target")
        if options.explained is not None and options.k is not None:
            raise ValueError("give -k or --explained, and not both")
        return "reconstruction"
    if getattr(options, "explained", None) is not None:
        raise ValueError("--explained is for --no-target")
    if options.event is None and options.task == "survival":
        raise ValueError("survival needs --event, the column that tells events from censored times")
    if options.event is None:
        return str(options.task)
    if options.task not in ("auto", "survival"):
        raise ValueError(f"--event is for survival, not {options.task}")
    if options.event == options.target:
        raise ValueError("--event and --target name the same column; the target is the time")
    return "survival"


def is_absent(meaning: Meaning) -> Array:
    """Among words, "none" or "-" may be a class, but a spreadsheet's error is none."""
    if meaning.reading.kind != "category":
        return np.isnan(meaning.values)
    gaps = [not t or (t.lower() in MISSING and "#" in t) for t in meaning.reading.labels]
    return np.asarray(np.array(gaps)[meaning.values.astype(np.intp)])


def values_of(meaning: Meaning) -> Array:
    reading, values, _ = meaning
    if reading.kind == "category":
        labels = np.array(reading.labels, object)
        are_amounts = len(labels) > _FEW_CODES and "".join(labels).isdecimal()  # Such as 00 to 59.
        labels = np.where(labels == "", "nan", labels).astype(float) if are_amounts else labels
        return np.asarray(labels[values.astype(np.intp)])
    if reading.kind == "date" and len(np.unique(values)) <= _FEW_CODES:
        return values.astype("datetime64[D]").astype(str).astype(object)
    return values


def several_targets(meanings: list[Meaning], task: str, names: list[str]) -> Target:
    columns = [np.where(is_absent(each), np.nan, values_of(each)) for each in meanings]
    return read_several(columns, names, len(columns[0]), task, np.ones(len(columns[0]), bool))


def task_and_guess(y: Any, task: str, options: Namespace) -> tuple[str, list[str]]:
    """With a note if the task was a guess that could have gone the other way."""
    if y is None or isinstance(y, Target):
        return (task, []) if y is None else (y.task, target_notes(y))
    try:
        target = read_target(y, len(y), task)
    except ValueError as error:
        raise ValueError(f"column {options.target!r}: {error}") from error
    count = 0 if target.classes is None or y.dtype == object else len(target.classes)
    guess = (
        f"The target has {count} whole values, which were taken for classes. "
        "If they are amounts, add --task regression."
    )
    return target.task, [guess] * (count > 2 and task == "auto" and options.command != "regress")


def time_and_event(record: Record, columns: list[Column], times: Array, events: Array) -> Array:
    words, codes = np.unique(events.astype(str), return_inverse=True)
    happened, censored = (
        np.array([bool(form.fullmatch(word)) for word in words])[codes]
        for form in (_HAPPENED, _CENSORED)
    )
    is_time = times >= 0 if times.dtype != object else np.array([t.isdecimal() for t in times])
    for column, is_right, what in (
        (
            columns[1],
            happened | censored,
            "1 or yes for an event, and 0 or no if censored",
        ),
        (columns[0], is_time, "a time that is not negative"),
    ):
        for row in np.flatnonzero(~is_right)[:1]:
            cell, place = record.texts(column)[row].as_py(), record.place(row, column)
            raise ValueError(f"{column.name!r} must be {what}, but {place} has {cell!r}")
    return np.column_stack([times.astype(float), happened])


def survival_hint(target: str, names: list[str]) -> list[str]:
    """Each of a follow-up time and its event leaks the other, unless they are taken together."""
    for name in names:
        for time, event in (target, name), (name, target):
            if _FOLLOW_UP.search(time) and _EVENT.search(event):
                return [
                    f"If {time!r} is the time until {event!r} or the end of follow-up, one leaks "
                    f"the other. For survival, give {time!r} as --target and {event!r} as --event."
                ]
    return []
