"""A survival table's time and event columns."""

from collections.abc import Sequence

import pandas as pd

from .cleaning import Cleaned, clean

_EVENTS = {"1": 1, "1.0": 1, "true": 1, "yes": 1, "0": 0, "0.0": 0, "false": 0, "no": 0}


def clean_survival(frame: pd.DataFrame, time: str, event: str, ignore: Sequence[str]) -> Cleaned:
    if event not in frame.columns:
        raise ValueError(f"there is no column {event!r} for --event")
    if event == time:
        raise ValueError("--event and --target name the same column; the target is the time")
    known = frame[event].notna()
    notes = [f"Rows left out for having no {event!r}: {(~known).sum()}."] * (not known.all())
    table = clean(frame[known], time, [*ignore, event])

    cells = frame.loc[table.X.index, event]
    events = cells.astype("string").str.casefold().map(_EVENTS)
    _require(events.notna(), cells, "1, true or yes for an event, and 0, false or no if censored")
    cells = pd.Series(table.y, name=time)
    times = pd.to_numeric(cells, errors="coerce").astype(float)
    _require(times >= 0, cells, "a time that is not negative")
    return Cleaned(table.X, pd.DataFrame({time: times, event: events}), notes + table.notes)


def _require(is_right: pd.Series, cells: pd.Series, what: str) -> None:
    if not is_right.all():
        line, cell = next(iter(cells[~is_right].items()))
        raise ValueError(f"{cells.name!r} must be {what}, but line {line} has '{cell}'")
