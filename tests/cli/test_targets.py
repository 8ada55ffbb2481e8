import json

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def plant(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(240, 5)), columns=list("abcde")).round(3)
    table["copy"] = table.e + 0.1 * rng.normal(size=240)
    table["heat"] = (table.a * table.b + 0.3 * rng.normal(size=240)).where(table.index % 4 > 0)
    table["alarm"] = pd.Series(np.where(table.c > 0, "on", "<off>")).where(table.index % 6 > 0)
    table.to_csv(tmp_path / "plant.csv", index=False)
    return tmp_path / "plant.csv"


def test_several_targets_with_gaps_reach_the_output_and_the_report(command, plant):
    page, copy = plant.with_name("page.html"), plant.with_name("kept.csv")
    options = "--json", "--effort", 0.2, "--report", page, "--output", copy
    code, out, notes = command("select", plant, "--target", "heat", "alarm", *options)
    result = json.loads(out)
    assert (code, result["task"], result["rows"]) == (0, "mixed", 220)
    serves = {each["name"]: each["serves"] for each in result["evidence"]}
    assert serves == {"a": ["heat"], "b": ["heat"], "c": ["alarm"]}
    assert "Rows left out for having no target: 20." in notes
    assert [*pd.read_csv(copy)] == ["a", "b", "c", "heat", "alarm"]
    text = page.read_text()
    for words in "3 of 6 columns were kept", "c: share with alarm = ", "(across): mean heat":
        assert words in text
    assert "<off>" not in text


def test_no_target(command, plant):
    page = plant.with_name("page.html")
    options = "--no-target", "--ignore", "heat", "alarm", "--explained", 0.95, "--report", page
    code, out, _ = command("select", plant, *options)
    assert (code, "Kept 5 of 6 columns for the whole table" in out) == (0, True)
    assert "stands for" in out
    assert "explain about 100% of the table" in out
    assert "Which columns stand for the table" in page.read_text()
    assert "p-value" not in out + page.read_text()


def test_compare_takes_several_targets(command, plant):
    out = command("compare", plant, "--target", "heat", "alarm", "--effort", 0.2, "--json")[1]
    assert json.loads(out)["methods"][0]["score"] > 0.7


def test_the_file_may_follow_the_target(command, plant):
    out = command("select", "--json", "--method", "pearson", "--target", "e", plant)[1]
    assert json.loads(out)["selected"] == ["copy"]


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ("select --target heat alram", "did you mean 'alarm'"),
        ("select --target heat alarm --method lasso", "lasso takes one --target"),
        ("select --target heat alarm --task regression", "'alarm' of y: a regression target"),
        ("select --target heat alarm --event a", "survival takes one --target"),
        ("select --target heat --explained 0.5", "--explained is for --no-target"),
        ("select --no-target --fdr 0.1", "fdr needs a target"),
        ("select --no-target -k 2 --explained 0.5", "not both"),
        ("regress --target heat --target a", "regress takes one target"),
    ],
)
def test_a_wrong_mix_of_options_is_named(command, plant, options, fault):
    name, *rest = options.split()
    code, out, error = command(name, plant, *rest)
    assert (code, out, fault in error) == (1, "", True)
