"""A survival table's time and event columns."""

import re

import numpy as np
import pandas as pd

from minigate.autograd import Array

_EVENTS = {"1": 1, "1.0": 1, "true": 1, "yes": 1, "0": 0, "0.0": 0, "false": 0, "no": 0}
_FOLLOW_UP = re.compile(r"(?i)^(fu|surv\w*|follow.?up|os|pfs)?[\W_]?(time|months|days)$|^duration$")
_EVENT = re.compile(r"(?i)event|death|died|dead|cens|status")


def time_and_event(times: pd.Series, events: pd.Series) -> Array:
    happened = events.astype("string").str.casefold().map(_EVENTS)
    _require(
        happened.notna(), events, "1, true or yes for an event, and 0, false or no if censored"
    )
    numbers = pd.to_numeric(times, errors="coerce").astype(float)
    _require(numbers >= 0, times, "a time that is not negative")
    return np.column_stack([numbers, happened.astype(float)])


def _require(is_right: pd.Series, cells: pd.Series, what: str) -> None:
    if not is_right.all():
        line, cell = next(iter(cells[~is_right].items()))
        cell = f"{cell:g}" if isinstance(cell, float) else cell
        raise ValueError(
            f"{cells.name!r} must be {what}, but {cells.index.name} {line} has '{cell}'"
        )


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
