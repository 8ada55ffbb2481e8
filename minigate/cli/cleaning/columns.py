"""What a column's cells mean. Text is interpreted here, once, and typed cells keep their value."""

import re
import unicodedata
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minigate.autograd import Array
from minigate.table import Table
from minigate.table.cells import MISSING, Reading, learn_column, learn_labels
from minigate.table.features import Learned
from minigate.table.text import listed

from ..reading import Cells, Column, Record, Source, as_text, flags, is_text, parts
from .dates import MOMENT, TIME, dates, times
from .numbers import FEW_CELLS, FEW_LEVELS, Ambiguous, Spelled, decimal_mark, is_number, numbers

MISSING_AMONG_WORDS = "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "#N/A", "<NA>", "?"
_NUMBER, _DATE = Reading(), Reading("date")
_GAPS = pa.array([*{form(gap) for gap in MISSING for form in (str, str.upper, str.title)}])
_PLAIN = re.compile(r"\s*(?:([-+]?[\d.,]+(?:[eE][-+]?\d+)?)|\d{4}-\d\d-\d\d.*)\s*")
_MARKS = {"point": ".", "comma": ",", None: ""}
_TO_FLOAT = pc.CastOptions(pa.float64())
_GLANCE, _VOTING_COLUMNS = 100, 50
_CELLS_AT_ONCE = 1_500_000


type Distinct = tuple[list[str], Array, Array]  # The texts, that of each row, and their counts.


class Meaning(NamedTuple):
    reading: Reading
    values: Array
    notes: tuple[str, ...] = ()


def decimal_marks(record: Record, given: str | None) -> dict[Source, str]:
    """For each file, the mark that nearly all its text agrees on, or ""."""
    marks = {}
    for source in {column.source for column in record.columns}:
        columns = [each for each in record.columns if each.source is source]
        heads = (c.stored[:_GLANCE] for c in columns[:: 1 + len(columns) // _VOTING_COLUMNS])
        texts = [part.drop_null() for head in heads for part in parts(head) if is_text(part)]
        cells = [cell.strip() for part in texts for cell in part.to_pylist()]
        usual = "." * (source.kind == "Parquet" or (source.kind, source.separator) == ("text", ","))
        marks[source] = _MARKS[given] or decimal_mark(cells, usual, 0.7)
    return marks


class Interpreter:
    def __init__(self, record: Record, options: Namespace):
        self.options, self.marks = options, decimal_marks(record, options.decimal)
        self.missing = {*options.missing, ""}
        codes = [code for code in options.missing if is_number(code)]
        self.codes = [numbers([each], np.ones(1, int), 0, "").values[0] for each in codes]

    def table(
        self, record: Record, columns: list[Column], needed: set[str]
    ) -> tuple[Table, list[str]]:
        """Only the `needed` columns keep their cells. The others make room for the table."""
        learned, values = Learned(), np.empty((len(record.rows), len(columns)), order="F")
        has_gaps = np.zeros(len(columns), bool)

        def fill(places: Array) -> list[str]:
            notes: list[str] = []
            for at in places.tolist():
                meaning = self(record, column := columns[at])
                values[:, at] = learned.add(at, meaning.reading, meaning.values)
                has_gaps[at] = np.isnan(values[:, at].min())
                notes += meaning.notes
                column.stored = column.stored if column.name in needed else None
            pa.default_memory_pool().release_unused()
            return notes

        tasks = np.array_split(np.arange(len(columns)), 1 + values.size // _CELLS_AT_ONCE)
        with ThreadPoolExecutor(pa.cpu_count()) as threads:
            notes = [note for some in threads.map(fill, tasks) for note in some]
        return learned.table(
            values, [column.name for column in columns], np.flatnonzero(has_gaps)
        ), notes

    def __call__(self, record: Record, column: Column, as_labels: bool = False) -> Meaning:
        cells = record.cells(column)
        if as_labels or pa.types.is_dictionary(cells.type):
            return self._labels(_distinct(as_text(cells)), column)
        if is_text(cells):
            mark = self.marks[column.source]
            meaning = _plain(cells, mark) or self._spelled(record, column, cells)
        else:
            meaning = self._spelled(record, column, cells) if parts(cells)[1:] else _typed(cells)
        if meaning.reading == _NUMBER:
            values = meaning.values
            if self.codes:
                values = np.where(np.isin(values, self.codes), np.nan, values)
            for row in np.isinf(values).nonzero()[0][:1]:
                raise ValueError(
                    f"there is an infinite value in column {column.name!r}, "
                    f"{record.place(row, column)}; to leave it out, add --missing={values[row]}"
                )
            meaning = Meaning(_NUMBER, values, meaning.notes)
        return meaning

    def _spelled(self, record: Record, column: Column, cells: Cells) -> Meaning:
        """Numbers, times or dates, if most cells are; or else labels."""
        stored = [part for part in parts(cells) if not is_text(part)]
        written = next(filter(is_text, parts(cells)), pa.nulls(len(cells), pa.string()))
        found, codes, counts = distinct = _distinct(written)
        as_labels = partial(self._labels, _distinct(as_text(cells)) if stored else distinct, column)
        # A spreadsheet pads the dash that it shows for zero.
        texts = ["0" if text == " -   " else text.strip() for text in found]
        texts = [unicodedata.normalize("NFKC", text).replace("−", "-") for text in texts]
        texts = ["" if t in self.missing or t.lower() in MISSING else t for t in texts]
        if not (stored or any(texts)) and len({*map(str.strip, found)} - self.missing) < 2:
            return Meaning(_NUMBER, np.full(len(cells), np.nan))
        is_code = "".join(texts).isdigit() and any(t[0] == "0" for t in texts if t[1:])
        if is_code or {*self.options.not_missing} & {*found} or not (stored or any(texts)):
            return as_labels()
        # Each of these stands for as many written cells.
        is_written = np.array([*map(bool, texts)])
        ends = np.cumsum(counts * is_written)
        places = np.searchsorted(ends, np.linspace(0, ends[-1], _GLANCE + 1)[1:])
        some = Counter(texts[at] for at in places.tolist())

        typed = sum(len(part) - part.null_count for part in stored if _kind(part) == "number")
        mark, order, hint = self.marks[column.source], self.options.dates, list[str]()
        readers: dict[str, tuple[Callable[[str], object], Callable[[], Spelled]]] = {
            "number": (is_number, partial(numbers, texts, counts, typed, mark)),
            "time": (TIME.fullmatch, partial(times, texts)),
            "date": (MOMENT.fullmatch, partial(dates, texts, order)),
        }
        for kind, (fits, read) in readers.items():
            own = [_typed(part, 24).values for part in stored if _kind(part) == kind]
            if not own and sum(n for text, n in some.items() if fits(text)) < _GLANCE / 3:
                continue
            try:
                values, notes = read()
            except Ambiguous as fault:
                row = np.argmax(codes == fault.at)
                where = f", {record.place(row, column)}, {texts[codes[row]]!r}"
                where *= fault.at is not None
                raise ValueError(f"column {column.name!r}{where} {fault}") from None
            values = np.fmin.reduce([values[codes], *own])
            is_filled = np.any([is_written[codes], *(flags(p.is_valid()) for p in stored)], axis=0)
            strays = np.flatnonzero(is_filled & np.isnan(values))
            said = [f"In {column.name!r}, {note}." for note in notes]
            if len(strays):
                words = record.only(strays).texts(column).value_counts().to_pylist()
                words.sort(key=lambda each: -each["counts"])
                named = listed([each["values"] for each in words], 3)
                cause = f"{len(strays):,} of {is_filled.sum():,} cells are no {kind}: {named}"
                hint = [*said, f"In {column.name!r}, {cause}."]
                share = len(strays) / is_filled.sum()
                if len(np.unique(values)) > FEW_LEVELS + 1:
                    is_read = share < (0.5 if kind == "number" else 0.2)
                else:  # Such as 1, 2 and 3+, unless each word is a rare slip.
                    is_read = share <= FEW_CELLS and words[0]["counts"] == 1
                if not is_read:
                    continue
                said.append(
                    f"In {column.name!r}, {cause}, first in {record.place(strays[0], column)}. "
                    "They were read as missing; if they are labels, give one in --not-missing."
                )
            return Meaning(_DATE if kind == "date" else _NUMBER, values, tuple(said))
        meaning = as_labels()
        return meaning._replace(notes=tuple(hint) if meaning.reading.reason else ())

    def _labels(self, distinct: Distinct, column: Column) -> Meaning:
        """Each word in its commonest form. Short codes, such as the genotypes Aa and aa, differ."""

        def key(text: str) -> str:
            folded = unicodedata.normalize("NFKC", text).casefold().removesuffix(".")
            return folded if len(set(folded)) > 2 or folded == "no" else text

        found, codes, counts = distinct
        words = () if column.source.kind == "Parquet" else MISSING_AMONG_WORDS  # It has nulls.
        gaps = self.missing | {*words} - {*self.options.not_missing}
        texts = [unicodedata.normalize("NFC", text.strip()) for text in found]
        texts = ["" if text in gaps else text for text in texts]
        keys = [*map(key, texts)]
        usual = {keys[at]: texts[at] for at in np.argsort(counts, kind="stable").tolist()}
        insist = column.name in (*self.options.keep, self.options.target, self.options.groups)
        return Meaning(*learn_labels([usual[each] for each in keys], codes, insist))


def _distinct(cells: Cells) -> Distinct:
    coded = pc.dictionary_encode(cells, null_encoding="encode")
    coded = coded.combine_chunks() if isinstance(coded, pa.ChunkedArray) else coded
    codes = np.asarray(coded.indices, np.intp)
    return [text or "" for text in coded.dictionary.to_pylist()], codes, np.bincount(codes)


def _kind(cells: Cells) -> str:
    if pa.types.is_time(cells.type) or pa.types.is_duration(cells.type):
        return "time"
    return "date" if pa.types.is_temporal(cells.type) else "number"


def _typed(cells: Cells, per_day: int = 1) -> Meaning:
    """`per_day` is the unit of a duration, which beside times of day must be theirs."""
    kind = cells.type
    if isinstance(kind, pa.BaseExtensionType):
        return _typed(cells.cast(kind.storage_type))
    if pa.types.is_time(kind):
        ticks = cells.cast(pa.time64("ns")).cast(pa.int64())
        return Meaning(_NUMBER, np.asarray(ticks, float) / 3.6e12)
    if pa.types.is_temporal(kind):
        reading, days = learn_column(cells, insist=True)
        return Meaning(reading, days * (per_day if reading == _NUMBER else 1))
    if pa.types.is_primitive(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind):
        return Meaning(_NUMBER, np.asarray(cells.cast(pa.float64(), safe=False)))
    return Meaning(Reading("set aside", reason="lists or objects"), np.zeros(len(cells)))


def _plain(cells: Cells, mark: str) -> Meaning | None:
    """Arrow reads a column at once if all of it is plain numbers, or all ISO 8601."""
    if mark == ".":
        with suppress(pa.ArrowInvalid):
            return _unless_codes(cells, np.asarray(pc.call_function("cast", [cells], _TO_FLOAT)))
    head = [text for text in cells[:20].to_pylist() if text and text.strip().lower() not in MISSING]
    found = [*map(_PLAIN.fullmatch, head)]
    if not all(found):
        return None
    cells = pc.ascii_trim_whitespace(cells)
    cells = pc.if_else(pc.is_in(cells, _GAPS), None, cells)
    with suppress(pa.ArrowInvalid):
        if any(each and not each[1] for each in found):
            return _typed(cells.cast(pa.timestamp("us")))
        has_points = mark != "." and pc.any(pc.match_substring(cells, ".")).as_py()
        if not has_points and cells.null_count < len(cells):
            cells = pc.replace_substring(cells, ",", ".") if mark == "," else cells
            return _unless_codes(cells, np.asarray(cells.cast(pa.float64())))
    return None


def _unless_codes(cells: Cells, values: Array) -> Meaning | None:
    """Such as 020."""
    are_whole = not any(value % 1 > 0 for value in values[:20].tolist())
    if are_whole and (values[flags(pc.starts_with(cells, "0"))] >= 1).any():
        return None
    return Meaning(_NUMBER, values)
