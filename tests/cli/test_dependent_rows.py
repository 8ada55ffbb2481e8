import json

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def run(command, tmp_path):
    """On shuffled visits, in which nothing is related to the target."""
    rng = np.random.default_rng(1)
    visit = rng.permutation(400)
    drawn = rng.normal(size=(100, 20))[visit // 4] + 0.3 * rng.normal(size=(400, 20))
    frame = (
        pd.DataFrame(drawn)
        .add_prefix("x")
        .assign(patient_id=visit // 4, week=visit % 4 + visit // 200)
    )
    frame.assign(y=rng.integers(2, size=100)[visit // 4]).to_csv(tmp_path / "t.csv", index=False)

    def run(name, *options):
        code, out, err = command(name, tmp_path / "t.csv", "--target", "y", "--json", *options)
        return err if code else json.loads(out)

    return run


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "grouped by the value of 'patient_id'"),
        (["--groups", "patient_id"], "grouped as given (100 groups)"),
        (["--groups", "patient_id", "--time", "week"], "and taken as a time series"),
    ],
)
def test_select_keeps_nothing(run, options, words):
    result = run("select", *options)
    assert (result["selected"], result["giveaways"]) == ([], [])
    assert words in " ".join(result["notes"])


def test_compare_scores_at_chance_unless_overruled(run):
    line = "compare", "--methods", "lasso", "--metric", "accuracy"
    assert run(*line)["all_columns"] < 0.65
    assert run(*line, "--independent")["all_columns"] > 0.8


def test_regress_says_how_far_its_errors_hold(run):
    assert "count every row as independent" in run("regress")["notes"][-1]
    assert "cluster-robust" in run("regress", "--groups", "patient_id")["notes"][-1]


def test_an_unknown_column_is_named(run):
    assert "'patient'" in run("select", "--groups", "patient")


def test_the_output_keeps_the_groups(run, tmp_path):
    options = "--groups", "patient_id", "--ignore", "patient_id", "--output", tmp_path / "out.csv"
    assert run("select", *options)["columns"] == 21
    assert list(pd.read_csv(tmp_path / "out.csv")) == ["patient_id", "y"]
