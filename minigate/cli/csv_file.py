"""From a CSV file to a data frame whose index is each row's line number."""

import csv
import io
import warnings
from collections import Counter
from difflib import get_close_matches
from pathlib import Path

import pandas as pd
from charset_normalizer import from_path

from .terminal import listed

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50  # Lines.
_MISSING = ["", "NA", "N/A", "n/a", "na", "NaN", "nan", "null", "NULL", "#N/A", "<NA>", "?"]


def read_csv(path: Path, target: str) -> pd.DataFrame:
    text = from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if text is None or "\0" in str(text):
        raise ValueError("this is not a text file in UTF-8, UTF-16 or Windows-1252; save it as CSV")
    stream = io.StringIO(str(text), newline=None)
    separator, names, header_line = _find_header(stream, target)
    name, count = Counter(filter(None, names)).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{count} columns are named {name!r}")

    with warnings.catch_warnings():
        # pandas only warns when it drops the cells that lie beyond the header.
        warnings.simplefilter("error", pd.errors.ParserWarning)
        stream.seek(0)
        try:
            frame = pd.read_csv(
                stream,
                sep=separator,
                skiprows=header_line,
                names=range(len(names)),
                index_col=False,
                na_values=_MISSING,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
            )
        except pd.errors.ParserWarning:
            raise ValueError(f"line {header_line + 1} has more cells than the header") from None
    frame.index += header_line + 1
    for position in frame.select_dtypes(exclude="number"):
        cells = frame[position].astype("string").str.strip()
        frame[position] = cells.mask(cells.isin(_MISSING))
    frame.columns = pd.Index(names)
    return frame.dropna(how="all")


def _find_header(stream: io.StringIO, target: str) -> tuple[str, list[str], int]:
    """The header is the first line that has the target as a cell, under some usual separator.

    It is wider than any line above it. Otherwise it is a row of data that holds the same word.
    """
    widest: list[str] = []
    headers = []
    for separator in _SEPARATORS:
        stream.seek(0)
        above = 1
        rows = csv.reader(stream, delimiter=separator, skipinitialspace=True)
        try:
            for line, cells in zip(range(1, _HEADER_WITHIN + 1), rows, strict=False):
                names = [cell.strip() for cell in cells]
                filled = list(filter(None, names))
                if target in names and len(filled) > above:
                    headers.append((separator, names, line))
                    break
                above, widest = max(above, len(filled)), max(widest, filled, key=len)
        except csv.Error:
            continue  # Under the wrong separator, a wide line is one overlong cell.
    if headers:
        return min(headers, key=lambda header: (header[2], -len(header[1])))
    if len(widest) < 2:
        raise ValueError("found no header line with two or more columns")
    close = get_close_matches(target, widest, n=1) or [
        n for n in widest if n.lower() == target.lower()
    ]
    hint = f"did you mean {close[0]!r}?" if close else f"the columns are {listed(widest)}"
    raise ValueError(f"no column is named {target!r}; {hint}")
