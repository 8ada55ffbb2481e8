"""Variables in rows, and labels in a second file."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

SAMPLES = [f"S{at}" for at in range(40)]
GENES = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 30)).round(3), SAMPLES).add_prefix(
    "g"
)
LABELS = pd.DataFrame({"patient": SAMPLES, "y": np.where(GENES.g7 > 0, "ill", "well")})
SHUFFLED = LABELS.sample(frac=1, random_state=0)


@pytest.fixture
def run(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    GENES.T.to_csv("genes.tsv", sep="\t", index_label="gene")
    GENES.to_csv("samples.csv")
    SHUFFLED.to_csv("labels.csv", index=False)

    def run(*arguments):
        code, out, err = command(
            "select", *arguments, "--target", "y", "--method", "anova", "-k", 1, "--json"
        )
        return json.loads(out) if code == 0 else err

    return run


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("g.csv", pd.DataFrame.to_csv),
        ("g.txt", lambda frame, name: frame.to_csv(name, sep=" ", index_label=False)),
        ("g.xlsx", lambda frame, name: frame.to_excel(name, engine="xlsxwriter")),
        ("g.parquet", pd.DataFrame.to_parquet),
    ],
)
def test_genes_in_rows_and_labels_in_a_second_file(run, name, write):
    write(GENES.T, name)
    result = run(name, "--transpose", "--join", "labels.csv", "--output", "out.csv")
    assert (result["selected"], result["rows"], result["columns"]) == (["g7"], 40, 30)
    assert pd.read_csv("out.csv").to_dict("list") == {"g7": [*GENES.g7], "y": [*LABELS.y]}


def test_the_target_may_be_a_row_or_the_header(run):
    GENES.assign(y=LABELS.y.to_numpy()).T.to_csv("row.csv")
    GENES.set_axis(LABELS.y).T.to_csv("header.csv", index_label="y")
    for name in "row.csv", "header.csv":
        assert "--transpose" in run(name)
        assert run(name, "--transpose")["selected"] == ["g7"]


def test_genes_that_share_a_name_are_told_apart(run):
    GENES.rename(columns={"g2": "g7"}).T.to_csv("twice.csv")
    assert run("twice.csv", "--transpose", "--join", "labels.csv")["selected"] == ["g7 (line 9)"]


def test_an_error_names_the_option_that_would_help(run):
    assert ("--transpose" in run("genes.tsv"), "--join" in run("genes.tsv")) == (True, True)
    assert "--join" in run("genes.tsv", "--transpose")
    assert "add --transpose" in run("genes.tsv", "--join", "labels.csv")
    assert "leave out --transpose" in run("samples.csv", "--join", "labels.csv", "--transpose")
    LABELS.assign(patient=LABELS.patient + "x").to_csv("other.csv", index=False)
    assert "'S0x', 'S1x'" in run("samples.csv", "--join", "other.csv")


def test_rows_with_no_match_are_reported(run):
    LABELS.replace("S3", "S99").drop(5).to_csv("some.csv", index=False)
    result = run("samples.csv", "--join", "some.csv")
    assert (result["rows"], result["selected"]) == (38, ["g7"])
    assert "Rows of samples.csv that have no match: 2, 'S3', 'S5'." in result["notes"]
    assert "Rows of some.csv that have no match: 1, 'S99'." in result["notes"]


def test_row_numbers_do_not_pass_for_the_identifiers(run):
    GENES.rename_axis("id").reset_index().to_csv("numbered.csv")
    SHUFFLED.reset_index(drop=True).to_csv("numbered labels.csv")
    result = run("numbered.csv", "--join", "numbered labels.csv")
    assert (result["selected"], result["notes"][0]) == (
        ["g7"],
        "Joined 40 rows, by 'id' and 'patient'.",
    )


def test_numbers_as_identifiers_match_across_formats_and_can_be_named(run):
    numbers = 7 * np.arange(40) + 10**11
    GENES.assign(code=numbers).to_csv("coded.csv", index=False)
    LABELS.assign(patient=numbers)[::-1].to_excel("labels.xlsx", index=False, engine="xlsxwriter")
    assert "--join-on" in run("coded.csv", "--join", "labels.xlsx")
    result = run("coded.csv", "--join", "labels.xlsx", "--join-on", "code", "patient")
    assert (result["selected"], [*result["set_aside"]]) == (["g7"], ["code"])


def test_a_repeated_identifier_in_the_second_file_is_refused(run):
    pd.concat([LABELS, LABELS[3:4]]).to_csv("twice.csv", index=False)
    assert "2 rows have the identifier 'S3'" in run("samples.csv", "--join", "twice.csv")


def test_the_second_file_is_never_replaced(run):
    assert "replace the input" in run(
        "samples.csv", "--join", "labels.csv", "--output", "labels.csv"
    )


def test_numbers_as_identifiers_beside_row_numbers(run):
    numbers = np.arange(40) * 3.0
    GENES.set_axis(numbers.astype(int)).rename_axis("id").reset_index().to_csv("x.csv")
    LABELS.assign(patient=numbers)[::-1].reset_index(drop=True).to_csv("y.csv")
    result = run("x.csv", "--join", "y.csv")
    assert (result["selected"], "by 'id' and 'patient'" in result["notes"][0]) == (["g7"], True)


def test_a_series_matrix_is_read_below_its_comments(run):
    titles = "\t".join(["!Sample_title", *SAMPLES[::-1]]) + "\n"
    table = GENES.T.to_csv(sep="\t", index_label="ID_REF")
    Path("series.txt").write_text(f"{titles * 150}!table_begin\n{table}!table_end\n")
    result = run("series.txt", "--transpose", "--join", "labels.csv")
    assert (result["selected"], result["columns"]) == (["g7"], 30)
