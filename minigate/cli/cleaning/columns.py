"""What a column's cells mean. Text is interpreted here, once, and typed cells keep their value."""

import re
import unicodedata
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minigate.autograd import Array
from minigate.table import Table
from minigate.table.arrow import chunks_of
from minigate.table.cells import DATES, FEW_LEVELS, MISSING, NUMBERS, learn_labels
from minigate.table.features import Learned
from minigate.table.text import listed

from ..reading import Cells, Column, Record, Source, as_text, flags, is_text, parts
from .dates import MOMENT, TIME, dates, times
from .numbers import FEW_CELLS, Ambiguous, Spelled, decimal_mark, is_number, numbers
from .plain import PADDED_ZERO, Meaning, kind_of, numbers_and_text, read_plain, read_typed

MISSING_AMONG_WORDS = "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "#N/A", "<NA>", "?"
_FORMS: dict[str, Callable[[str], object]] = {
    "number": is_number,
    "time": TIME.fullmatch,
    "date": MOMENT.fullmatch,
}
_EXPONENT = re.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁹⁻])")
_MARKS = {"point": ".", "comma": ",", None: ""}
_GLANCE, _VOTING_COLUMNS = 100, 50
_CELLS_AT_ONCE, _COLUMNS_AT_ONCE = 500_000, 100


type Distinct = tuple[list[str], Array, Array]  # The texts, that of each row, and their counts.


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
        self.codes = [
            numbers([each], np.ones(1, int), np.empty(0), "", False).values[0] for each in codes
        ]

    def table(
        self, record: Record, columns: list[Column], needed: set[str]
    ) -> tuple[Table, list[str]]:
        """Only the `needed` columns keep their cells. The others make room for the table."""
        learned, values = Learned(), np.empty((len(record.rows), len(columns)), order="F")
        has_gaps = np.zeros(len(columns), bool)

        def fill(start: int) -> list[str]:
            some, notes = columns[start : start + step], list[str]()
            block = values[:, start : start + step]
            if not self._fill_with_numbers(record, some, block):
                for at, column in enumerate(some, start):
                    meaning = self(record, column)
                    values[:, at] = learned.add(at, meaning.reading, meaning.values)
                    notes += meaning.notes
            has_gaps[start : start + step] = np.isnan(block.min(axis=0))
            for column in some:
                if column.name not in needed:
                    column.release()
            pa.default_memory_pool().release_unused()
            return notes

        step = min(1 + _CELLS_AT_ONCE // len(values), _COLUMNS_AT_ONCE)
        with ThreadPoolExecutor(pa.cpu_count()) as threads:
            notes = [*chain.from_iterable(threads.map(fill, range(0, len(columns), step)))]
        names = [column.name for column in columns]
        return learned.table(values, names, np.flatnonzero(has_gaps)), notes

    def _fill_with_numbers(self, record: Record, columns: list[Column], block: Array) -> bool:
        """In a wide table, a call of Arrow for each column would take most of the time."""
        source = columns[0].source
        if len(columns) < 2 or any(
            c.source is not source or c.stored.type != pa.string() for c in columns
        ):
            return False
        chunks = [chunk for c in columns for chunk in chunks_of(record.cells(c))]
        meaning = read_plain(pa.chunked_array(chunks), self.marks[source], len(columns))
        if not meaning or meaning.reading != NUMBERS or np.isinf(meaning.values).any():
            return False
        block[:] = self._without_codes(meaning.values).reshape(len(columns), -1).T
        return True

    def _without_codes(self, values: Array) -> Array:
        return np.where(np.isin(values, self.codes), np.nan, values) if self.codes else values

    def __call__(self, record: Record, column: Column, as_labels: bool = False) -> Meaning:
        cells = record.cells(column)
        if as_labels or pa.types.is_dictionary(cells.type):
            return self._labels(_distinct(as_text(cells)), column)
        if is_text(cells):
            mark = self.marks[column.source]
            meaning = read_plain(cells, mark) or self._spelled(record, column, cells)
        else:
            meaning = (
                self._spelled(record, column, cells) if parts(cells)[1:] else read_typed(cells)
            )
        if meaning.reading == NUMBERS:
            values = self._without_codes(meaning.values)
            for row in np.isinf(values).nonzero()[0][:1]:
                raise ValueError(
                    f"there is an infinite value in column {column.name!r}, "
                    f"{record.place(row, column)}; to leave it out, add --missing={values[row]}"
                )
            meaning = Meaning(NUMBERS, values, meaning.notes)
        return meaning

    def _spelled(self, record: Record, column: Column, cells: Cells) -> Meaning:
        """Numbers, times or dates, if most cells are; or else labels."""
        typed, written = numbers_and_text(cells, self.marks[column.source])
        found, codes, counts = distinct = _distinct(written)
        texts, hints = [*map(self._normalised, found)], list[str]()
        if not (typed or any(texts)) and len({*map(str.strip, found)} - self.missing) < 2:
            return Meaning(NUMBERS, np.full(len(cells), np.nan))
        if code := _padded_code(texts, counts):
            hints = [f"In {column.name!r}, the leading 0 of {code!r} shows codes, not amounts."]
        are_labels = code or not {*self.options.not_missing}.isdisjoint(texts)
        for kind in [] if are_labels else _likely_kinds(texts, counts, typed):
            own = [read_typed(part, 24).values for part in typed if kind_of(part) == kind]
            try:
                values, said = self._read_as(kind, texts, counts, own, column)
            except Ambiguous as fault:
                where = ""
                if fault.at is not None:
                    place = record.place(np.argmax(codes == fault.at), column)
                    where = f", {place}, {texts[fault.at]!r}"
                raise ValueError(f"column {column.name!r}{where} {fault}") from None
            if not own and np.isnan(values).all():
                continue
            values = np.fmin.reduce([values[codes], *own])
            is_written = np.array([*map(bool, texts)])[codes]
            is_filled = np.any([is_written, *(flags(part.is_valid()) for part in typed)], axis=0)
            is_read, on_strays = _verdict(record, column, kind, values, is_filled)
            hints = [f"In {column.name!r}, {each}." for each in said + on_strays]
            if is_read:
                return Meaning(DATES if kind == "date" else NUMBERS, values, tuple(hints))
        meaning = self._labels(_distinct(as_text(cells)) if typed else distinct, column)
        return meaning._replace(notes=tuple(hints) if meaning.reading.reason else ())

    def _normalised(self, text: str) -> str:
        """In one spelling, and "" for a missing cell."""
        if text == PADDED_ZERO:
            return "0"
        if not (text := text.strip()).isascii():  # NFKC alone would make 103 of 10³.
            text = unicodedata.normalize("NFKC", _EXPONENT.sub("^", text)).replace("−", "-")
        return "" if text in self.missing or text.lower() in MISSING else text

    def _read_as(
        self, kind: str, texts: list[str], counts: Array, own: list[Array], column: Column
    ) -> Spelled:
        if kind == "number":
            stored = np.ravel(own)
            mark, is_given = self.marks[column.source], bool(self.options.decimal)
            return numbers(texts, counts, stored[~np.isnan(stored)], mark, is_given)
        return times(texts) if kind == "time" else dates(texts, self.options.dates)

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
        insist = column.name in (*self.options.keep, *self.options.targets, self.options.groups)
        return Meaning(*learn_labels([usual[each] for each in keys], codes, counts, insist))


def _padded_code(texts: list[str], counts: Array) -> str:
    """A cell such as 020, if it shows a column of codes, and not a slip or a short measurement."""
    padded = [at for at, text in enumerate(texts) if text[1:] and text[0] == "0"]
    if not (padded and "".join(texts).isdigit()):
        return ""
    widths = {*map(len, texts)} - {0}
    is_slip = len(widths) > 1 and counts[padded].sum() <= FEW_CELLS * counts.sum()
    is_measured = max(widths) < 5 and len(texts) > max(FEW_LEVELS, counts.sum() / 2)
    return "" if is_slip or is_measured else texts[padded[0]]


def _likely_kinds(texts: list[str], counts: Array, typed: list[Cells]) -> list[str]:
    """Those that typed cells have, or that fit a third of a sample of the written ones."""
    ends = np.cumsum(counts * np.array([*map(bool, texts)]))
    places = np.searchsorted(ends, np.linspace(0, ends[-1], _GLANCE + 1)[1:])
    some = Counter(texts[at] for at in places.tolist())
    return [
        kind
        for kind, fits in _FORMS.items()
        if kind in map(kind_of, typed) or sum(n for t, n in some.items() if fits(t)) > _GLANCE / 3
    ]


def _verdict(
    record: Record, column: Column, kind: str, values: Array, is_filled: Array
) -> tuple[bool, list[str]]:
    """Whether enough cells were read as this kind, and a remark on the others."""
    if not len(strays := np.flatnonzero(is_filled & np.isnan(values))):
        return True, []
    words = Counter(record.only(strays).texts(column).to_pylist()).most_common()
    share = len(strays) / is_filled.sum()
    if len(np.unique(values)) > FEW_LEVELS + 1:
        is_read = share < (0.5 if kind == "number" else 0.1)
    else:  # Such as 1, 2 and 3+, unless each word is a rare slip.
        is_read = share <= FEW_CELLS and words[0][1] == 1
    remark = (
        f"{len(strays):,} of {is_filled.sum():,} cells are not {kind}s: "
        f"{listed([word for word, _ in words], 3)}, first in {record.place(strays[0], column)}"
    )
    fate = ". They were read as missing; if they are labels, give one in --not-missing"
    return is_read, [remark + fate * bool(is_read)]


def _distinct(cells: Cells) -> Distinct:
    coded = pc.dictionary_encode(cells, null_encoding="encode")
    coded = coded.combine_chunks() if isinstance(coded, pa.ChunkedArray) else coded
    codes = np.asarray(coded.indices, np.intp)
    return [text or "" for text in coded.dictionary.to_pylist()], codes, np.bincount(codes)
