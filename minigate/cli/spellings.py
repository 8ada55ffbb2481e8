"""Numbers, dates, times and labels as people write them, respelled as the library reads them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from minigate.table.cells import MISSING

_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹]|EUR|USD|GBP|CHF)?"
_NUMBER = re.compile(
    rf"(?P<bracket>\()?(?P<bound>[<>≤≥]=? ?)?(?P<sign>[-+]?)(?P<money>{_CURRENCY}) ?(?P<late>-?)"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|[.,]?\d[\d.,]*)(?P<power>[eE][-+]?\d+)?"
    rf" ?(?P<coin>{_CURRENCY})(?P<unit>%|°?[^\W\d][^\W\d]{{0,7}}[23]?(?:/[^\W\d]+[23]?)?)?"
    r"(?P<after>(?<=\S\d)-|)(?(bracket)\))"
)
# With each decimal mark, and perhaps the other between thousands.
_WRITTEN = {
    ".": re.compile(r"(?:[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|\d*)(?:\.\d*)?"),
    ",": re.compile(r"(?:[1-9]\d{0,2}(?:\.\d{3})+|\d*)(?:,\d*)?"),
}
_CLOCK = r"(\d{1,2})[:.](\d\d)(?:[:.](\d\d)(?:\.\d+)?)? ?([AaPp][Mm])?"
_TIME = re.compile(rf"(?=.*:|(?:[01]?\d|2[0-4])\.[0-5]\d\.[0-5]\d$){_CLOCK}")
_MOMENT = re.compile(
    rf"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
    rf"(\w+[-/., ]+\w+(?:[-/., ]+\d+)??)\.?(?:[T, ]+(?=\d+:){_CLOCK} ?(?:Z|UTC|[-+][\d:]+)?)?"
)
_DAY_FIRST, _MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
_PLAIN_DATES = (
    "%Y %m %d", "%d %b %Y", "%d %b %y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %m", "%m %Y",
    "%b %Y", "%B %Y", "%b %y",
)  # fmt: skip
_MOST = 0.8
_FEW_LEVELS = 10
_GLANCE, _VOTERS = 200, 3000


def decimal_mark(cells: Sequence[str]) -> str:
    """The mark that more of these numbers demand, or "" if none does."""
    votes: Counter[str] = Counter()
    marked = [cell for cell in cells if "," in cell or "." in cell]
    for cell in marked[:: 1 + len(marked) // _VOTERS]:
        if found := _NUMBER.fullmatch(cell):
            digits = re.sub("[ '’]", "", found["digits"])
            marks = [mark for mark, form in _WRITTEN.items() if form.fullmatch(digits)]
            votes.update(marks if len(marks) == 1 else [])
    return max(votes, key=votes.__getitem__, default="")


def needs_a_closer_look(cells: Sequence[str], separator: str) -> bool:
    """Whether pandas could read these wrongly: codes such as 020, or 1.234 beside 987."""
    text = "\n".join(cells)
    if re.search(r"(?m)^0\d+$", text):
        return True
    is_dotted = separator != "," and re.search(r"(?m)^-?[1-9]\d{0,2}\.\d{3}$", text)
    return bool(is_dotted and re.search(r"(?m)^-?\d\d\d$", text) and decimal_mark(cells) != ".")


class Speller:
    def __init__(self, missing: Sequence[str], decimal: str, separator: str, dates: str | None):
        self.decimal, self.dates, self.notes = decimal, dates, list[str]()
        self.likely_decimal = decimal or ("." if separator == "," else "")
        self.missing = {code.strip() for code in missing}
        codes = pd.to_numeric([code.replace(",", ".") for code in missing], errors="coerce")
        self.missing_numbers = codes[~np.isnan(codes)].astype(float).tolist()

    def __call__(self, cells: pd.Series) -> pd.Series:
        """A column of text. A cell that fits no spelling stays, for the library to judge."""
        codes, found = cells.factorize()
        texts = [str(each).strip() for each in found.tolist()]
        texts = ["" if text in self.missing else text for text in texts]
        counts = np.bincount(codes[codes >= 0], minlength=len(texts))
        plain = [unicodedata.normalize("NFKC", text).replace("−", "-") for text in texts]
        plain = ["" if text.lower() in MISSING else text for text in plain]
        respelled = (
            self._numbers(cells, plain, counts)
            or _times(plain)
            or self._dates(str(cells.name), plain)
            or _labels(texts, counts)
        )
        if respelled == found.tolist():
            return cells
        return pd.Series(np.array([*respelled, ""], object)[codes], cells.index, object)

    def _numbers(self, cells: pd.Series, texts: list[str], counts: np.ndarray) -> list[str] | None:
        if not _mostly(_NUMBER, texts):
            return None
        found = [_NUMBER.fullmatch(text) for text in texts]
        units: Counter[str | None] = Counter()
        for each, count in zip(found, counts, strict=True):
            units.update({each["unit"]: count} if each else {})
        unit, count = units.most_common(1)[0]
        if count < _MOST * units.total():
            return None
        if len(moneys := {each["money"] or each["coin"] for each in found if each} - {""}) > 1:
            raise ValueError(f"column {cells.name!r} mixes {' and '.join(sorted(moneys))}")
        mark = decimal_mark(texts) or self._assumed_mark(cells, texts)

        def respelled(text: str, parts: re.Match[str] | None) -> str:
            if not parts or parts["unit"] not in (unit, None if unit != "%" else unit):
                return text
            digits = re.sub("[ '’]", "", parts["digits"])
            if not _WRITTEN[mark].fullmatch(digits):
                return text
            digits = digits.replace("," if mark == "." else ".", "").replace(",", ".")
            signs = parts["sign"] + parts["late"] + parts["after"]
            number = (
                "-" * ("-" in signs or bool(parts["bracket"])) + digits + (parts["power"] or "")
            )
            return "" if float(number) in self.missing_numbers else number

        numbers = list(map(respelled, texts, found, strict=True))
        is_read = [bool(re.fullmatch(r"[-+\d.eE]*", n)) and n.count(".") < 2 for n in numbers]
        if counts[is_read].sum() < _MOST * counts.sum():
            return None
        if bounds := [each[0] for each in found if each and each["bound"]]:
            if len(texts) <= _FEW_LEVELS:  # Bands, such as <18 and >65.
                return None
            self.notes.append(
                f"In {cells.name!r}, cells such as {bounds[0]!r} were read as that limit."
            )
        return numbers

    def _assumed_mark(self, cells: pd.Series, texts: list[str]) -> str:
        marked = [text for text in texts if re.search(r"\d[.,]\d", text)]
        if self.likely_decimal or not marked:
            return self.likely_decimal or "."
        if len(marked) == sum(map(bool, texts)):  # The two readings then differ only in unit.
            return "," if "," in marked[0] else "."
        line = cells.index[cells.astype(str).str.contains(r"\d[.,]\d")][0]
        raise ValueError(
            f"in column {cells.name!r}, {cells.index.name} {line}, {cells[line]!r} could have a "
            "decimal mark or a thousands separator; give --decimal point or --decimal comma"
        )

    def _dates(self, name: str, texts: list[str]) -> list[str] | None:
        if not _mostly(_MOMENT, texts) or _mostly(re.compile(r"\d{4}-\d\d-\d\d.*"), texts):
            return None
        found = [_MOMENT.fullmatch(text) for text in texts]
        days = [re.sub("[-/., ]+", " ", each[1]) if each else "" for each in found]
        orders = {"day-first": _DAY_FIRST, "month-first": _MONTH_FIRST}
        forms = [*orders.get(self.dates or "", _DAY_FIRST + _MONTH_FIRST), *_PLAIN_DATES]
        some = days[:: 1 + len(days) // _GLANCE]
        forms = [form for form in forms if _read_dates(some, form).notna().any()]
        readings = {form: _read_dates(days, form) for form in forms}
        most = max((each.notna().sum() for each in readings.values()), default=0)
        if most < _MOST * sum(map(bool, texts)):
            return None
        forms = [form for form in forms if readings[form].notna().sum() == most]
        # Of two readings that both fit, the one that moves in smaller steps is the likelier.
        best = min(forms, key=lambda form: readings[form].diff().abs().dt.days.sum())
        if any(not readings[form].equals(readings[best]) for form in forms):
            order = "day-first" if best in _DAY_FIRST else "month-first"
            self.notes.append(
                f"The dates of {name!r}, such as {next(filter(None, texts))!r}, could have the day "
                f"or the month first. They were read {order}; --dates sets that."
            )
        hours = [_hours(*each.groups()[1:]) if each and each[2] else 0.0 for each in found]
        moments = readings[best] + pd.to_timedelta(np.round(np.array(hours) * 3600), unit="s")
        return [text if pd.isna(m) else str(m) for text, m in zip(texts, moments, strict=True)]


def _mostly(form: re.Pattern[str], texts: list[str]) -> bool:
    some = [text for text in texts[:: 1 + len(texts) // _GLANCE] if text]
    return sum(form.fullmatch(text) is not None for text in some) > len(some) / 2


def _read_dates(days: list[str], form: str) -> pd.Series:
    dates = pd.Series(pd.to_datetime(days, format=form, errors="coerce"))
    if form.endswith("%y") and dates.dt.year.min() < 2000:  # Beside 1989, 47 is not 2047.
        return dates.mask(dates > pd.Timestamp.now(), dates - pd.DateOffset(years=100))
    return dates


def _hours(hour: str, minute: str, second: str | None, half: str | None) -> float:
    whole = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
    return whole + int(minute) / 60 + int(second or 0) / 3600


def _times(texts: list[str]) -> list[str] | None:
    """Times of day, as hours."""
    if not _mostly(_TIME, texts):
        return None
    found = [_TIME.fullmatch(text) for text in texts]
    if not all(
        each or ":" in "".join(texts[:3]) or not text
        for each, text in zip(found, texts, strict=True)
    ):
        return None  # With dots alone, these are more likely dates.
    # Beside 1:00:30, 59:30 is minutes and seconds.
    is_duration = len({each[3] is None for each in found if each}) > 1 and any(
        int(each[1]) > 24 for each in found if each
    )

    def hours(parts: re.Match[str]) -> float:
        return _hours(*parts.groups()) / (60 if is_duration and parts[3] is None else 1)

    return [str(hours(each)) if each else text for each, text in zip(found, texts, strict=True)]


def _labels(texts: list[str], counts: np.ndarray) -> list[str]:
    """Each word in its commonest form. Short codes, such as the genotypes Aa and aa, stay apart."""

    def key(text: str) -> str:
        folded = unicodedata.normalize("NFKC", text).casefold().removesuffix(".")
        return folded if len(set(folded)) > 2 or folded == "no" else text

    usual = {key(texts[at]): texts[at] for at in np.argsort(counts, kind="stable")}
    return [usual[key(text)] for text in texts]
