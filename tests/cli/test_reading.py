"""From a file to a table: each trap of a real file, with the values that must come out."""

import gzip
import io
import subprocess
import sys
from datetime import date, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from xlsxwriter import Workbook

from minigate.cli.reading import record

NAN = np.nan
EPOCH = date(1970, 1, 1)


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
        (["12.3K", "950", "1.2M", "-4k"], ",", [], [12_300, 950, 1.2e6, -4000]),
        (["$1.5B", "$20m"], ",", [], [1.5e9, 2e7]),
        (["900", "1.1B"], ",", [], [900, 1.1e9]),
        (["90,000", "1.1 Lakh"], ",", [], [90_000, 110_000]),
        (["$1.1 Million", "$900,000"], ",", [], [1.1e6, 9e5]),
        (["12%", "0"], ",", [], [12, 0]),
        (["12 sq ft", "1.1D+01 sq ft"], ",", [], [12, 11]),
        (["5.5", " -   "], ",", [], [5.5, 0]),
        (["22:01", "1:02:00"], ",", [], [(22 + 1 / 60) / 60, 62 / 60]),
        ([f"{n:03}" for n in range(5, 360, 7)], ",", [], range(5, 360, 7)),
        (["05", *map(str, [*range(3, 90, 2)] * 3)], ",", [], [5, *[*range(3, 90, 2)] * 3]),
        (["14-01-01", "14-02-02", "14-03-03"], ",", [], [days(2014, n, n) for n in (1, 2, 3)]),
        (
            [f"{2000 + n // 4}Q{n % 4 + 1}" for n in range(24)],
            ",",
            [],
            [days(2000 + n // 4, 3 * (n % 4) + 1, 1) for n in range(24)],
        ),
        (["273.5 K", "300 K"], ",", [], [273.5, 300]),
        (["12 m", "0"], ",", [], [12, 0]),
        ([" $1,200.00 ", " $-   ", " $ -   ", " $(3.00)"], ",", [], [1200, 0, 0, -3]),
        (["1.200,00 €", "-   €"], ";", [], [1200, 0]),
        ([" 1,200.00 ", " -   ", "-"], ",", [], [1200, 0, NAN]),
        (
            ["1 year", *(f"{n} Years" for n in range(3, 23, 2)), "23+ years"],
            ",",
            [],
            range(1, 25, 2),
        ),
        (["1.125", "2", "3.375"], ";", [], [1.125, 2, 3.375]),
        (["25:30:00", "100:00:00", "2:15:00"], ",", [], [25.5, 100, 2.25]),
        (["1 day, 2:00:00", "0 days 06:00:00", "3:00:00"], ",", [], [26, 6, 3]),
        (["2018-07", "2019-01"], ",", [], [days(2018, 7, 1), days(2019, 1, 1)]),
        (["2020Q2", "Q3 2020", "2020-Q4"], ",", [], [days(2020, m, 1) for m in (4, 7, 10)]),
        (["2018M07", "05JAN2019"], ",", [], [days(2018, 7, 1), days(2019, 1, 5)]),
        (["2020-01-01T06:00:00+09:00", "2020-01-02T00:00Z"], ",", [], [18262.25, 18263]),
        (["13/03/2004", "2004-03-14"], ",", [], [days(2004, 3, 13), days(2004, 3, 14)]),
        *(
            ([form.format(m) for m in months], ",", [], [days(2014, m, day) for m in months])
            for form, day, months in (
                ("{:02}/01/14", 1, range(1, 13)),
                ("01/{:02}/14", 1, range(1, 8)),
                ("{}/5/2014", 5, range(1, 13)),
            )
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
        (["0_no"] * 29 + ["1_yes"], ("0_no", "1_yes")),
        (["1Story", "2Story", "1.5Fin"] * 2, ("1.5Fin", "1Story", "2Story")),
        (["12A", "12B", "3C", "12A"], ("12A", "12B", "3C")),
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
        "\ry,a (mm/s),b\r0,1,5\r1,2,7\r0,3,8\r",
        "y,a (mm/s),b\n0,1,5,\n1,2,7,\n0,3,8,\n",
        'y, "a (mm/s)", b\n0, "1", 5\n1, "2", 7\n0, "3", 8\n',
        '"y" "a (mm/s)" "b"\n"S1" 0 1 5\n"S7" 1 2 7\n"S3" 0 3 8\n',
        "y\ta (mm/s)\tb\nMazda RX4\t0\t1\t5\nFiat\t1\t2\t7\nVolvo\t0\t3\t8\n",
        'About y\n\n   y  "a (mm/s)"     b\n   0   1.0\t5 \n   1   2.0   7.00\n   0  3     8\n',
        '# y "a (mm/s)" b\n0 1e0 5\n1 2e0 7\n0 3e0 8\n',
        "| y | a (mm/s) | b |\n|---|---|---|\n| 0 | 1 | 5 |\n| 1 | 2 | 7 |\n| 0 | 3 | 8 |\n",
        "% About\n@RELATION r\n@attribute y numeric\n@attribute 'a (mm/s)' real\n"
        "@ATTRIBUTE\tb\tINTEGER\n\n@data\n0,1,5\n% More, to come\n1, 2, 7\n0,3,8\n",
        "y,a (mm/s),b\n0,1,5\n1,2,7\n0,3,8\nMean,2,6.7\nSD,1,1.5\n",
        "#y\tA\tB\n#NUMBER\t1\t1\ny\ta (mm/s)\tb\n0\t1\t5\n1\t2\t7\n0\t3\t8\n",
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


def test_one_odd_cell_does_not_multiply_another_column_by_1000(read):
    with pytest.raises(ValueError, match="--decimal"):
        read(lines(a=["1.125", "200", "3.375"], b=["12,5", "1", "2"]))
    cleaned = read(lines(a=["1.125", "2", "3.375"], b=["12,5", "1", "2"]))
    assert cleaned.X.values[:, :2].tolist() == [[1.125, 12.5], [2, 1], [3.375, 2]]
    cleaned = read(lines(";", a=["1.125", "2", "3.375"], b=["12,5", "1", "2"]))
    assert "read as a thousands separator" in cleaned.notes[0]


@pytest.mark.parametrize("typo", ["1.99.", "l2", "1,23", "12 kg", "see above", "(3", "10³"])
@pytest.mark.parametrize(("rows", "levels"), [(200, 2), (200, 200), (3000, 3000)])
def test_a_typo_is_a_missing_cell_with_a_note(read, typo, rows, levels):
    values = np.arange(rows) % levels + 0.5
    cleaned = read(lines(a=[*values[:50], typo, *values[51:]]))
    values[50] = NAN
    assert_array_equal(cleaned.X.values[:, 0], values)
    assert f"1 of {rows:,} cells are not numbers: {typo!r}, first in line 52" in cleaned.notes[0]


def test_a_typo_in_the_target_or_among_dates_costs_one_cell(read, table):
    cleaned = read(lines(a=table.e, y=[*table.two[:-1], "1..2"]))
    assert (len(cleaned.y), "'1..2', first in line 201" in cleaned.notes[0]) == (199, True)
    cleaned = read(lines(a=[*pd.date_range("2020-01-01", periods=59).date, "2020-02-31"]))
    assert (np.isnan(cleaned.X.values).sum(), "'2020-02-31'" in cleaned.notes[0]) == (1, True)


def test_a_column_that_is_mostly_numbers_is_never_lost_in_silence(read, table):
    cells = np.where(np.arange(200) % 3, table.e.astype(str), "refused")
    cleaned = read(lines(a=cells))
    assert np.isnan(cleaned.X.values[:, 0]).sum() == 67
    assert "67 of 200 cells are not numbers: 'refused'" in cleaned.notes[0]
    cleaned = read(
        lines(
            a=np.where(np.arange(200) % 20 < 9, table.e.astype(str), [f"x{i}" for i in range(200)])
        )
    )
    assert ("a" in cleaned.set_aside, "110 of 200 cells" in cleaned.notes[0]) == (True, True)
    chromosomes = lines(a=[*range(1, 23), "X", "Y"] * 5)
    assert len(read(chromosomes, "--not-missing", "X").X.readings[0].labels) == 24


def test_two_units_are_named_with_their_counts(read, table):
    def mileage(others):
        return lines(
            a=[f"{abs(v):.3f} {'km/kg' if at < others else 'kmpl'}" for at, v in enumerate(table.e)]
        )

    with pytest.raises(ValueError, match=r"170 cells in 'kmpl' and 30 cells in 'km/kg'.*--ignore"):
        read(mileage(30))
    cleaned = read(mileage(2))
    assert "198 cells in 'kmpl' and 2 cells in 'km/kg'" in cleaned.notes[0]
    assert np.isnan(cleaned.X.values[:, 0]).sum() == 2


@pytest.mark.parametrize("gaps", [np.arange(60) % 5 < 2, np.arange(60) > 35])
@pytest.mark.parametrize("classes", [["0", "1"], ["no", "yes"]])
def test_a_row_with_only_its_target_is_data(read, gaps, classes):
    rows = [f"{'' if gap else at / 7},{classes[int(gap)]}" for at, gap in enumerate(gaps)]
    rows[0] = f"0.5,{classes[1]}"
    cleaned = read("\n".join(["a,y", *rows, "Source: our survey"]))
    assert_array_equal(np.isnan(cleaned.X.values[1:, 0]), gaps[1:])


@pytest.mark.parametrize(("died", "lives"), [("1:DECEASED", "0:LIVING"), ("Dead", "Alive")])
def test_events_as_clinical_exports_spell_them(read, died, lives):
    text = lines(a=[2, 4, 3], y=[5.5, 6, 7], status=[died, lives, died])
    assert read(text, "--event", "status").y.tolist() == [[5.5, 1], [6, 0], [7, 1]]


@pytest.mark.parametrize("name", ["utf-8-sig", "UTF8", "utf-16-le", "utf-32", "latin-1"])
def test_any_name_of_an_encoding(read, name):
    assert read(lines(größe=[1, 2]).encode(name), "--encoding", name).X.names[0] == "größe"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_one_accent_far_down_tells_the_encoding(read, encoding):
    text = "y,a\n" + "0,x\n1,x\n" * 80_000 + "1,±é\n"
    assert read(text.encode(encoding)).X.readings[0].labels == ("x", "±é")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,a,y\n100,0,0,0\n101,1,1,5\n102,1,0,5\n", "line 2 has more cells"),
        ('y,a,b\n0,1,5\n1,",8\n0,",9\n1,4,2\n', "on line 3, which then takes in 1 more"),
        (lines(a=[f"{n} {'mW' if n % 2 else 'MW'}" for n in range(30)]), "mixes MW and mW"),
    ],
    ids=range(3),
)
def test_what_would_shift_or_merge_cells_is_refused(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_a_guess_at_a_mark_or_an_encoding_is_said(read, workbook):
    assert "'1,000' was read as a decimal mark" in read(lines("\t", a=["1,000", "1,037"])).notes[0]
    assert "only '1,995'" in read(lines(a=["1,995", *np.arange(40) / 8])).notes[0]
    assert "Windows-1252" in read(lines(größe=[1, 2]).encode("cp1252")).notes[0]
    cleaned = read(workbook([["a", "y"], [1148, 0], ["1,250", 1]]))
    assert (cleaned.X.values[1, 0], "thousands" in cleaned.notes[0]) == (1250, True)


@pytest.mark.parametrize(("mark", "other"), [(",", "point"), (".", "comma")])
def test_a_column_may_contradict_the_mark_of_the_others(read, mark, other):
    values = np.arange(800, 1400, 9)
    text = lines(";", a=[f"{n:,}".replace(",", mark) for n in values], b=f"2{mark}5")
    with pytest.raises(ValueError, match=r"column 'a'.*--decimal"):
        read(text)
    assert read(text, "--decimal", other).X.values[:, :2].tolist() == [[n, 2.5] for n in values]


def test_a_few_bands_are_labels_in_a_long_file_and_in_a_workbook(read, workbook):
    cells = [0, 1, 2, "3+"] * 400
    for content in lines(a=cells), workbook([["a", "y"], *zip(cells, range(1600), strict=True)]):
        assert read(content).X.readings[0].labels == ("0", "1", "2", "3+")


def test_plain_words_get_no_note_on_numbers_or_dates(read):
    assert not read(lines(a=[f"ford model{n}" for n in range(40)], b=np.arange(40) ** 0.5)).notes


def test_each_of_many_columns_is_read_by_itself(read):
    frame = pd.DataFrame(np.arange(12 * 300).reshape(12, 300) % 7 + 0.5).add_prefix("x")
    frame = frame.mask(frame == 3.5).assign(x150=["020", "060"] * 6, y=[0, 1] * 6)
    X = read(frame.to_csv(index=False, na_rep="NA"), "--missing", "0.5", "--independent").X
    assert_array_equal(X.values, frame.mask(frame == 0.5).assign(x150=frame.y).drop(columns="y"))


def test_a_trailing_separator_far_down_is_no_cell(read):
    assert len(read("y,a\n" + "0,1\n1,2\n" * 100 + "1,3,\n").y) == 201


def test_na_can_be_a_class(read):
    text = lines(a=range(9), y=["NA", "EU", "APAC"] * 3)
    assert "--not-missing NA" in read(text).notes[1]
    assert read(text, "--not-missing", "NA").y.tolist() == ["NA", "EU", "APAC"] * 3


def test_another_code_page_can_be_named(read):
    assert read(lines(цена=[1, 2]).encode("cp1251"), "--encoding", "cp1251").X.names[0] == "цена"


def test_arff_has_categories_quotes_and_gaps(read):
    cleaned = read(
        "@relation r\n@attribute a{1,2}\n@attribute b string\n@attribute y numeric\n@data\n"
        "1,'it\\'s, so',0.5\n?,x,1 % A remark\n2,x,2\n"
    )
    assert [each.labels for each in cleaned.X.readings.values()] == [
        ("", "1", "2"),
        ("it's, so", "x"),
    ]


def test_spaces_never_shift_a_cell_into_another_column(read):
    assert_array_equal(read("a b y\n1  0\n2 7 1\n 8 0\n").X.values, [[1, NAN], [2, 7], [NAN, 8]])
    with pytest.raises(ValueError, match="line 12 has 2 cells where others have 3"):
        read(" a   b   y\n" + " 1   2   0\n" * 10 + " 1       1\n")


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("1,5.1,3.5\n0,4.9,3.0\n1,4.7,3.2\n", "1"),
        ("5.1;3.5;red\n4.9;3.0;blue\n4.7;3.2;red\n", "3"),
        ("  5.1  3.5 1\n 14.9  3.0 0\n  4.7  3.2 1\n", "3"),
        ("p,x,s\ne,x,y\np,b,s\n", "1"),
    ],
)
def test_no_header(read, text, target):
    with pytest.raises(ValueError, match="--no-header"):
        read(text, target=target)
    cleaned = read(text, "--no-header", target=target)
    assert (len(cleaned.y), {*cleaned.X.names, target}) == (3, {"1", "2", "3"})


@pytest.mark.parametrize("header", ["0,1,2", "2019,2020,2021", "450.5,400,y"])
def test_numbers_can_be_names(read, header):
    assert len(read(f"{header}\n5,6,1\n7,3,0\n2,2,1\n", target=header.split(",")[2]).y) == 3


def test_typed_cells_are_never_parsed_again(read, workbook):
    rows = [["a", "b", "c", "y"], [1.125, "12,5", 1.125, 0], [2, 3, "2,5", 1], [3.375, 1.5, 200, 0]]
    assert read(workbook(rows)).X.values.tolist() == [
        [1.125, 12.5, 1.125],
        [2, 3, 2.5],
        [3.375, 1.5, 200],
    ]


def test_a_worksheet_may_mix_dates_with_text_and_times_with_durations(read, workbook):
    def durations(book, sheet):
        sheet.write(1, 1, 0.25, book.add_format({"num_format": "h:mm"}))
        sheet.write(2, 1, 1.5, book.add_format({"num_format": "[h]:mm"}))

    rows = [["a", "b", "y"], [date(2020, 1, 5), 0, 0], ["13/01/2020", 0, 1]]
    values = read(workbook(rows, then=durations)).X.values
    assert values.tolist() == [[days(2020, 1, 5), 6], [days(2020, 1, 13), 36]]


DATA = [["a", "b", "y"], *([row / 4, row % 7, row % 2] for row in range(60))]


@pytest.mark.parametrize(
    "first",
    [
        [["name", "meaning"], ["y", "the class"], *([f"c{at}", "a size"] for at in range(200))],
        [["a", "a size"], ["b", "a count"], ["y", "the class"]],
        [["a", "b", "y"], ["a size", "a count", "the class"]],
        DATA[:30],
    ],
)
def test_the_visible_sheet_with_the_data_is_read(read, workbook, first):
    content = workbook(first, DATA, hidden=[0] * (len(first) == 30))
    assert len(read(content).y) == 60
    assert len(read(workbook(DATA[:30], DATA, hidden=[0]), "--sheet", "Sheet1").y) == 29


def test_a_formatted_blank_far_out_is_no_cell(read, workbook):
    def blank(book, sheet):
        sheet.write_blank("CW1048576", None, book.add_format({"bold": True}))

    assert len(read(workbook(DATA, then=blank)).y) == 60


def test_every_type_of_parquet(read):
    columns = {
        "clock": [time(6, 30), None, time(18)],
        "lasted": [timedelta(hours=36), timedelta(0), None],
        "price": [Decimal("1.125"), Decimal("2"), None],
        "local": pa.array([0, 3600, None], pa.timestamp("s", "Asia/Tokyo")),
        "view": pa.array(["NA", "EU", "NA"], pa.string_view()),
        "tags": [[1], [], None],
        "y": [0, 1, 0],
    }
    pq.write_table(pa.table(columns), buffer := io.BytesIO())
    cleaned = read(buffer.getvalue())
    expected = [[6.5, NAN, 18], [1.5, 0, NAN], [1.125, 2, NAN], [9 / 24, 10 / 24, NAN], [1, 0, 1]]
    assert_allclose(cleaned.X.values.T, expected)
    assert cleaned.set_aside == {"tags": "lists or objects"}


@pytest.mark.parametrize(("unit", "second"), [("M", (2020, 2, 1)), ("Q", (2020, 4, 1))])
def test_periods_of_pandas_are_dates(read, unit, second):
    frame = pd.DataFrame({"a": pd.period_range("2020-01", periods=2, freq=unit), "y": [0, 1]})
    assert read(frame.to_parquet()).X.values[1, 0] == days(*second)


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
    monkeypatch.setattr(record, "MAX_BYTES", 100_000)
    with pytest.raises(ValueError, match="limit of 100,000 bytes"):
        read(gzip.compress(b"y,a\n" + b"1,2\n" * 30_000))


def far_cell(path):
    with Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "y")
        sheet.write("XFD1048576", 1)


def sparse_file(path):
    with path.open("wb") as file:
        file.truncate(record.MAX_BYTES + 1)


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
