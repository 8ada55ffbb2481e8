"""Numbers as people write them."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from minigate.autograd import Array

_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹]|EUR|USD|GBP|CHF)"
NUMBER = re.compile(
    rf"(?P<bracket>\()?(?P<bound>[<>≤≥]=? ?)?(?P<sign>[-+]?)(?P<money>{_CURRENCY})? *"
    r"(?P<late>-|\()?"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|[.,]?\d[\d.,]*)(?P<power>[eE][-+]?\d+)?"
    rf"(?P<plus>\+)? ?(?P<coin>{_CURRENCY})?(?P<unit>%|°?[^\W\d]{{1,8}}[23]?(?:/[^\W\d]+[23]?)?)?"
    r"(?P<after>(?<=\S\d)-)?(?P<closed>\))?"
)
_ACCOUNTING_ZERO = re.compile(rf"{_CURRENCY} *-|- *{_CURRENCY}")
_SPACES = str.maketrans("", "", " '’")
# With each decimal mark, and perhaps the other between thousands.
_WRITTEN = {
    ".": re.compile(r"(?:[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|\d*)(?:\.\d*)?"),
    ",": re.compile(r"(?:[1-9]\d{0,2}(?:\.\d{3})+|\d*)(?:,\d*)?"),
}
_POWERS = {
    "k": 3, "K": 3, "thousand": 3, "M": 6, "mn": 6, "million": 6, "bn": 9, "billion": 9,
    "m": 6, "B": 9, "b": 9, "T": 12,
}  # fmt: skip
_UNLIKELY_POWERS = {"m", "B", "b", "T"}  # By themselves, these are more often units or codes.
_WORDS = {"true": 1.0, "false": 0.0, "inf": math.inf, "+inf": math.inf, "-inf": -math.inf}
FEW_LEVELS, FEW_CELLS = 10, 0.05
_VOTERS = 3000


class Spelled(NamedTuple):
    values: Array  # NaN for a text that is none of these.
    notes: list[str]


class Ambiguous(ValueError):
    """The caller adds the column and, for the text `at`, the row."""

    def __init__(self, fault: str, at: int | None = None):
        super().__init__(fault)
        self.at = at


def decimal_mark(texts: Sequence[str], usual: str = "", share: float = 0.5) -> str:
    """The mark that this share of the telling numbers demand, or "". `usual` has one vote."""
    votes = Counter(usual)
    marked = [text for text in texts if "," in text or "." in text]
    for found in filter(None, map(NUMBER.fullmatch, marked[:: 1 + len(marked) // _VOTERS])):
        digits = found["digits"].translate(_SPACES)
        marks = [mark for mark, form in _WRITTEN.items() if form.fullmatch(digits)]
        votes.update(marks if len(marks) == 1 else [])
    return next((mark for mark, count in votes.items() if count > share * votes.total()), "")


def is_number(text: str) -> bool:
    return (
        bool(NUMBER.fullmatch(text) or _ACCOUNTING_ZERO.fullmatch(text)) or text.lower() in _WORDS
    )


def numbers(texts: list[str], counts: Array, typed: int, files_mark: str) -> Spelled:
    """`typed` more cells of the column are stored as numbers."""
    found = [NUMBER.fullmatch(text) for text in texts]
    is_varied = sum(map(bool, found)) + typed > FEW_LEVELS
    bounds = [each[0] for each in found if each and (each["bound"] or each["plus"])]
    if bounds and not is_varied:  # Bands, such as <18 and >65.
        return Spelled(np.full(len(texts), np.nan), [])
    notes = [f"cells such as {each!r} were read as that limit" for each in bounds[:1]]
    spellings = [f and (f["money"] or f["coin"] or "", f["unit"] or "") for f in found]
    powers = _powers({*filter(None, spellings), *[("", "")] * bool(typed)})
    notes += [f"{suffix} was read as × {10**power:,}" for suffix, power in powers.items()]
    units = {
        (money, suffix): money + ("" if suffix in powers else _folded(suffix, is_varied))
        for money, suffix in filter(None, set(spellings))
    }
    tally = Counter({"": typed})
    for spelling, count in zip(spellings, counts.tolist(), strict=True):
        if spelling:
            tally[units[spelling]] += count
    allowed = _usable_units(tally, is_varied, typed, notes)
    mark = decimal_mark(texts) or _assumed_mark(found, files_mark, notes)
    thousands = str.maketrans({"," if mark == "." else ".": None, mark: "."})

    def value(text: str, parts: re.Match[str] | None, spelling: tuple[str, str] | None) -> float:
        if not (parts and spelling):
            return 0.0 if _ACCOUNTING_ZERO.fullmatch(text) else _WORDS.get(text.lower(), math.nan)
        digits, opens = parts["digits"].translate(_SPACES), text.count("(")
        if units[spelling] not in allowed or opens != bool(parts["closed"]):
            return math.nan
        if not _WRITTEN[mark].fullmatch(digits):
            return math.nan
        power = int((parts["power"] or "e0")[1:20]) + powers.get(spelling[1], 0)
        is_negative = opens or "-" in (parts["sign"], parts["late"], parts["after"])
        return float(f"{'-' * is_negative}{digits.translate(thousands)}e{power}")

    return Spelled(np.fromiter(map(value, texts, found, spellings, strict=True), float), notes)


def _powers(spellings: set[tuple[str, str]]) -> dict[str, int]:
    """K is a thousand beside money, M or a bare number. In every cell, it may be the kelvin."""
    suffixes = {suffix for _, suffix in spellings}
    is_money = any(money for money, _ in spellings)
    is_mixed = len(suffixes) > 1 and suffixes & (_POWERS.keys() - _UNLIKELY_POWERS)
    are_powers = (is_money or is_mixed) and len(suffixes - {"", *_POWERS}) < 2
    return {each: _POWERS[each] for each in sorted(suffixes & _POWERS.keys()) if are_powers}


def _folded(unit: str, is_varied: bool) -> str:
    """1 year and 2 years have one unit, and so have 1st and 12th."""
    if not is_varied or len(unit) < 2:
        return unit
    if unit in ("st", "nd", "rd"):
        return "th"
    return unit.lower().removesuffix("s") if len(unit) > 2 and unit.isalpha() else unit.lower()


def _usable_units(tally: Counter[str], is_varied: bool, typed: int, notes: list[str]) -> set[str]:
    """The commonest unit, and none. A second one in more than a few cells is an error."""
    (usual, count), *others = [(u, n) for u, n in tally.most_common() if u] or [("", 0)]
    are_money = [bool(re.fullmatch(_CURRENCY, unit)) for unit, _ in [(usual, count), *others[:1]]]
    if others:
        counted = " and ".join(f"{n:,} cells in {u!r}" for u, n in [(usual, count), *others[:3]])
        # Single letters, as in the seat 12A, are codes.
        are_units = is_varied and max(len(usual), len(others[0][0])) > 1
        if others[0][1] > FEW_CELLS * tally.total() and (are_units or all(are_money)):
            raise Ambiguous(
                f"mixes {usual} and {others[0][0]}, with {counted}; convert or --ignore it"
            )
        notes.append(f"there are {counted}")
    if usual == "%":  # Beside 12%, 0.12 and 12 could each mean the same.
        return {""} if typed or count < tally[""] else {"%"}
    return {"", usual} if are_money[0] or count >= tally[""] else {""}


def _assumed_mark(found: Iterable[re.Match[str] | None], files_mark: str, notes: list[str]) -> str:
    """For a column in which every mark could be either, as in 1.234."""
    digits = {at: each["digits"] for at, each in enumerate(found) if each}
    marked = [at for at, each in digits.items() if re.fullmatch(r"\d+[.,]\d+", each)]
    if not marked:
        return files_mark or "."
    example = digits[marked[0]]
    if files_mark == "," and "." in example:
        notes.append(f"the point in {example!r} was read as a thousands separator")
    if files_mark:
        return files_mark
    whole = [each for each in digits.values() if each.isdigit()]
    # With no whole numbers, the two readings differ only in unit.
    if not whole or ("." in example and max(map(len, whole)) < 3):
        return "." if "." in example else ","
    raise Ambiguous(
        "could have a decimal mark or a thousands separator; "
        "give --decimal point or --decimal comma",
        marked[0],
    )
