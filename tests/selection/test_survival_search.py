import json

import numpy as np
import pandas as pd
import pytest
import survival

from minigate import GateSelector
from minigate.cli import main
from minigate.encoding import Data
from minigate.selection import prepare


def kept(X, y, k):
    return list(GateSelector(k=k, task="survival", random_state=0).fit(X, y).get_support(True))


@pytest.mark.parametrize("name", survival.PROBLEMS)
def test_finds_the_planted_columns(name):
    assert kept(*survival.draw(500, **survival.PROBLEMS[name]), k=5) == [0, 1, 2, 3, 4]


def test_a_frame_of_large_times_and_boolean_events(table):
    y = pd.DataFrame({"time": 1.7e9 + np.exp(table.two / 4), "event": table.e < 0.5})
    assert kept(table.X, y, k=2) == [0, 1]
    assert kept(table.X, y[["event", "time"]].to_records(index=False), k=2) == [0, 1]


def test_rare_events_survive_the_row_limit():
    y = np.column_stack([np.arange(20_000.0), np.arange(20_000) < 10])
    problem = prepare(Data(y, np.zeros(2, int), y, "survival"), 1000, np.random.default_rng(0))
    assert (problem.rows, problem.target[:, 1].sum()) == (1000, 10)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([[1, 1], [-2, 1], [3, 0]], "negative.*row 1 has -2"),
        ([[1, 0], [2, 0], [3, 0]], "no events"),
        ([[1, 1], [2, 2], [3, 0]], "row 1 has 2"),
        ([[1, 5], [0, 2], [1, 3]], "swapped"),
        ([[1, 1], [np.nan, 1], [3, None]], "missing.*all but one"),
        ([[1, "dead"], [2, "alive"], [3, "dead"]], "the event needs numbers"),
        ([[4, 1], [4, 1], [3, 0]], "all events share one time"),
        ([1, 2, 3], "two columns"),
    ],
)
def test_bad_targets(y, message):
    with pytest.raises(ValueError, match=message):
        kept(np.eye(3), y, k=1)


def select(capsys, file, *options):
    code = main(["select", str(file), "--target", "time", "--json", *options])
    out, err = capsys.readouterr()
    return json.loads(out) if code == 0 else err


@pytest.mark.parametrize("seed", "012")
@pytest.mark.parametrize(
    ("file", "event", "rows", "known"),
    [
        ("gbsg2.csv", "cens", 686, {"pnodes", "progrec"}),
        (
            "heart_failure_clinical_records_dataset.csv",
            "DEATH_EVENT",
            299,
            {"age", "ejection_fraction", "serum_creatinine"},
        ),
    ],
)
def test_the_known_risk_factors_of_real_tables(csv_files, capsys, file, event, rows, known, seed):
    result = select(capsys, csv_files / file, "--event", event, "-k", "4", "--seed", seed)
    assert (result["task"], result["rows"]) == ("survival", rows)
    assert known <= set(result["selected"])


@pytest.mark.parametrize("words", [(0, 1), (False, True), ("No", "yes")])
def test_the_command_reads_events_as_people_write_them(table, tmp_path, capsys, words):
    frame = pd.DataFrame(table.X, columns=list("abcdef")).assign(
        time=np.exp(table.two), died=[None, *(words[int(e < 0.5)] for e in table.e[1:])]
    )
    frame.to_csv(tmp_path / "t.csv", index=False)
    result = select(capsys, tmp_path / "t.csv", "--event", "died", "-k", "2")
    assert (set(result["selected"]), result["rows"]) == ({"a", "b"}, 199)


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ("3,1,0", ["--task", "survival"], "needs --event"),
        ("3,1,0", ["--event", "died", "--task", "regression"], "--event is for survival"),
        ("3,1,0", ["--event", "dead"], "no column is named 'dead'; did you mean 'died'"),
        ("3,-1,0", ["--event", "died"], "not negative, but line 4 has '-1'"),
        ("3,1,2", ["--event", "died"], "line 4 has '2'"),
    ],
)
def test_the_command_names_mistakes(tmp_path, capsys, row, options, message):
    (tmp_path / "t.csv").write_text(f"a,time,died\n1,5,1\n2,6,0\n{row}\n")
    assert message in select(capsys, tmp_path / "t.csv", "-k", "1", *options)


def test_chooses_k():
    X, y = survival.draw(500)
    assert kept(X, y, k=None) == [0, 1, 2, 3, 4]
    assert kept(X[:, 5:], y, k=None) == []
