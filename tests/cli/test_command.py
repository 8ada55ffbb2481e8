import io
import json
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from minigate import StabilitySelector, cli
from minigate.cli.arguments import METHODS
from minigate.work import Workers

QUICK = "--json", "--method", "forward"  # For tests of reading.
RESULT = {"selected": ["größe", "a"], "task": "regression", "rows": 200, "columns": 6}


def without_evidence(out):
    result = json.loads(out)
    assert [each["name"] for each in result.pop("evidence")] == result["selected"]
    return {key: result[key] for key in RESULT}


def test_prints_the_columns_best_first(select, text, table):
    heading = "The best 2 of 6 columns for y (regression, 200 rows):"
    code, out, err = select(text)
    first, header, *rows = out.splitlines()
    assert (code, first, err) == (0, heading, "")
    assert header == "rank  column  drop in R²      ±  p-value  q-value  correlation  matters"
    cells = [row.split() for row in rows]
    assert [[*row[:2], *row[6:]] for row in cells] == [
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
        "drop_error": pytest.approx(0.06, abs=0.03),
        "p_value": pytest.approx(0, abs=1e-50),
        "q_value": pytest.approx(0, abs=1e-50),
        "correlation": pytest.approx(np.corrcoef(table.X[:, 1], table.two)[0, 1], abs=1e-3),
        "role": "alone",
        "partners": [],
        "stand_ins": [],
        "stand_in_costs": [],
        "serves": [],
        "noise": False,
    }


def test_a_terminal_sees_progress_which_is_then_wiped(select, text, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    first, *_, wipe = select(text)[2].split("\r")[1:]
    assert (first, wipe) == ("[  ####              ] rounds: 1\x1b[K", "\x1b[K")


def test_the_trace_is_shown_on_request(select, text):
    assert "größe" in select(text, "--trace")[2]
    assert "--trace is for the gates" in select(text, "--trace", "--method", "lasso")[2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(select, text, encoding):
    assert without_evidence(select(text, *QUICK, encoding=encoding)[1]) == RESULT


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
        lambda text: re.sub(r"-([\d.]+)", r"\1-", text),
        lambda text: re.sub(r"(\d)\n", r"\1 kg\n", text),
        lambda text: "Target,y\n" + text + "Source: our own survey\n",
        lambda text: text.replace("\n", "\nEUR,m,m,kg,s,,%\n", 1),
        lambda text: text + text.splitlines()[0] + "\n",
        lambda text: text + "1,2,3,4,5,6,Mean\n",
    ],
)
def test_files_as_people_save_them(select, text, resave):
    assert without_evidence(select(resave(text), *QUICK)[1]) == RESULT


@pytest.mark.parametrize("gap", ["", "NA", "N/A", "NaN", "nan", "null", "?", " ", "-", "."])
def test_missing_cells_are_counted(select, text, gap):
    _, out, err = select(f"{text}0,0,{gap},0,0,0,0\n{gap},0,0,0,0,0,0\n", *QUICK)
    assert without_evidence(out) == RESULT | {"rows": 201}
    assert "Missing cells: 1, in 'größe'" in err
    assert "having no 'y': 1" in err


def test_categories_are_scored_and_free_text_is_not(select, table):
    towns = np.random.default_rng(0).integers(5, size=200)
    y = table.X[:, 0] + np.array([2, -1, 0, 3, -2])[towns]
    rows = (f"{y[i]},{table.X[i, 0]},{table.X[i, 1]},t{towns[i]},note {i}" for i in range(200))
    _, out, err = select("\n".join(["y,a,b,town,remark", *rows]), "--json")
    assert json.loads(out)["selected"] == ["town", "a"]
    assert "Set aside as an identifier or free text: 'remark'" in err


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
        (lambda text: text + "0,0,inf,0,0,0,0\n", "infinite value in column 'größe', line 202"),
        (lambda text: text + "0,0,0,0,0,0,0,0\n", "line 202"),
        (lambda text: text.replace("\n", "\n0,", 1), "line 2 has more cells"),
        (lambda text: text.splitlines()[0], "fewer than 2 rows"),
        (lambda text: "", "no header"),
        (lambda text: "PK\3\4\0\0", "not a whole Excel file"),
        (lambda text: text + "0,0,1\0002,0,0,0,0\n", "NUL"),
        (lambda text: text + '0,0,"1,0,0,0,0\n', "opens a cell on line 202, which never ends"),
        (lambda text: "\n".join(row[: row.find(",")] for row in text.split("\n")), "two or more"),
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


def test_on_windows_that_line_has_no_single_quotes(command, monkeypatch):
    monkeypatch.setattr(cli, "find_spec", lambda name: None)
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(sys, "executable", r"C:\Python\python.exe")
    assert r': C:\Python\python.exe -m pip install "minigate[cli]"' in command("demo")[2]


def test_a_killed_worker_is_one_line(select, text, monkeypatch):
    def fit(*_, **__):
        with Workers(2).sharing(None) as runner:
            runner.map("", lambda *_: os._exit(1), range(2))

    monkeypatch.setattr(Workers, "processes", lambda self: self.n_jobs or 1)
    monkeypatch.setattr(StabilitySelector, "fit", fit)
    code, out, err = select(text, "--method", "stability", "--jobs", 2)
    assert (code, out, len(err.splitlines()), "worker process was killed" in err) == (
        1,
        "",
        1,
        True,
    )


def test_demo(command):
    code, out, _ = command("demo")
    planted = re.search(r"whether columns (\d+ and \d+)", out)[1]
    assert code == 0
    assert "CC BY 4.0" in out
    assert f"minigate picks columns {planted}," in out
    assert min(map(int, re.search(r"ranks them (\d+) and (\d+)", out).groups())) > 50


@pytest.mark.parametrize(
    ("file", "options", "rows", "expected", "set_aside"),
    [
        ("winequality-red.csv", ["quality"], 1599, "alcohol", []),
        ("AmesHousing.csv", ["SalePrice"], 2930, "Overall Qual", ["Order", "PID"]),
        ("penguins_raw.csv", ["Species"], 344, "Culmen Length (mm)", ["Comments", "Individual ID"]),
        ("breast_cancer_wisconsin.csv", ["diagnosis"], 569, "concave points_worst", ["id"]),
        ("AirQualityUCI.csv", ["C6H6(GT)", "--missing", -200], 8991, "PT08.S2(NMHC)", []),
        ("Automobile_data.csv", ["price"], 201, "curb-weight", []),
        ("gbsg2.csv", ["cens"], 686, "time", []),
        ("heart_failure_clinical_records_dataset.csv", ["DEATH_EVENT"], 299, "time", []),
    ],
)
def test_public_files(command, csv_files, file, options, rows, expected, set_aside):
    result = json.loads(
        command("select", csv_files / file, "-k", 5, "--json", "--target", *options)[1]
    )
    assert (result["rows"], sorted(result["set_aside"])) == (rows, set_aside)
    assert expected in result["selected"]
    assert result["giveaways"] == [expected] * (file == "AirQualityUCI.csv")


@pytest.mark.parametrize("method", METHODS)
def test_every_method(select, text, table, method):
    rows = (
        f"{'up' if y > 0 else 'down'},{row.partition(',')[2]}"
        for y, row in zip(table.two, text.splitlines()[1:], strict=True)
    )
    out = select("\n".join([text.splitlines()[0], *rows]), "--json", "--method", method)[1]
    assert without_evidence(out) == RESULT | {"task": "classification"}


def test_a_classical_method_prints_its_scores(select, text, table):
    lines = select(text, "--method", "pearson")[1].splitlines()
    r = abs(np.corrcoef(table.X[:, 1], table.two)[0, 1])
    assert (lines[1].split(), lines[2].split()[:3]) == (
        ["rank", "column", "score", "p"],
        ["1", "größe", f"{r:.4}"],
    )


def test_compare(command, text, tmp_path):
    (file := tmp_path / "table.csv").write_text(text, "utf-8")
    line = "compare", file, "-k", 2, "--methods", "pearson", "anova", "--target"
    code, out, err = command(*line, "y")
    assert [row.split("  ")[0] for row in out.splitlines()[1:]] == [
        "method",
        "pearson",
        "all columns",
        "no columns",
    ]
    assert (code, "Skipped anova: anova needs class labels" in err) == (0, True)
    real, noise = (json.loads(command(*line, target, "--json")[1]) for target in "yf")
    assert (real["selected"], real["methods"][0]["score"] > 0.95) == (["größe", "a"], True)
    assert max(noise["methods"][0]["score"], noise["all_columns"], real["no_columns"]) < 0.03


def test_compare_tells_methods_apart_on_a_rare_class(command, fraud, tmp_path):
    X, y = fraud
    rows = np.column_stack([y, X])
    np.savetxt(
        file := tmp_path / "t.csv", rows, "%.4g", ",", header="y,a,b,c,d,e,f,g,h", comments=""
    )
    line = "compare", file, "--target", "y", "--methods", "pearson", "pvalue", "--json"
    result = json.loads(command(*line)[1])
    scores = {each["method"]: each["score"] for each in result["methods"]}
    assert (result["metric"], result["no_columns"], scores["pearson"]) == ("ROC AUC", 0.5, 0.5)
    assert min(scores["pvalue"], result["all_columns"]) > 0.7
    result = json.loads(command(*line, "--metric", "accuracy")[1])
    assert (result["metric"], result["no_columns"]) == ("accuracy", pytest.approx(0.95))
    assert "'r2' is not for classification" in command(*line, "--metric", "r2")[2]


def test_the_metric_of_a_report(select, text, tmp_path):
    line = "--method", "pearson", "--report", tmp_path / "page.html", "--metric"
    code, out, err = select(text, *line, "f1")
    assert (code, out, "'f1' is not for regression" in err) == (1, "", True)
    assert "--report, which was not given" in select(text, "--metric", "r2")[2]
    assert select(text, *line, "neg_mean_absolute_error")[0] == 0
    assert "the neg_mean_absolute_error is -0." in (tmp_path / "page.html").read_text("utf-8")


def test_regress(command, mixed, tmp_path):
    frame = mixed.X[["id", "town", "member"]].fillna("Aachen").assign(y=mixed.y)
    frame.to_csv(file := tmp_path / "table.csv", index=False)
    result = json.loads(command("regress", file, "--target", "y", "--json")[1])
    theirs = smf.ols(f"y ~ C(town, Treatment({frame.town.mode()[0]!r})) + member", frame).fit()
    assert sorted(each["p"] for each in result["coefficients"]) == pytest.approx(
        sorted(theirs.pvalues)
    )
    assert (result["selected"], result["r_squared"]) == (["town"], pytest.approx(theirs.rsquared))
    assert re.search(
        r"(?s)stderr.*town = Graz.*reading.*no linear evidence",
        command("regress", file, "--target", "y")[1],
    )
    assert "has 5 labels" in command("regress", file, "--target", "town")[2]


def test_report(select, text, tmp_path):
    assert select(text, "--report", tmp_path / "page.html", "--method", "rfe")[0] == 0
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "Which columns matter for y" in page
    assert re.search(
        "<pre>minigate select .*table.csv --target y -k 2 --report .* --method rfe</pre>", page
    )


def test_help_imports_nothing_heavy():
    code = "import sys, minigate.cli as c; c.arguments.parser().format_help(); print(*sys.modules)"
    assert b"numpy" not in subprocess.check_output([sys.executable, "-c", code]).split()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "spelling"), [("store_id", "S{}"), ("store_id", "{}"), ("Store No.", "{}")]
)
def test_a_name_does_not_hide_a_column_that_predicts(command, stores, tmp_path, name, spelling):
    frame = stores.X.assign(y=stores.y, **{name: [*map(spelling.format, stores.store)]})
    frame.to_csv(tmp_path / "sales.csv", index=False)
    result = json.loads(command("select", tmp_path / "sales.csv", "--target", "y", "--json")[1])
    assert (result["selected"][0], list(result["set_aside"])) == (name, ["sale_id"])


def aligned(frame):
    cells = [[*frame.columns], *frame.to_numpy().tolist()]
    return "\n".join(" ".join(f"{json.dumps(c or 'NA'):>24}" for c in row) for row in cells)


RESAVED = {
    "xlsx": lambda frame, path: frame.to_excel(path, engine="xlsxwriter"),
    "txt": lambda frame, path: frame.to_csv(path, sep=" ", na_rep="NA", index_label=False),
    "dat": lambda frame, path: path.write_text(aligned(frame.fillna(""))),
    "turned": lambda frame, path: frame.T.to_csv(path, sep="\t"),
}


@pytest.mark.parametrize("kind", RESAVED)
@pytest.mark.parametrize(
    ("file", "target"),
    [
        ("penguins_raw.csv", "Species"),
        ("Automobile_data.csv", "price"),
        ("heart_failure_clinical_records_dataset.csv", "DEATH_EVENT"),
    ],
)
def test_public_files_saved_again_give_the_same_table(
    read, csv_files, tmp_path, file, target, kind
):
    RESAVED[kind](pd.read_csv(csv_files / file, dtype=str), path := tmp_path / f"again.{kind}")
    first = read((csv_files / file).read_bytes(), target=target)
    again = read(path.read_bytes(), *["--transpose"] * (kind == "turned"), target=target)
    assert (again.X.names, again.y.tolist()) == (first.X.names, first.y.tolist())
    np.testing.assert_array_equal(again.X.values, first.X.values)


def test_a_false_discovery_rate_is_shown_and_checked(command, text, tmp_path):
    (file := tmp_path / "table.csv").write_text(text, "utf-8")
    run = "select", file, "--target", "y", "--fdr"
    assert "Kept 2 of 6 columns" in (out := command(*run, 0.1)[1])
    assert "at a false discovery rate of 0.1:" in out
    found = json.loads(command(*run, 0.1, "--json")[1])
    assert (found["fdr"], found["selected"]) == (0.1, ["größe", "a"])
    for wrong, cause in [
        ([10], "between 0 and 1"),
        ([0.1, "-k", 2], "k or fdr"),
        ([0.1, "--method", "lasso"], "--fdr is for the gates"),
    ]:
        code, out, err = command(*run, *wrong)
        assert (bool(code), out, cause in err) == (True, "", True)


def test_stability_names_its_frequencies_threshold_and_bound(command, text, tmp_path):
    (file := tmp_path / "table.csv").write_text(text, "utf-8")
    run = "select", file, "--target", "y", "--method", "stability"
    found, lines = json.loads(command(*run, "--json")[1]), command(*run)[1].splitlines()
    assert min(each["frequency"] for each in found["evidence"]) >= found["threshold"] > 0
    assert 0 < found["expected_false"] <= 1
    assert lines[1].split() == ["rank", "column", "frequency"]
    assert f"a frequency of {found['threshold']:.2f}" in lines[-1]
    assert f"false picks is {found['expected_false']:.2g}" in lines[-1]
