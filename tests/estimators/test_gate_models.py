import pickle

import numpy as np
import pandas as pd
import problems
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_classifier, is_regressor
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_score

from minigate import GateClassifier, GateRegressor, NotFittedError
from minigate.estimators.gate_selector import GATES


@pytest.mark.parametrize("gate", GATES)
def test_predictions_are_in_the_targets_units_and_ignore_dropped_columns(table, gate):
    X, y = table.X * [1e6, 1e-6, 1, 1, 1, 1], table.two * 1e4 + 1e7
    model = GateRegressor(k=2, gate=gate, random_state=0).fit(X[:150], y[:150])
    predicted = model.predict(X[150:])
    assert list(model.get_support(indices=True)) == [0, 1]
    assert model.score(X[150:], y[150:]) == pytest.approx(r2_score(y[150:], predicted))
    assert r2_score(y[150:], predicted) > 0.99
    assert_array_equal(model.predict(X[150:] + np.array([0, 0, 100, np.nan, 0, 0])), predicted)
    assert_allclose(model.predict(X[150:151]), predicted[:1])


@pytest.mark.parametrize("container", [np.array, list, pd.Series, pd.Categorical])
@pytest.mark.parametrize("labels", [(False, True), (-1, 1), (5, 7), ("no", "yes")])
def test_predict_returns_the_callers_labels(table, labels, container):
    y = container([labels[int(high)] for high in table.two > 0])
    model = GateClassifier(k=2, effort=0.3, random_state=0).fit(table.X, y)
    predicted = model.predict([[-1, 1, 0, 0, 0, 0], [1, -1, 0, 0, 0, 0]]).tolist()
    assert list(map(repr, predicted)) == list(map(repr, labels))
    assert model.score(table.X, y) > 0.95


def test_the_chances_of_many_classes(table):
    y = np.array(["c", "a", "b"])[np.digitize(table.two, [-2, 2])]
    model = GateClassifier(k=2, random_state=0).fit(table.X, y)
    chances = model.predict_proba(table.X)
    assert list(model.classes_) == ["a", "b", "c"]
    assert_allclose(chances.sum(axis=1), 1)
    assert chances[y[:, None] == model.classes_].mean() > 0.85


def test_no_columns_give_the_base_rate_and_noise_little_else(table):
    y = table.e > 1
    assert_allclose(GateClassifier(k=0).fit(table.X, y).predict_proba(table.X)[:, 1], y.mean())
    assert_allclose(GateRegressor(k=0).fit(table.X, table.e).predict(table.X), table.e.mean())
    model, fresh = GateRegressor(k=3, random_state=0).fit(table.X, table.e), table.X[:, ::-1]
    assert model.predict(fresh).std() < 0.3


@pytest.mark.parametrize(
    ("name", "model", "floor"),
    [
        ("xor", GateClassifier, 0.96),
        ("board", GateClassifier, 0.9),
        ("products", GateRegressor, 0.8),
    ],
)
def test_held_out_rows_of_planted_problems(name, model, floor):
    table = problems.plant((problems.STANDARD | problems.ROUGH)[name], seed=500)
    fitted = model(k=len(table.groups), random_state=0).fit(table.X[250:], table.y[250:])
    assert fitted.score(table.X[:250], table.y[:250]) > floor


def test_lines_carry_on_past_the_training_rows_and_wild_values_stay_finite(table):
    model = GateRegressor(k=1, random_state=0).fit(table.X / 1e200, 1e300 * table.X[:, 0])
    inside, beyond, wild = model.predict(np.outer([2e-200, 5e-200, 1e300], np.ones(6))) / 1e300
    assert (inside, beyond) == pytest.approx((2, 5), rel=0.2)
    assert beyond < wild < 10


@pytest.mark.parametrize("model", [GateClassifier, GateRegressor])
@pytest.mark.parametrize("rows", [2, 3, 7])
def test_tiny_tables_with_a_constant_column(table, model, rows):
    X, y = table.X[:rows] * [1, 1, 1, 1, 1, 0], np.arange(rows) % 2
    assert np.isfinite(model(k=6, effort=0.1).fit(X, y).predict(table.X)).all()


def test_scikit_learn_and_pickle(table):
    classifier, regressor = GateClassifier(k=2, random_state=0), GateRegressor(k=2, random_state=0)
    assert (is_classifier(classifier), is_regressor(regressor)) == (True, True)
    assert cross_val_score(classifier, table.X, table.two > 0, cv=2, scoring="roc_auc").min() > 0.95
    copy = pickle.loads(pickle.dumps(regressor.fit(table.X, table.two)))
    assert_array_equal(copy.predict(table.X), regressor.predict(table.X))


def test_mistakes_are_named(table):
    frame = pd.DataFrame(table.X[:, ::-1], columns=list("abcdef"))
    with pytest.raises(NotFittedError):
        GateClassifier(k=2).predict(frame)
    with pytest.raises(ValueError, match="continuous"):
        GateClassifier(k=2).fit(frame, table.two)
    with pytest.raises(ValueError, match="does regression, not 'survival'"):
        GateRegressor(k=2, task="survival").fit(frame, table.two)
    model = GateRegressor(k=2, effort=0.2, random_state=0).fit(frame, table.two)
    with pytest.raises(ValueError, match="X lacks 'f'"):
        model.predict(frame[list("bacde")])
    with pytest.raises(ValueError, match=r"infinite value in column 'f', row 0"):
        model.predict(frame.assign(f=np.inf))
    with pytest.raises(ValueError, match="'f' held numbers in fit, but has 'high' in row 0"):
        model.predict(frame.assign(f="high"))


@pytest.mark.parametrize("rare", [False, True])
def test_a_rare_class_in_a_tall_table(rare):
    X = np.random.default_rng(0).standard_normal((150_000, 2))
    is_rare = X[:, 0] > np.sort(X[:, 0])[-101]
    predicted = GateClassifier(k=1, random_state=0).fit(X, is_rare == rare).predict(X) == rare
    assert predicted[is_rare].mean() > 0.6
    assert is_rare[predicted].mean() > 0.9


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("effect", [np.log, np.asarray])
def test_columns_with_long_tails(effect, seed):
    X = np.exp(
        np.random.default_rng(seed).normal(size=(1300, 2)) * (2 if effect is np.log else 0.7)
    )
    y = effect(X).sum(axis=1)
    assert GateRegressor(k=2, random_state=0).fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.93
