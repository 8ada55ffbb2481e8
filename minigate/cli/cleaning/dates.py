"""Dates, as days since 1970 on their local clock; and times of day and durations, as hours."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

import numpy as np

from minigate.autograd import Array

from .numbers import Spelled

_CLOCK = r"(\d+)[:.](\d\d)(?:[:.](\d\d(?:\.\d+)?))? ?([AaPp][Mm])?"
TIME = re.compile(rf"(?:(-?\d+) days?,? \+?)?(?=.*:|(?:[01]?\d|2[0-4])\.[0-5]\d\.[0-5]\d$){_CLOCK}")
MOMENT = re.compile(
    r"(?=.*\d)(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
    r"(\d{4}[QM]\d\d?|\d\d?[A-Za-z]{3}\d{2,4}|[^\W_]+?[-/., ]+[^\W_]+?(?:[-/., ]+\d+)??)\.?"
    rf"(?:[T, ]+(?=\d+:){_CLOCK} ?(?:Z|UTC|[-+][\d:]+)?)?"
)
_ORDERS = {
    "day-first": ("%d %m %Y", "%d %m %y"),
    "month-first": ("%m %d %Y", "%m %d %y"),
    "year-first": ("%y %m %d",),
}
_PLAIN = (
    "%Y %m %d", "%d %b %Y", "%d %b %y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %m", "%m %Y",
    "%b %Y", "%B %Y", "%b %y", "%Y %b", "%YM%m", "%d%b%Y", "%d%b%y",
)  # fmt: skip
_QUARTER = re.compile(r"(?=.*?(\d{4}))(?:\d{4} ?)?Q([1-4])(?: \d{4})?")
_GLANCE = 200


def times(texts: list[str]) -> Spelled:
    found = [TIME.fullmatch(text) for text in texts]
    if ":" not in "".join(texts) and any(t and not f for t, f in zip(texts, found, strict=True)):
        found = [None] * len(texts)  # With dots alone, these are more likely dates.
    # Beside 1:00:30, 59:30 is minutes and seconds.
    short = [int(each[2][:9]) for each in found if each and each[4] is None]
    long = [int(each[2][:9]) for each in found if each and each[4]]
    has_minutes = short and long and max(short) < 60 and (max(short) > 24 or min(short) > max(long))

    def hours(parts: re.Match[str] | None) -> float:
        if not parts:
            return math.nan
        is_short = has_minutes and parts[4] is None
        return 24 * float(parts[1] or 0) + _hours(*parts.groups()[1:]) / (60 if is_short else 1)

    return Spelled(np.fromiter(map(hours, found), float), [])


def _hours(hour: str, minute: str, second: str | None, half: str | None) -> float:
    whole = float(hour) % 12 + 12 * (half.lower() == "pm") if half else float(hour)
    return whole + int(minute) / 60 + float(second or 0) / 3600


def dates(texts: list[str], order: str | None) -> Spelled:
    found = [MOMENT.fullmatch(text) for text in texts]
    days = [each[1] if each else "" for each in found]
    places = {day: at for at, day in enumerate(dict.fromkeys(days))}
    spaced = [_as_month(re.sub("[-/., ]+", " ", day)) for day in places]
    names = [order] if order else [*_ORDERS][: 3 if "-" in max(places) else 2]
    readings = {name: _read(spaced, _ORDERS[name]) for name in names}
    doubts = {name: _doubts(moments) for name, moments in readings.items()}
    best, notes = min(names, key=doubts.__getitem__), []
    as_full = (readings[name] for name in names if doubts[name][0] == doubts[best][0])
    if any(not np.array_equal(each, readings[best], equal_nan=True) for each in as_full):
        notes.append(
            f"dates such as {next(filter(None, texts))!r} could be in another order. "
            f"They were read {best}; --dates sets that"
        )
    moments = np.fmin(readings[best], _read(spaced, _PLAIN)) - np.datetime64(0, "D")
    hours = [_hours(*each.groups()[1:]) if each and each[2] else 0.0 for each in found]
    whole = (moments / np.timedelta64(1, "D"))[[places[day] for day in days]]
    return Spelled(whole + np.array(hours) / 24, notes)


def _as_month(day: str) -> str:
    quarter = _QUARTER.fullmatch(day)
    return f"{quarter[1]} {3 * int(quarter[2]) - 2}" if quarter else day


def _read(days: list[str], forms: Iterable[str]) -> Array:
    def parsed(day: str, form: str) -> datetime | None:
        with suppress(ValueError):
            return datetime.strptime(day, form)
        return None

    moments = np.full(len(days), "NaT", "datetime64[D]")
    for form in forms:
        if any(parsed(day, form) for day in days[:: 1 + len(days) // _GLANCE]):
            read = [parsed(day, form) for day in days]
            if "%y" in form and any(each and each.year < 2000 for each in read):
                now = datetime.now()  # Beside 1989, 47 is not 2047.
                read = [d.replace(d.year - 100) if d and d > now else d for d in read]
            moments = np.where(np.isnat(moments), np.array(read, moments.dtype), moments)
    return moments


def _doubts(moments: Array) -> tuple[int, bool, int]:
    """The likelier reading fits more cells; or has one date for each month; or small steps."""
    known = moments[~np.isnat(moments)]
    days = np.unique(known - known.astype("datetime64[M]")).astype(int).tolist()
    is_monthly = len(days) == 1 and len(known) > (2 if days == [0] else 11)
    return -len(known), not is_monthly, int(np.abs(np.diff(known)).astype(int).sum())
