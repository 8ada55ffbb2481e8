from functools import partial

import numpy as np
import problems
import pytest
from invented import INVENTED
from sklearn.datasets import load_digits
from sklearn.svm import SVC

from minigate import GateClassifier, GateRegressor, GateSelector
from minigate.encoding import Data
from minigate.estimators.gate_selector import GATES
from minigate.nn import CorrelatedGate
from minigate.selection import Settings, prepare
from minigate.selection.model import fit

RECIPES = problems.STANDARD | problems.HARD | problems.EXTREME | problems.ROUGH | INVENTED
# One for each way in which a column comes in, or is sent away.
ROUTES = [
    "products",
    "parity3",
    "shell_hard",
    "wide_linear_hard",
    "spread",
    "suppressor",
    "many_copies",
    "decoys",
    "close_neighbours",
    "many_weak",
]


def chosen(X, y, **settings):
    return list(GateSelector(random_state=0, **settings).fit(X, y).get_support(indices=True))


@pytest.mark.parametrize("name", ROUTES)
def test_keeps_the_planted_columns_and_no_others(name):
    table = problems.plant(RECIPES[name], 500)
    assert table.f1(chosen(table.X, table.y)) > 0.98  # Only many_weak, with 25, may have one wrong.


@pytest.mark.parametrize("gate", GATES)
def test_with_every_gate(gate):
    table = problems.plant(RECIPES["copies"], 500)
    assert table.f1(chosen(table.X, table.y, gate=gate)) == 1


def test_a_gate_that_keeps_copies_keeps_whole_sets():
    table = problems.plant(RECIPES["copies"], 500)
    kept = chosen(table.X, table.y, gate=partial(CorrelatedGate, mode="together"))
    assert set(kept) == set().union(*table.groups)


@pytest.mark.parametrize("shape", [(50, 2000), (200, 200), (2000, 30), (12, 3)])
@pytest.mark.parametrize("columns", ["normal", "rare flags"])
def test_noise_gives_nothing(shape, columns):
    rng = np.random.default_rng(500)
    X = rng.standard_normal(shape) if columns == "normal" else rng.random(shape) < 0.05
    assert chosen(X, rng.lognormal(size=len(X))) == []
    assert chosen(X, np.arange(len(X)) % 6 == 0) == []


@pytest.mark.parametrize("rows", [10, 20, 40])
def test_a_plain_line_is_found_in_few_rows(table, rows):
    assert chosen(table.X[:rows], table.X[:rows, 3] + 0.01 * table.e[:rows]) == [3]


def test_in_a_crowd_it_keeps_few_that_predict_as_well_as_any_number():
    split = problems.split(*load_digits(return_X_y=True), 500)
    selector = GateSelector(random_state=0).fit(split.X_train, split.y_train)

    def accuracy(k):
        keep = selector.resized(k).transform
        model = SVC().fit(keep(split.X_train), split.y_train)
        return model.score(keep(split.X_test), split.y_test)

    assert selector.k_ <= 40
    assert accuracy(selector.k_) > max(map(accuracy, [16, 32, 48, 64])) - 0.02
    assert accuracy(10) > 0.88


def test_columns_too_faint_to_prove_are_kept_if_together_they_predict():
    rng = np.random.default_rng(500)
    y, X = np.arange(150) % 2, rng.standard_normal((150, 600))
    X[:, :150] += 0.35 * y[:, None]
    summary = GateSelector(random_state=0).fit(X, y).summary()
    assert len(summary) > 30
    assert np.mean([each.position < 150 for each in summary.columns[:30]]) > 0.7
    assert {each.role for each in summary} <= {"alone", "crowd"}


def test_models_need_no_k_and_fall_back_on_the_mean(table):
    assert GateRegressor(random_state=0).fit(table.X, table.two).score(table.X, table.two) > 0.99
    model = GateClassifier(random_state=0).fit(table.X, table.e > 1)
    assert model.k_ == 0
    assert model.predict_proba(table.X)[:, 1] == pytest.approx(np.mean(table.e > 1))
    assert not hasattr(model.resized(2), "predict")


def test_rows_that_were_pasted_in_again_prove_nothing():
    X, y = np.split(np.random.default_rng(500).standard_normal((150, 51)).repeat(3, 0), [50], 1)
    assert chosen(X, y) == chosen(X > 0, y > 0) == []


def test_rows_that_are_equal_by_chance_all_count():
    X = np.random.default_rng(500).integers(2, size=(600, 4))
    assert chosen(X, X[:, 0] ^ X[:, 1]) == [0, 1]


def test_an_empty_selection_keeps_its_rows_in_a_frame(table):
    selector = GateSelector(random_state=0).set_output(transform="pandas")
    assert selector.fit_transform(table.X, table.e).shape == (200, 0)


def test_a_crowd_is_found_in_a_table_too_short_for_the_scans():
    rng = np.random.default_rng(500)
    y = np.arange(30) % 5
    X = rng.standard_normal((30, 120)) + 0.6 * rng.standard_normal((5, 120))[y]
    assert len(chosen(X, y)) > 10


def test_no_columns_explain_nothing(table):
    problem = prepare(
        Data(table.X, np.zeros(6, int), table.two, "regression"), 1000, np.random.default_rng(0)
    )
    assert fit(problem, [], Settings()).unexplained == pytest.approx(1)
