"""From a file to a table: each trap of a real file, with the values that must come out."""

import gzip
import io
import subprocess
import sys
import zipfile
from datetime import date

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minigate.cli import files
from minigate.cli.arguments import parser
from minigate.cli.cleaning import load

NAN = np.nan
EPOCH = date(1970, 1, 1)


@pytest.fixture
def read(tmp_path):
    def run(content, *options, target="y"):
        (path := tmp_path / "table").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return load(parser().parse_args(["select", str(path), "--target", target, *options]))

    return run


def lines(separator=",", **columns):
    rows = len(next(iter(columns.values())))
    frame = pd.DataFrame(
        columns | {"one": 1} | ({} if "y" in columns else {"y": np.arange(rows) % 2})
    )
    return frame.to_csv(index=False, sep=separator)


def days(*parts):
    return (date(*parts) - EPOCH).days


@pytest.mark.parametrize(
    ("cells", "separator", "options", "values"),
    [
        (["2,6", "2", "-0,75"], ";", [], [2.6, 2, -0.75]),
        (["2,6", "1.234,5", "1.000"], ",", [], [2.6, 1234.5, 1000]),
        (["1,234", "987", "12,000"], ",", [], [1234, 987, 12000]),
        (["1.234", "987", "2.000.000"], ";", [], [1234, 987, 2e6]),
        (["1.234", "987"], ";", ["--decimal", "comma"], [1234, 987]),
        (["1.234", "987"], ";", ["--decimal", "point"], [1.234, 987]),
        (["1 234,5", "1'000", "3\N{NO-BREAK SPACE}000"], "\t", [], [1234.5, 1000, 3000]),
        (["$1,200.50", "($3.00)", "-$4", "$-5"], ",", [], [1200.5, -3, -4, -5]),
        (["12%", "7.5%", "#DIV/0!"], ",", [], [12, 7.5, NAN]),
        (["3,5 €", "4 €", "-"], ";", [], [3.5, 4, NAN]),
        (["\N{MINUS SIGN}1.5", "2"], ",", [], [-1.5, 2]),
        (["-200", "-200,0", "1,5"], ";", ["--missing", "-200"], [NAN, NAN, 1.5]),
        (["-200 m", "1 m", "k.A."], ";", ["--missing", "-200", "k.A."], [NAN, 1, NAN]),
        (["59:30", "1:00:36"], ",", [], [59.5 / 60, 1.01]),
        (["<2", *map(str, range(4, 30, 2))], ",", [], range(2, 30, 2)),
        (["4/18/47", "6/24/89"], ",", [], [days(1947, 4, 18), days(1989, 6, 24)]),
        (
            ["Monday, January 03, 2005", "Friday, April 01, 2005"],
            ",",
            [],
            [days(2005, 1, 3), days(2005, 4, 1)],
        ),
        (["18.00.00", "06.30.00"], ";", [], [18, 6.5]),
        (["12:15 AM", "1:30 pm"], ",", [], [0.25, 13.5]),
        (["10/03/2004", "13/03/2004"], ";", [], [days(2004, 3, 10), days(2004, 3, 13)]),
        (
            ["3/10/04 6:00", "3/13/04 18:00"],
            ",",
            [],
            [days(2004, 3, 10) + 0.25, days(2004, 3, 13) + 0.75],
        ),
        (["10.03.2004", "31.12.2004"], ";", [], [days(2004, 3, 10), days(2004, 12, 31)]),
        (["5 Mar 2004", "05-Mar-2004", ""], ",", [], [days(2004, 3, 5)] * 2 + [NAN]),
        (["March 5, 2004", "April 1, 2004"], ",", [], [days(2004, 3, 5), days(2004, 4, 1)]),
        (
            ["01/02/2004", "02/02/2004"],
            ",",
            ["--dates", "month-first"],
            [days(2004, 1, 2), days(2004, 2, 2)],
        ),
    ],
)
def test_numbers_dates_and_times(read, cells, separator, options, values):
    assert_allclose(read(lines(separator, a=cells), *options).X.values[:, 0], values, rtol=1e-12)


def test_what_is_ambiguous_is_said(read):
    with pytest.raises(ValueError, match=r"column 'a', line 2, '1\.234' could have.*--decimal"):
        read(lines(";", a=["1.234", "987"]))
    assert "read day-first; --dates" in read(lines(a=["01/02/2004", "02/02/2004"])).notes[0]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["020", "060", "120", "020"], ("020", "060", "120")),
        (["WD ", "WD", "New", "New"], ("New", "WD")),
        (["None", "NA", "", "Stone"], ("", "None", "Stone")),
        (["Male", "MALE", "Male", "male."], ("Male",)),
        (["1", "1-", "2", "2-"], ("1", "1-", "2", "2-")),
        (["two", "four", "two", "four"], ("four", "two")),
        (["I", "II", "III", "II"], ("I", "II", "III")),
        (["1st", "2nd", "3rd", "1st"], ("1st", "2nd", "3rd")),
        (["Adult, 1 Egg", "Adult, 2 Eggs"] * 2, ("Adult, 1 Egg", "Adult, 2 Eggs")),
    ],
)
def test_categories(read, cells, labels):
    assert read(lines(a=cells)).X.readings[0].labels == labels


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("Order", range(1, 61), "a row number"),
        ("n", range(1001, 1061), "a row number"),
        ("id", np.arange(60) * 7919 % 1000, "an identifier"),
        ("Invoice No.", np.arange(60) % 57 * 7919 % 1000, "an identifier"),
        ("Unnamed: 0", np.arange(60) * 7919 % 1000, "an identifier"),
        ("customerId", np.arange(60) * 7919 % 1000, "an identifier"),
        ("account", 40_000_000 + np.arange(60) * 7919 % 10_000, "an identifier"),
        ("PID", [f"0{526_301_100 + 7 * row}" for row in range(60)], "an identifier or free text"),
        ("revenue", 10_000_000 + np.arange(60) * 1_234_567, None),
        ("year", range(1950, 2010), None),
        ("paid", np.arange(60) * 7919 % 1000, None),
        ("number of staff", np.arange(60) * 7919 % 1000, None),
        ("site_id", np.arange(60) % 4, None),
        ("site_id", np.arange(60) % 25, None),
        ("Sample Number", np.arange(60) % 25, None),
        ("Store No.", np.arange(60) % 25, None),
        ("Reynolds number", np.arange(60) * 7919 % 1000, None),
        ("bid", np.arange(60) * 7919 % 1000, None),
    ],
)
def test_identifiers_are_set_aside_unless_kept(read, name, cells, reason):
    text = lines(**{name: list(cells)})
    assert read(text).set_aside.get(name) == reason
    assert name in read(text, "--keep", name).X.names


def test_a_likely_code_is_pointed_out_and_left_alone(read, table):
    cells = np.where(table.e > 1, -200, table.X[:, 0].round(2))
    assert "-200 looks like a code" in read(lines(a=cells)).notes[0]
    assert_array_equal(read(lines(a=cells)).X.values[:, 0], cells)
    assert not read(lines(a=np.sign(table.e), b=np.minimum(table.X[:, 0] * 80, 99).round(2))).notes


def test_the_task_is_guessed_and_shown(read, table):
    assert read(lines(y=(table.two * 30_000 + 400_000).round(-2).astype(int))).task == "regression"
    graded = read(lines(a=table.e, y=np.digitize(table.two, [-3, 0, 3]) + 3))
    assert (graded.task, "--task regression" in graded.notes[0]) == ("classification", True)


def test_a_follow_up_time_beside_its_event_is_pointed_out(read, table):
    text = lines(time=np.exp(table.two), DEATH_EVENT=1 * (table.e > 0))
    assert (
        "'time' as --target and 'DEATH_EVENT' as --event"
        in read(text, target="DEATH_EVENT").notes[0]
    )


def test_repeated_rows_are_counted(read, table):
    assert (
        "an earlier one: 40)"
        in read(lines(a=np.resize(table.e, 240), b=np.resize(table.two, 240))).notes[0]
    )


@pytest.mark.parametrize(
    "text",
    [
        '\N{BYTE ORDER MARK}"y",a (mm/s),b\r\n0,1,5\r\n1,2,7\r\n0,3,8',
        '"y","a (mm/s)","b",\n0,1,5\n1,2,7\n0,3,8\n',
        "y;a (mm/s);b;;\n0;1;5;;\n1;2;7;;\n0;3;8;;\n;;;;\n;;;;\n",
        "y,a (mm/s),b\n0,1,5\n1,2,7\n?,4,4\n0,3,8\n96,,\n",
        "Exported,2024-01-01,by,Ann\ny,a\N{NO-BREAK SPACE}(mm/s),b\n0,1,5\n1,2,7\n0,3,8\n",
        'y,a (mm/s),b\n"1",0,1,5\n"2",1,2,7\n"3",0,3,8\n',
        "y,a (mm/s),b\n0,1,5\n1,2,7\n0,3,8\nTotal so far,9,9\n",
        "sep=|\ny|a (mm/s)|b\n0|1|5\n\n1|2|7\n0|3|8\n",
    ],
)
def test_layouts(read, text):
    cleaned = read(text)
    assert (cleaned.X.names, cleaned.X.values.tolist()) == (
        ["a (mm/s)", "b"],
        [[1, 5], [2, 7], [3, 8]],
    )
    assert cleaned.y.tolist() == [0, 1, 0]


def test_what_would_be_misread_is_refused(read):
    with pytest.raises(ValueError, match="on line 3, which then takes in 2 more rows"):
        read('y,a,b\n0,1,x\n1,2,"big\n0,3,x\n1,4,"nut\n0,5,x\n1,6,x\n')
    assert len(read('y,a,b\n0,1,x\n1,2,"one,\ntwo\nthree"\n').y) == 2
    with pytest.raises(ValueError, match=r"mixes \$ and €"):
        read(lines(a=["$5", "€5"]))


def test_na_can_be_a_class(read):
    text = lines(a=range(9), y=["NA", "EU", "APAC"] * 3)
    assert "--not-missing NA" in read(text).notes[1]
    assert read(text, "--not-missing", "NA").y.tolist() == ["NA", "EU", "APAC"] * 3


def test_another_code_page_can_be_named(read):
    assert read(lines(цена=[1, 2]).encode("cp1251"), "--encoding", "cp1251").X.names[0] == "цена"


def as_workbook(frame):
    with pd.ExcelWriter(buffer := io.BytesIO(), engine="xlsxwriter") as book:
        pd.DataFrame({"About": ["This is the cover."]}).to_excel(book, sheet_name="Cover")
        frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    return buffer.getvalue()


FORMATS = {
    "gzip": lambda frame: gzip.compress(frame.to_csv(index=False).encode()),
    "xlsx": as_workbook,
    "parquet": lambda frame: frame.to_parquet(),
}


@pytest.mark.parametrize("kind", FORMATS)
def test_formats(read, mixed, kind):
    frame = mixed.X.assign(y=mixed.y)
    content, plain = FORMATS[kind](frame), read(frame.to_csv(index=False))
    cleaned = read(content)
    assert (cleaned.X.names, cleaned.X.readings) == (plain.X.names, plain.X.readings)
    assert_allclose(cleaned.X.values, plain.X.values, rtol=1e-12)
    with pytest.raises(ValueError, match="did you mean 'town'"):
        read(content, target="twon")
    with pytest.raises(ValueError, match="not a whole"):
        read(content[: len(content) // 2])


def test_standard_input(command, text, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode("utf-16"))))
    assert "größe" in command("select", "-", "--target", "y", "--method", "pearson")[1]


def test_the_limit_holds_for_what_a_gzip_file_unpacks_to(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 100_000)
    with pytest.raises(ValueError, match="limit of 100,000 bytes"):
        read(gzip.compress(b"y,a\n" + b"1,2\n" * 30_000))


def far_cell(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", '<dimension ref="A1:XFD1048576"/>')


def sparse_file(path):
    with path.open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)


def ragged(path):
    path.write_text(",".join(["y", *(f"c{at}" for at in range(20_000))]) + "\n1,2" * 100_000)


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
@pytest.mark.parametrize("write", [far_cell, sparse_file, ragged])
def test_a_table_past_the_limits_is_refused_under_a_cap_on_memory(write, tmp_path):
    write(path := tmp_path / "huge")
    code = "import resource, sys; resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9,) * 2)\n"
    code += "from minigate.cli import main; sys.exit(main())"
    run = subprocess.run(
        [sys.executable, "-c", code, "select", path, "--target", "y"], capture_output=True
    )
    assert (run.returncode, len(run.stderr.splitlines()), b"limit" in run.stderr) == (1, 1, True)


def test_a_word_far_down_a_long_file_is_found(read):
    rows = "".join(f"{row % 2},{row % 97}.5\n" for row in range(300_000))
    assert np.isnan(read(f"y,a\n{rows}1,-\n").X.values[:, 0]).sum() == 1
