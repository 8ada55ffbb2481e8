import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine
from sklearn.preprocessing import scale

from minigate.estimators.gate_selector import GATES
from minigate.nn import MLP, StochasticGate, search_lambda, train


def test_every_lambda_is_scored_in_percent_on_the_validation_rows(table):
    X, y, held = table.X[:150], table.two[:150] > 0, (table.X[150:], table.two[150:] > 0)
    model, gate = MLP(6, random_state=0), StochasticGate(6)
    search = search_lambda(
        model, gate, X, y, k=1, validation=held, grid=[9, 0, 0.02], random_state=0
    )
    assert [trial.lam for trial in search.trials] == [0, 0.02, 9]
    assert all(t.score == t.accuracy - 0.5 * abs(t.count - 1) for t in search.trials)
    # As a fraction, accuracy could never pay for the second column.
    assert (search.lam, list(search.selected)) == (0.02, [0, 1])
    right = (model(held[0], gate.inference()).data[:, 0] > 0) == held[1]
    assert search.best.accuracy == pytest.approx(100 * right.mean())
    assert str(search).splitlines()[2].endswith("best")


def test_each_lambda_starts_afresh(table):
    model, gate = MLP(6, random_state=0), GATES["ste"](6)
    first, second = search_lambda(model, gate, table.X, table.e, k=1, grid=[1, 1], epochs=5).trials
    assert list(first.training.loss) == list(second.training.loss)


@pytest.mark.parametrize("make", GATES.values())
@pytest.mark.parametrize(
    ("load", "k"), [(load_breast_cancer, 5), (load_wine, 7), (load_diabetes, 3)]
)
def test_the_default_grid_reaches_the_count(make, load, k):
    X, y = load(return_X_y=True)
    y, outputs = (scale(y), 1) if load is load_diabetes else (y, y.max() + 1)
    model, gate = MLP(X.shape[1], outputs=outputs, random_state=0), make(X.shape[1])
    search = search_lambda(model, gate, scale(X).astype(np.float32), y, k=k, random_state=0)
    assert min(abs(trial.count - k) for trial in search.trials) <= 1
    assert search.best.score == pytest.approx(max(trial.score for trial in search.trials))
    assert list(search.selected) == list(np.flatnonzero(gate.is_open()))


def test_a_failed_search_leaves_the_model_as_it_was(table):
    model, gate = MLP(6, random_state=0), StochasticGate(6)
    train(model, gate, table.X, table.e, epochs=2)
    before = gate.parameter.data.copy()
    with pytest.raises(ValueError, match="infinite in epoch 1"):
        search_lambda(model, gate, table.X, table.e, k=1, grid=[0.1, 1e308], epochs=2)
    assert list(gate.parameter.data) == list(before)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"k": 7}, "7.*6 columns"), ({"k": 1, "grid": []}, "empty"), ({"k": 1, "grid": [-1]}, "lam")],
)
def test_bad_settings(table, settings, message):
    with pytest.raises(ValueError, match=message):
        search_lambda(MLP(6), StochasticGate(6), table.X, table.e, **settings)
