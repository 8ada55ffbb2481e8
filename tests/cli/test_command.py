import io
import json
import re
import sys

import numpy as np
import pandas as pd
import pytest

from minigate import cli


@pytest.fixture
def command(capsys):
    def run(*arguments):
        code = cli.main([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def select(command, tmp_path):
    def run(text, *options, encoding="utf-8", target="y"):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode(encoding))
        return command("select", path, "--target", target, "-k", 2, *options)

    return run


@pytest.fixture
def text(table):
    rows = (",".join(f"{cell:.4f}" for cell in row) for row in np.c_[table.two, table.X])
    return "\n".join(["y,a,größe,c,d,e,f", *rows]) + "\n"


RESULT = {"selected": ["größe", "a"], "task": "regression", "rows": 200, "columns": 6}


def without_evidence(out):
    result = json.loads(out)
    assert [each["name"] for each in result.pop("evidence")] == result["selected"]
    return result


def test_prints_the_columns_best_first(select, text, table):
    heading = "The best 2 of 6 columns for y (regression, 200 rows):"
    code, out, err = select(text)
    first, header, *rows = out.splitlines()
    assert (code, first, err) == (0, heading, "")
    assert header == "rank  column  drop in R²  correlation  matters"
    cells = [row.split() for row in rows]
    assert [[*row[:2], *row[3:]] for row in cells] == [
        ["1", "größe", f"{np.corrcoef(table.X[:, 1], table.two)[0, 1]:.3f}", "alone"],
        ["2", "a", f"{np.corrcoef(table.X[:, 0], table.two)[0, 1]:.3f}", "alone"],
    ]


def test_without_k_it_keeps_what_matters(command, text, tmp_path):
    (file := tmp_path / "table.csv").write_text(text, "utf-8")
    assert command("select", file, "--target", "y")[1].startswith("Kept 2 of 6 columns for y (")
    assert without_evidence(command("select", file, "--target", "y", "--json")[1]) == RESULT
    noise = "select", file, "--target", "f"
    assert command(*noise) == (
        0,
        "None of the 6 columns tells more about f (regression, 200 rows) than noise would.\n",
        "",
    )
    assert json.loads(command(*noise, "--json")[1])["selected"] == []


def test_filler_is_marked_as_noise(select, text, table):
    assert select(text, "-k", 5)[1].count("no better than noise") == 3
    evidence = json.loads(select(text, "-k", 5, "--json")[1])["evidence"]
    assert [each["noise"] for each in evidence] == [False, False, True, True, True]
    assert evidence[0] == {
        "name": "größe",
        "drop": pytest.approx(0.68, abs=0.1),
        "correlation": pytest.approx(np.corrcoef(table.X[:, 1], table.two)[0, 1], abs=1e-3),
        "role": "alone",
        "partners": [],
        "stand_ins": [],
        "noise": False,
    }


def test_a_terminal_sees_progress_which_is_then_wiped(select, text, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert select(text)[2] == "\rraces: 1\x1b[K\r\x1b[K"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(select, text, encoding):
    assert without_evidence(select(text, "--json", encoding=encoding)[1]) == RESULT


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", " , "),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace("\n", ",,\n") + ",,,,,,,,\n\n",
        lambda text: "Export of 2 May\n\n" + text,
        lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
        lambda text: text + "12.5,,,,,,\n",
        lambda text: text + ",".join(map(str, pd.read_csv(io.StringIO(text)).sum().round(4))),
        lambda text: text.replace("-", "\N{MINUS SIGN}"),
    ],
)
def test_files_as_people_save_them(select, text, resave):
    assert without_evidence(select(resave(text), "--json")[1]) == RESULT


@pytest.mark.parametrize("gap", ["", "NA", "N/A", "NaN", "nan", "null", "?", " ", "-", "."])
def test_missing_cells_are_counted(select, text, gap):
    _, out, err = select(f"{text}0,0,{gap},0,0,0,0\n{gap},0,0,0,0,0,0\n", "--json")
    assert without_evidence(out) == RESULT | {"rows": 201}
    assert "median: 1, in 'größe'" in err
    assert "no 'y', or nothing else: 1" in err


def test_categories_are_scored_and_free_text_is_not(select, table):
    towns = np.random.default_rng(0).integers(5, size=200)
    y = table.X[:, 0] + np.array([2, -1, 0, 3, -2])[towns]
    rows = (f"{y[i]},{table.X[i, 0]},{table.X[i, 1]},t{towns[i]},note {i}" for i in range(200))
    _, out, err = select("\n".join(["y,a,b,town,remark", *rows]), "--json")
    assert json.loads(out)["selected"] == ["town", "a"]
    assert "too many different values: 'remark'" in err


@pytest.mark.parametrize("labels", [["+", "-", "+"], ["+", "o", "-"], ["1", "2", "3+"]])
def test_odd_labels_are_classes(select, table, labels):
    y = np.take(labels, np.digitize(table.two, [-2, 2]))
    rows = (",".join([label, *map(str, row)]) for label, row in zip(y, table.X, strict=True))
    result = without_evidence(select("\n".join(["y,a,größe,c,d,e,f", *rows]), "--json")[1])
    assert result == RESULT | {"task": "classification"}


def test_a_row_of_data_is_never_taken_for_the_header(select):
    assert "did you mean 'Y'" in select("a,b,Y\n1,2,n\n3,4,y\n5,7,n\n6,8,y\n")[2]


def test_ignore(select, text):
    assert "größe" not in json.loads(select(text, "--json", "--ignore", "größe")[1])["selected"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace(",c,", ",a,"), "2 columns are named 'a'"),
        (lambda text: text.replace("y,", "Y,"), "did you mean 'Y'"),
        (lambda text: text + "0,0,0,12 kg,0,0,0\n", "'c' is mostly numbers.*line 202 has '12 kg'"),
        (lambda text: text + '0,0,0,"1,234",0,0,0\n', "line 202 has '1,234'"),
        (lambda text: re.sub(r"-([\d.]+)", r"\1-", text), r"mostly numbers.*'[\d.]+-'"),
        (lambda text: re.sub(r"(\d)\n", r"\1 kg\n", text), "'f' is mostly numbers.*line 2 "),
        (lambda text: text + "0,0,inf,0,0,0,0\n", "'größe' is infinite on line 202"),
        (lambda text: text + "0,0,0,0,0,0,0,0\n", "line 202"),
        (lambda text: text.replace("\n", "\n0,", 1), "line 2 has more cells"),
        (lambda text: text.splitlines()[0], "fewer than 2 rows"),
        (lambda text: "", "no header"),
        (lambda text: "PK\3\4\0\0", "not a text file"),
        (lambda text: "y,a,b\n1,2,3\n1,4,5\n", "constant"),
    ],
)
def test_bad_file_gets_one_message(select, text, damage, message):
    code, out, err = select(damage(text))
    assert (code, out, len(err.splitlines())) == (1, "", 1)
    assert re.search(message, err)


def test_missing_file(command, tmp_path):
    code, _, err = command("select", tmp_path / "absent.csv", "--target", "y", "-k", 1)
    assert code == 1
    assert "absent.csv" in err


def test_names_cannot_drive_the_terminal(select, text):
    out = select(text.replace("größe", "\x1b[2Jb"))[1]
    assert "\x1b" not in out
    assert r"\x1b[2Jb" in out


def test_without_the_extra_it_prints_the_line_that_installs_it(command, monkeypatch):
    monkeypatch.setattr(cli, "find_spec", lambda name: None)
    code, out, err = command("demo")
    assert (code, out, len(err.splitlines())) == (1, "", 1)
    assert 'pip install "minigate[cli]"' in err


def test_demo(command):
    code, out, _ = command("demo")
    planted = re.search(r"whether columns (\d+ and \d+)", out)[1]
    assert code == 0
    assert "CC BY 4.0" in out
    assert f"minigate picks columns {planted}," in out
    assert min(map(int, re.search(r"ranks them (\d+) and (\d+)", out).groups())) > 50


@pytest.mark.parametrize(
    ("file", "target", "rows", "expected"),
    [
        ("winequality-red.csv", "quality", 1599, "alcohol"),
        ("AmesHousing.csv", "SalePrice", 2930, "Overall Qual"),
        ("penguins_raw.csv", "Species", 344, "Culmen Length (mm)"),
        ("breast_cancer_wisconsin.csv", "diagnosis", 569, "texture_worst"),
        ("AirQualityUCI.csv", "C6H6(GT)", 9357, "PT08.S2(NMHC)"),
        ("Automobile_data.csv", "price", 201, "curb-weight"),
        ("gbsg2.csv", "cens", 686, "time"),
        ("heart_failure_clinical_records_dataset.csv", "DEATH_EVENT", 299, "time"),
    ],
)
def test_public_files(command, csv_files, file, target, rows, expected):
    result = json.loads(
        command("select", csv_files / file, "--target", target, "-k", 5, "--json")[1]
    )
    assert result["rows"] == rows
    assert expected in result["selected"]
