"""Numbers as people write them."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from minigate.autograd import Array
from minigate.table.cells import FEW_LEVELS

_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺]|EUR|USD|GBP|CHF)"
_UNIT = r"%|(?!Q\d)°?[^\W\d_]{1,8}(?: [^\W\d_]{1,3})?[23]?(?:/[^\W\d_]+[23]?)?"
NUMBER = re.compile(
    rf"\(?(?P<bound>[<>≤≥]=? ?)?(?P<sign>[-+]?)(?P<money>{_CURRENCY})? *"
    r"(?P<late>-|\()?(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|[.,]?\d[\d.,]*)"
    rf"(?P<power>[eE][-+]?\d+|D[-+]\d+)?(?P<plus>\+)? ?(?P<coin>{_CURRENCY})?(?P<unit>{_UNIT})?"
    r"(?P<after>(?<=\S\d)-)?(?P<closed>\))?"
)
_ACCOUNTING_ZERO = re.compile(rf"{_CURRENCY} *-|- *{_CURRENCY}")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_SPACES = str.maketrans("", "", " '’")
# With each decimal mark, and perhaps the other between thousands.
_WRITTEN = {
    ".": re.compile(r"(?:[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|\d*)(?:\.\d*)?"),
    ",": re.compile(r"(?:[1-9]\d{0,2}(?:\.\d{3})+|\d*)(?:,\d*)?"),
}
_POWERS = {
    "k": 3, "thousand": 3, "lakh": 5, "m": 6, "mn": 6, "million": 6, "crore": 7, "cr": 7,
    "b": 9, "bn": 9, "billion": 9, "t": 12, "trillion": 12,
}  # fmt: skip
_WORDS = {"true": 1.0, "false": 0.0, "inf": math.inf, "+inf": math.inf, "-inf": -math.inf}
FEW_CELLS = 0.05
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


def numbers(
    texts: list[str], counts: Array, stored: Array, files_mark: str, is_given: bool
) -> Spelled:
    """`stored` are the cells that were numbers already. The user may have given the mark."""
    found = [NUMBER.fullmatch(text) for text in texts]
    typed, is_varied = len(stored), sum(map(bool, found)) + len(np.unique(stored)) > FEW_LEVELS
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
    all_digits = [each["digits"] if each else "" for each in found]
    # Many such as 987 speak for a thousands separator, whatever the other columns show.
    hundreds = sum(len(each) == 3 and each.isdigit() for each in all_digits)
    if hundreds > FEW_LEVELS and not is_given and any(files_mark in each for each in all_digits):
        files_mark = ""
    mark = decimal_mark(texts) or _assumed_mark(all_digits, files_mark, typed, notes)
    grouped = [each for each in all_digits if ("," if mark == "." else ".") in each]
    if len(grouped) == 1 and len(texts) > 1 / FEW_CELLS and _EITHER.fullmatch(grouped[0]):
        notes.append(f"only {grouped[0]!r} was read with a thousands separator")
    thousands = str.maketrans({"," if mark == "." else ".": None, mark: "."})

    def value(text: str, parts: re.Match[str] | None, spelling: tuple[str, str] | None) -> float:
        if not (parts and spelling):
            return 0.0 if _ACCOUNTING_ZERO.fullmatch(text) else _WORDS.get(text.lower(), math.nan)
        digits, opens = parts["digits"].translate(_SPACES), text.count("(")
        if (units[spelling] not in allowed and text != "0") or opens != bool(parts["closed"]):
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
    powers = {each: _POWERS.get(each.lower(), 0) for each in sorted(suffixes - {""})}
    is_mixed = len(suffixes) > 1 and bool(powers.keys() - {"m", "t", "T"})  # Metres and tonnes.
    is_money = any(money for money, _ in spellings)
    return powers if all(powers.values()) and (is_money or is_mixed) else {}


def _folded(unit: str, is_varied: bool) -> str:
    """1 year and 2 Years have one unit, and so have 1st and 12th. mW and MW do not."""
    if is_varied and unit in ("st", "nd", "rd"):
        return "th"
    if len(unit) > 3 and unit.isalpha():
        return unit.lower().removesuffix("s")
    return unit.lower() if len(unit) > 1 and unit[0] not in "mM" else unit


def _usable_units(tally: Counter[str], is_varied: bool, typed: int, notes: list[str]) -> set[str]:
    """The commonest unit, and none. A second one in more than a few cells is an error."""
    units = [(unit, count) for unit, count in tally.most_common() if unit]
    if not units:
        return {""}
    (usual, count), bare = units[0], tally[""]
    is_money = [bool(re.fullmatch(_CURRENCY, unit)) for unit, _ in units[:2]]
    counted = " and ".join(f"{n:,} cells in {unit!r}" for unit, n in units[:4])
    if len(units) > 1:
        # Single letters, as in the seat 12A, are codes. So are the many words of 12 Elm.
        are_units = is_varied and len(units) <= 4 and len(usual + units[1][0]) > 2
        if units[1][1] > FEW_CELLS * tally.total() and (are_units or all(is_money)):
            fault = f"mixes {usual} and {units[1][0]}, with {counted}"
            raise Ambiguous(f"{fault}; convert or --ignore it")
        notes.append(f"there are {counted}")
    if usual == "%":  # Beside 12%, 0.12 and 12 could each mean the same.
        return {""} if typed or count < bare else {"%"}
    if count < bare and not is_money[0]:
        return {""}
    if bare and not is_money[0]:
        notes.append(f"{bare:,} cells have no unit, and were read as in {usual!r}")
    return {"", usual}


def _assumed_mark(digits: list[str], files_mark: str, typed: int, notes: list[str]) -> str:
    """For a column in which every mark could be either, as in 1.234."""
    example = next(filter(_EITHER.fullmatch, digits), "")
    longest_whole = max((len(each) for each in digits if each.isdigit()), default=0)
    mark = files_mark or "."
    if example and not (files_mark or typed):
        # With no whole numbers, the two readings differ only in unit.
        if longest_whole >= (3 if "." in example else 1):
            raise Ambiguous(
                "could have a decimal mark or a thousands separator; "
                "give --decimal point or --decimal comma",
                digits.index(example),
            )
        mark = "." if "." in example else ","
    is_as_usual = mark == files_mark if "," in example else mark == "."
    if example and not is_as_usual:
        role = "decimal mark" if mark in example else "thousands separator"
        notes.append(f"the mark in {example!r} was read as a {role}; --decimal sets that")
    return mark
