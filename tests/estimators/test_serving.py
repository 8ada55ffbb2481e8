import json
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

import minigate as mg

QUICK = {"effort": 0.2, "random_state": 0}
ROW = {"day": "2020-03-01", "smoker": "yes", "age": 40.0}


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "noise": rng.normal(size=400),
            "age": rng.uniform(20, 80, 400),
            "smoker": rng.choice(["yes", "no"], 400),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=400), "D"),
        }
    )
    y = X.age / 10 + 4 * (X.smoker == "yes") + rng.logistic(size=400) > 7
    return X, mg.GateClassifier(k=3, keep="day", **QUICK).fit(X, y)


def test_every_form_of_the_kept_columns_gives_the_same_chances(people):
    X, model = people
    X = X[:20].assign(age=X.age.where(X.index % 5 > 0))
    part, expected = X[["smoker", "day", "age"]], model.predict_proba(X)
    for given in (
        part, part.assign(extra="x"), pl.from_pandas(part), pa.table(part), X.to_numpy(),
        part.to_dict("records"), part.to_dict("list"), {**part},
        json.loads(part.to_json(orient="records", date_format="iso", double_precision=15)),
    ):  # fmt: skip
        assert_allclose(model.predict_proba(given), expected, atol=1e-6)
    assert_allclose(model.predict_proba(part.iloc[1].to_dict()), expected[1:2], atol=1e-6)
    assert_allclose(model.predict_proba(part.iloc[1]), expected[1:2], atol=1e-6)
    assert model.predict_proba([]).shape == (0, 2)


@pytest.mark.parametrize(
    ("given", "fault"),
    [
        ({"day": None, "smoker": "no"}, "row 0 lacks 'age', which the model kept"),
        ([ROW, {"age": 1}], "row 1 lacks 'smoker', 'day'"),
        (pd.DataFrame([ROW]).drop(columns="age"), "X lacks 'age'"),
        (ROW | {"age": "old"}, "'age' held numbers in fit, but has 'old' in row 0"),
        (ROW | {"day": "soon"}, "'day' held dates"),
        (ROW | {"age": np.inf}, "infinite value in column 'age'"),
        (ROW | {"age": [1, 2]}, "lists of the same length"),
        (np.zeros((1, 3)), "expecting 4 features"),
    ],
)
def test_a_bad_row_is_named(people, given, fault):
    with pytest.raises(ValueError, match=fault):
        people[1].predict(given)


def test_a_level_matches_in_any_case_and_a_new_one_is_named(people):
    model = people[1]
    for form in dict, lambda row: pd.DataFrame([row]):
        for spelling in "Yes", " YES ":
            chances = model.predict_proba(form(ROW | {"smoker": spelling}))
            assert_allclose(chances, model.predict_proba(ROW))
        with pytest.warns(UserWarning, match="'smoker' has levels .* never saw.*'vapes'") as seen:
            model.predict(form(ROW | {"smoker": "vapes"}))
        assert seen[0].filename == __file__


def test_a_model_of_an_array_takes_numbered_names(table):
    model = mg.GateRegressor(**QUICK).fit(table.X, table.two)
    assert_allclose(
        model.predict({"x1": table.X[:, 1], "x0": table.X[:, 0]}), model.predict(table.X)
    )


def test_numbered_names_count_even_if_every_column_is_kept(table):
    model, row = mg.GateRegressor(**QUICK).fit(table.X[:, :2], table.two), {"x1": 0, "x0": 1}
    assert model.predict(pd.DataFrame([row])) == model.predict(row) == pytest.approx(2, abs=0.1)


def test_the_service_answers_without_scipy_or_pandas(people, tmp_path):
    mg.save(people[1], tmp_path / "model")
    for name in "scipy", "pandas":
        (tmp_path / f"{name}.py").write_text("raise ImportError")
    script = Path(__file__).parents[2] / "examples/service.py"
    code = f"import runpy; runpy.run_path({str(script)!r}, run_name='__main__')"
    command = [sys.executable, "-c", code, "model", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as service:
        try:
            port = int(service.stdout.readline().split()[-1])

            def ask(method, body=None):
                (connection := HTTPConnection("127.0.0.1", port)).request(method, "/", body)
                with connection.getresponse() as response:
                    return response.status, json.load(response)

            assert ask("GET") == (200, {"columns": ["age", "smoker", "day"]})
            rows = [ROW | {"age": 70}, ROW | {"smoker": "No"}]
            assert ask("POST", json.dumps(rows)) == (200, {"predictions": [True, False]})
            status, answer = ask("POST", '{"age": 1}')
            assert (status, "lacks 'smoker', 'day'" in answer["error"]) == (400, True)
        finally:
            service.terminate()


@pytest.mark.parametrize("seed", range(2))
def test_on_spectra_the_regressor_is_level_with_least_squares_on_its_columns(seed):
    rng, wavelengths = np.random.default_rng(seed), np.linspace(0, 1, 60)
    peaks = np.exp(-(((wavelengths - np.c_[[0.3, 0.4, 0.7]]) / 0.2) ** 2))
    amounts = rng.normal(size=(260, 3))
    X = 0.02 * amounts @ peaks + rng.normal(size=(260, 1)) + 1e-4 * rng.normal(size=(260, 60))
    y = amounts[:, 0] + 0.2 * rng.normal(size=260)
    model = mg.GateRegressor(k=5, random_state=0).fit(X[:160], y[:160])
    part = model.transform(X)
    linear = LinearRegression().fit(part[:160], y[:160]).score(part[160:], y[160:])
    assert model.score(X[160:], y[160:]) > linear - 0.02 > 0.8


def test_a_count_is_never_predicted_below_zero():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 3))
    counts = rng.poisson(np.exp(1.5 * X[:, 0] - 1))
    assert mg.GateRegressor(**QUICK).fit(X, counts).predict(3 * X).min() == 0
    assert mg.GateRegressor(**QUICK).fit(X, X[:, 0] + 2).predict(3 * X).min() < 0


def test_chances_are_calibrated_for_a_rare_class():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 3))
    true = expit(0.75 * (X[:, 0] + X[:, 1]) - 3.5)
    model = mg.GateClassifier(k=2, random_state=0).fit(X, rng.random(len(X)) < true)
    chances = model.predict_proba(X)[:, 1]
    for rows in np.array_split(np.argsort(chances), 3):
        assert chances[rows].mean() == pytest.approx(true[rows].mean(), rel=0.2)


def test_a_constant_fold_scores_as_in_scikit_learn(table):
    model = mg.GateRegressor(k=0).fit(table.X, table.two)
    for y in np.ones(200), model.predict(table.X):
        assert model.score(table.X, y) == r2_score(y, model.predict(table.X))
    assert mg.GDRegressor().fit(table.X, table.two).score(table.X, np.full(200, 0.1)) == 0
