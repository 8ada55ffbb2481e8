import csv
import errno
import gzip
import os
import re
import signal
import zipfile
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain
from unittest.mock import patch

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from python_calamine import load_workbook
from xlsxwriter import Workbook

from minigate.cli.arguments import parse
from minigate.cli.output import write_columns
from minigate.cli.reading import read_record

HEADER = "code;=big;other;y"
ROWS = [
    "020;1,50;3;1,0",
    "060;;1;NA",
    "=1+1;-3,00;2;-3",
    ' 060 ;"9007199254740993";1;7e0',
    "020;2;5;2",
]
TEXT = "Title\n" + "\n".join([HEADER, *ROWS]) + "\n;;;\n"


@pytest.fixture
def write(select, tmp_path):
    def run(name, text=TEXT, **settings):
        line = "--method", "pearson", "--keep", "code", "=big", "--output", tmp_path / name
        return select(text, *line, **settings)

    return run


@pytest.fixture
def copy(command, tmp_path):
    def run(source, output, names):
        line = "--method", "pearson", "-k", len(names), "--keep", *names
        return command(
            "select", tmp_path / source, "--target", "y", *line, "--output", tmp_path / output
        )[::2]

    return run


def without_other(row):
    cells = row.replace('"', "").split(";")
    return ";".join([*cells[:2], cells[3]])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_cell_is_as_it_was(write, tmp_path, encoding):
    code, _, err = write("out.csv", encoding=encoding)
    assert (code, "look like formulas" in err) == (0, True)
    expected = "".join(without_other(row) + "\n" for row in [HEADER, *ROWS])
    assert (tmp_path / "out.csv").read_bytes() == expected.encode(encoding)


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
def test_other_formats(write, tmp_path):
    for name in "out.tsv.gz", "out.parquet", "out.xlsx":
        write(name)
    assert gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()).startswith(b"code\t=big\ty")
    sheet = pd.read_excel(tmp_path / "out.xlsx", engine="calamine", dtype=object, na_filter=False)
    assert sheet.iloc[2].to_dict() == {"code": "=1+1", "=big": "-3,00", "y": -3}
    assert sheet["=big"][3] == "9007199254740993"
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")
    assert pd.read_parquet(tmp_path / "out.parquet").code.tolist()[:2] == ["020", "060"]


@pytest.mark.parametrize(
    ("name", "cell", "output", "message"),
    [
        ("a", "=1+1", "out.csv", "'=1+1' in 'a', row 2, would be a formula"),
        ("a", "-x", "out.tsv", "'-x' in 'a', row 2, would be a formula"),
        ("a", "-2+3", "out.csv", "'-2+3' in 'a', row 2, would be a formula"),
        ("a", "+1-555-1234", "out.csv", "'+1-555-1234' in 'a', row 2, would be a formula"),
        ("@a", "b", "out.csv", "heading '@a' would be a formula"),
        ("a", "x" * 40_000, "out.xlsx", "in 'a', row 2, is longer than"),
    ],
    ids=range(6),
)
def test_a_cell_that_cannot_be_written_is_named(copy, tmp_path, name, cell, output, message):
    pq.write_table(pa.table({name: ["-2", cell, "-"], "y": [1, 2, 4]}), tmp_path / "in.parquet")
    code, err = copy("in.parquet", output, [name])
    assert (code, message in err, os.listdir(tmp_path)) == (1, True, ["in.parquet"])


@pytest.mark.parametrize("output", ["out.xlsx", "out.parquet"])
def test_a_code_far_down_keeps_its_column_as_text(copy, tmp_path, output):
    rows = [f"{10_000 + row % 50},49{row % 9},{row % 2}" for row in range(7000)]
    (tmp_path / "in.csv").write_text("\n".join(["zip,phone,y", *rows, "05016,+491570361639,1"]))
    copy("in.csv", output, ["zip", "phone"])
    assert cells_of(tmp_path / output)[-1] == ["05016", "+491570361639", 1]


@pytest.mark.parametrize("output", ["out.xlsx", "out.parquet"])
def test_codes_that_look_like_numbers_stay_text(copy, tmp_path, output):
    (tmp_path / "in.csv").write_text("a,b,y\n1.10,1E5,1.50\n1.1,12E10,2.25\n2.0,3E1,4\n")
    copy("in.csv", output, ["a", "b"])
    assert cells_of(tmp_path / output)[1] == ["1.10", "1E5", 1.5]


def test_a_date_past_9999_is_spelled_out(copy, tmp_path):
    far = pa.array([0, 3_000_000, 5], pa.date32())
    pq.write_table(pa.table({"a": far, "y": [1, 2, 4]}), tmp_path / "in.parquet")
    copy("in.parquet", "out.xlsx", ["a"])
    assert cells_of(tmp_path / "out.xlsx")[2] == ["10183-09-21", 2]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_line_ends_stay(copy, tmp_path, newline):
    content = newline.join(["a,y", '"p\rq",1', '"r\r\ns",2', ",2", ""]).encode()
    (tmp_path / "in.csv").write_bytes(content)
    copy("in.csv", "out.csv", ["a"])
    assert (tmp_path / "out.csv").read_bytes() == content


def test_the_rows_of_a_sheet_that_starts_late_and_has_a_footnote(copy, workbook, tmp_path):
    rows = [["dose\n(mg)", "y"], *([row + 0.5, row % 2] for row in range(20))]
    (tmp_path / "in.xlsx").write_bytes(workbook([*rows, ["1 provisional figures"]], corner=(2, 1)))
    copy("in.xlsx", "out.xlsx", ["dose (mg)"])
    assert cells_of(tmp_path / "out.xlsx") == rows


WORDS = st.one_of(
    st.text(
        st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1, max_size=8
    ),
    st.text('01.,+-e "\r\n=;\t_x', min_size=1, max_size=5),
    st.sampled_from(
        ["05016", "+4915", "_x000D_", "<r>a</r>", "TRUE", "http://a.b", "1" * 19, "1e400"]
    ),
)
FLOATS = st.floats(-1e300, 1e300)
MOMENTS = st.datetimes(datetime(1900, 3, 1)).map(lambda each: each.replace(microsecond=0))
IN_A_SHEET = [WORDS, FLOATS, st.integers(-(10**14), 10**14), st.booleans(), MOMENTS]
KINDS = {
    "csv": [WORDS, FLOATS.map(repr), st.integers().map(str), FLOATS.map("{:.18e}".format)],
    "xlsx": [*IN_A_SHEET, st.one_of(IN_A_SHEET)],
    "parquet": [
        *IN_A_SHEET, st.integers(-(2**63), 2**63 - 1), st.dates(), st.times(), st.datetimes(),
        st.datetimes(datetime(1970, 1, 1), timezones=st.just(UTC)),
        st.decimals(-(10**20), 10**20, places=6),
        st.timedeltas(timedelta(days=-999), timedelta(days=999)),
    ],
}  # fmt: skip


def write_table(rows, path):
    if path.suffix == ".parquet":
        pq.write_table(pa.table(dict(zip(rows[0], zip(*rows[1:], strict=True), strict=True))), path)
    elif path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    else:
        with Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm:ss"}) as book:
            sheet = book.add_worksheet()
            sheet.add_write_handler(str, type(sheet).write_string)
            for row, cells in enumerate(rows):
                sheet.write_row(row, 0, cells)


def cells_of(path):
    if path.suffix == ".parquet":
        table = pq.read_table(path)
        return [table.column_names, *([*row.values()] for row in table.to_pylist())]
    if path.suffix == ".xlsx":
        sheet = load_workbook(path).get_sheet_by_index(0, load_merged_cells=False)
        return sheet.to_python(empty_as_none=True)
    with path.open(encoding="utf-8", newline="") as file:
        return [[cell or None for cell in row] for row in csv.reader(file)]


def is_same(before, after, is_untyped):
    """Equal; or a value and its exact spelling. Text that had a type stays text."""
    if isinstance(before, str) and not isinstance(after, str):
        if after is None:
            return is_untyped and before in ("NA", "?", "nan")
        digits = len(Decimal(before).normalize().as_tuple().digits)
        spelled = after if isinstance(after, int) else f"{after:.{digits - 1}e}"
        return (
            is_untyped and not re.match(r"\+|-?0\d", before) and Decimal(before) == Decimal(spelled)
        )
    if isinstance(after, str) and isinstance(before, date | time):
        after = (datetime if isinstance(before, date) else time).fromisoformat(after)
    elif isinstance(after, str) and not isinstance(before, str):
        after = (
            str(before) == after
            if isinstance(before, bool | timedelta)
            else type(before)(Decimal(after)) == before
        )
        return after
    if isinstance(before, date) and isinstance(after, date):
        before, after = (datetime.fromisoformat(each.isoformat()) for each in (before, after))
    return before == (
        Decimal(repr(after)) if isinstance(before, Decimal) and isinstance(after, float) else after
    )


@pytest.mark.parametrize("target", KINDS)
@pytest.mark.parametrize("source", KINDS)
@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=HealthCheck)
@given(data=st.data())
def test_every_pair_of_formats_keeps_every_cell_or_names_it(tmp_path, source, target, data):
    kinds = data.draw(st.lists(st.sampled_from(KINDS[source]), min_size=2, max_size=2))
    drawn = data.draw(st.lists(st.tuples(*(st.none() | k for k in kinds)), min_size=3, max_size=6))
    first, second = tmp_path / f"in.{source}", tmp_path / f"out.{target}"
    write_table([["a", "b", "n", "y"], *([*row, 1, 2] for row in drawn)], first)
    before = cells_of(first)
    record = read_record(parse(["select", str(first), "--target", "y"]))
    try:
        write_columns(record, {*before[0]}, None, second)
    except ValueError as error:
        line, name = re.search(r" in '(.)', row (\d+), would be a formula", str(error)).groups()[
            ::-1
        ]
        cell = before[int(line) - (source == "xlsx")][before[0].index(name)]
        assert (target, cell[0] in "=+-@\t\r") == ("csv", True)
        return
    for old, new in zip(chain(*before), chain(*cells_of(second)), strict=True):
        assert is_same(old, new, source == "csv"), (old, new)


@pytest.mark.parametrize("option", ["--output", "--report"])
def test_the_input_is_never_replaced(select, text, tmp_path, option):
    select(text, "--method", "pearson")
    (tmp_path / "link.csv").symlink_to(tmp_path / "table.csv")
    for name in "table.csv", "link.csv":
        code, out, err = select(text, option, tmp_path / name)
        assert (code, out, "would replace the input" in err) == (1, "", True)
    assert (tmp_path / "table.csv").read_text("utf-8") == text


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
@pytest.mark.parametrize(
    ("event", "code", "message"),
    [
        (KeyboardInterrupt, 130, ""),
        (lambda _: signal.raise_signal(signal.SIGTERM), 143, "stopped by SIGTERM"),
        (OSError(errno.ENOSPC, "No space left on device"), 1, "No space left.*out"),
    ],
)
def test_an_interrupted_run_leaves_the_old_file_and_nothing_else(
    write, tmp_path, name, event, code, message
):
    (tmp_path / name).write_text("old")
    with patch.object(os, "fsync", side_effect=event):
        found, _, err = write(name)
    assert (found, code == 130 or bool(re.search(message, err.splitlines()[-1]))) == (code, True)
    assert sorted(os.listdir(tmp_path)) == [name, "table.csv"]
    assert (tmp_path / name).read_text() == "old"


@pytest.mark.parametrize("kind", ["file", "folder"])
def test_a_read_only_place_is_refused_before_the_fit(write, tmp_path, kind):
    (tmp_path / "sub").mkdir()
    (path := tmp_path / "sub" / "out.csv").write_text("old")
    (path if kind == "file" else path.parent).chmod(0o555)
    code, out, err = write("sub/out.csv")
    assert (code, out, f"the {kind} is read-only" in err, path.read_text()) == (1, "", True, "old")


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
def test_a_workbook_keeps_its_types(command, mixed, tmp_path):
    frame = mixed.X[["size", "seen", "member", "town"]].assign(y=mixed.y).round({"size": 3, "y": 3})
    frame.to_excel(file := tmp_path / "t.xlsx", index=False, engine="xlsxwriter")
    for name in "out.xlsx", "out.parquet", "out.csv":
        line = "--target", "y", "-k", 4, "--method", "pearson", "--output", tmp_path / name
        assert "formulas" not in command("select", file, *line)[2]
    assert pd.read_excel(tmp_path / "out.xlsx", engine="calamine").equals(
        pd.read_excel(file, engine="calamine")
    )
    assert [each.kind for each in pd.read_parquet(tmp_path / "out.parquet").dtypes] == list("fMbOf")
