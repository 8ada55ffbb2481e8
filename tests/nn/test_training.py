import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minigate.autograd import Tensor, log, relu, tanh
from minigate.estimators.gate_selector import GATES
from minigate.nn import (
    MLP,
    EarlyStopping,
    L1Gate,
    StochasticGate,
    descend,
    dropout,
    mse,
    train,
)

every_gate = pytest.mark.parametrize("make", GATES.values())


@pytest.fixture
def y(table):
    return table.two / table.two.std()


def run(X, y, make=StochasticGate, hidden=(64, 32), outputs=1, **settings):
    model = MLP(X.shape[1], hidden, outputs, random_state=0)
    return train(model, make(X.shape[1]), X, y, random_state=0, **settings)


@every_gate
@pytest.mark.parametrize("hidden", [(), (64, 32)])
@pytest.mark.parametrize("task", ["regression", "classification", "survival"])
def test_each_gate_model_and_task_selects(make, hidden, task):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((800, 6), np.float32)
    signal = 0.7 * (X[:, 0] - X[:, 1])
    times = np.column_stack([rng.exponential(np.exp(signal)), rng.random(800) < 0.8])
    y = {"regression": signal, "classification": signal > 0, "survival": times}[task]
    told = task if task == "survival" else "auto"
    result = run(X, y, make, hidden, lam=0.02, task=told)
    assert (list(result.selected), result.task) == ([0, 1], task)


@pytest.mark.parametrize("outputs", [1, 2])
@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (5, 7), ("no", "yes")])
def test_any_labels(table, labels, outputs):
    target = np.take(labels, (table.two > 0).astype(int))
    result = run(table.X, target, outputs=outputs, validation=(table.X[:9], target[:9]))
    assert list(result.selected) == [0, 1]
    assert result.validation_score[result.best_epoch - 1] == 1


def test_the_record_has_an_entry_for_each_epoch(table, y):
    result = run(table.X, y, epochs=120, batch_size=64)
    assert (result.best_epoch, result.openness.shape) == (120, (120, 6))
    assert (result.open_gates[0], result.open_gates[-1]) == (6, 2)
    assert result.loss[-1] < result.loss[0] / 5
    assert np.isnan(result.validation_score).all()


def test_the_first_loss_is_the_objective_and_the_optimizers_have_their_own_rates(table, y):
    model, gate = MLP(6, random_state=0), L1Gate(6)
    expected = mse(model(table.X * 0.5), y[:, None]).item() + 0.1 * 3
    result = train(model, gate, table.X, y, lam=0.1, epochs=1, weight_decay=0)
    assert result.loss[0] == pytest.approx(expected)
    assert_allclose(abs(gate.parameter.data - 0.5), 0.01, rtol=1e-3)
    assert_allclose(abs(model.biases[-1].data), 0.001, rtol=1e-3)


@every_gate
def test_early_stopping_on_an_easy_table_still_selects(table, make):
    X, target = table.X.copy(), table.X[:, 0] > 0
    X[:, 0] = 2 * target - 1
    result = run(X[:150], target[:150], make, validation=(X[150:], target[150:]))
    peak = result.validation_score.argmax()
    assert (result.validation_score[peak], result.open_gates[peak]) == (1, 6)
    assert list(result.selected) == [0]
    assert 100 <= result.best_epoch == len(result.loss) - 50


def test_the_best_state_is_what_the_model_holds(table, y):
    model, gate, held = MLP(6, random_state=0), StochasticGate(6), -y
    result = train(model, gate, table.X, y, validation=(table.X, held), min_epochs=20, patience=5)
    assert (result.best_epoch, len(result.loss)) == (20, 25)
    error = model(table.X, gate.inference()).data[:, 0] - held
    assert 1 - np.mean(error**2) == pytest.approx(result.validation_score[19])


@pytest.mark.parametrize(
    ("min_epochs", "heard", "best"),
    [
        (0, [(-3, 0), (-1, 0), (-2, 0)], 2),
        (0, [(1, 9), (1, 4), (1, 4), (1, 5)], 2),
        (3, [(9, 9), (8, 9), (1, 2), (0, 2)], 3),
        (9, [(9, 9), (1, 9)], 2),
    ],
)
def test_which_state_early_stopping_restores(min_epochs, heard, best):
    state = Tensor([0.0])
    stopping = EarlyStopping([state], min_epochs=min_epochs)
    for score, open_gates in heard:
        state.data += 1
        assert not stopping.update(score, open_gates)
    stopping.restore()
    assert (state.item(), stopping.best_epoch) == (best, best)


def test_an_l1_gate_needs_its_weight_decay(table, y):
    settings = {"lam": 0.1, "epochs": 1000, "model_rate": 0.01}
    assert list(run(table.X, y, L1Gate, (16,), **settings).selected) == [0, 1]
    assert list(run(table.X, y, L1Gate, (16,), weight_decay=0, **settings).selected) == []


class OwnModel:
    def __init__(self, output=tanh):
        self.w, self.unused = Tensor(np.zeros(6), requires_grad=True), Tensor(1, requires_grad=True)
        self.frozen, self.output = Tensor(3.0), output

    def parameters(self):
        return [self.w, self.unused, self.frozen, self.w]

    def __call__(self, X, z):
        return self.frozen * self.output((X * z) @ self.w)


def test_a_model_and_a_loss_of_your_own(table, y):
    model = OwnModel()
    result = train(
        model, StochasticGate(6), table.X, y, loss=lambda a, b: abs(a - b).mean(), random_state=0
    )
    assert list(result.selected) == [0, 1]
    assert (model.frozen.item(), model.unused.item()) == (3, 1)


def test_dropout_keeps_the_mean_and_acts_in_training_only(table, y):
    dropped = dropout(Tensor(np.ones(100_000)), 0.25, np.random.default_rng(0)).data
    assert ((dropped == 0).mean(), dropped.mean()) == pytest.approx((0.25, 1), abs=0.01)
    model, plain = MLP(6, random_state=0, dropout=0.5), MLP(6, random_state=0)
    assert_array_equal(model(table.X).data, plain(table.X).data)
    with_it, without = (train(m, L1Gate(6), table.X, y, random_state=0) for m in (model, plain))
    assert with_it.loss[-1] > 2 * without.loss[-1]
    assert list(with_it.selected) == [0, 1]


@pytest.mark.parametrize(("max_norm", "factor"), [(1, 0.2), (6, 1), (None, 1)])
def test_clipping_bounds_the_length_of_the_whole_gradient(max_norm, factor):
    a, b, seen = Tensor(0, requires_grad=True), Tensor(0, requires_grad=True), {}
    descend(3 * a + 4 * b, [type("Recorder", (), {"step": seen.update})], max_norm)
    assert_allclose([seen[a], seen[b]], [3 * factor, 4 * factor])


def test_train_passes_the_clipping_on(table, y):
    assert np.ptp(run(table.X, y, epochs=50, max_norm=1e-14).openness) == 0


@every_gate
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_training_follows_the_precision_of_x_and_repeats(table, y, make, dtype):
    X, model, gate = table.X.astype(dtype), MLP(6, random_state=0), make(6)
    np.random.seed(1)  # noqa: NPY002
    first = train(model, gate, X, y, epochs=3, batch_size=50, random_state=0)
    assert np.random.rand() == np.random.RandomState(1).rand()  # noqa: NPY002
    assert {tensor.dtype for tensor in (*model.parameters(), gate.penalty())} == {np.dtype(dtype)}
    assert_array_equal(run(X, y, make, epochs=3, batch_size=50).loss, first.loss)


def test_a_nan_names_the_epoch_and_a_cause_and_loses_nothing(table, y):
    model = OwnModel(lambda outputs: outputs + 0 * log(0.02 + outputs))
    with pytest.raises(ValueError, match=r"NaN in epoch [2-9]; .*outside its domain"):
        train(model, StochasticGate(6), table.X, y, random_state=0)
    assert not model.w.data.any()
    error = pytest.raises(ValueError, match=r"in epoch 1; .*X reaches .*standardise")
    with error, pytest.warns(UserWarning, match="X is not standardised"):
        run((table.X * 1e30).astype(np.float32), y)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lam": -1}, "lam must be"),
        ({"epochs": 0}, "epochs must be"),
        ({"batch_size": 0.5}, "batch_size must be"),
        ({"gate_rate": np.nan}, "learning rate"),
        ({"max_norm": 0}, "max_norm"),
        ({"task": "ranking"}, "task must be"),
        ({"outputs": 3}, "200 different values and the model 3 outputs"),
        ({"validation": (np.ones((2, 5)), [0, 1])}, r"validation X has shape \(2, 5\)"),
        ({"validation": (np.ones((2, 6)), [0])}, "validation X has 2 rows"),
        ({"validation": (np.full((1, 6), np.nan), [0])}, "nan in column 0, row 0"),
        ({"validation": (np.ones((1, 6)), [np.nan])}, "validation y has nan"),
        ({"validation": np.ones((3, 6))}, "must be a pair"),
        ({"hidden": 64}, r"as in \(64,\)"),
    ],
)
def test_bad_input(table, y, settings, message):
    with pytest.raises(ValueError, match=message):
        run(table.X, y, **settings)


@pytest.mark.parametrize(
    ("task", "y", "y_val", "message"),
    [
        ("auto", [0, 1, 1], [-1, 1, 1], "validation y has the label -1"),
        ("auto", [0, 0, 0], [0, 1, 1], "y has 1 different values"),
        ("auto", ["a", None, "b"], ["a"] * 3, "y has missing values"),
        ("auto", [[1, 1]] * 3, [[1, 1]] * 3, "set task='survival'"),
        ("survival", [[1, 0], [2, 0], [3, 0]], [[1, 1], [2, 1], [3, 0]], "^y has no events"),
        (
            "survival",
            [[1, 1], [2, 1], [3, 0]],
            [[1, 0], [2, 0], [3, 0]],
            "validation y has no events",
        ),
        (
            "survival",
            [[1, 1], [2, 1], [3, 0]],
            [[-1, 1], [2, 1], [3, 0]],
            "validation y row 0 has -1",
        ),
    ],
)
def test_each_target_is_checked_on_its_own(task, y, y_val, message):
    with pytest.raises(ValueError, match=message):
        run(np.eye(3), y, task=task, validation=(np.eye(3), y_val))


def test_validation_columns_in_another_order_are_refused(table, y):
    frame = pd.DataFrame(table.X, columns=list("abcdef"))
    with pytest.raises(ValueError, match="another order"):
        run(frame, y, validation=(frame[list("bacdef")], y))


def test_your_own_loss_gets_your_own_labels(table, y):
    def hinge(outputs, target):
        return relu(1 - outputs * target).mean()

    result = run(table.X, np.sign(y), loss=hinge, lam=0.02, validation=(table.X, np.sign(y)))
    assert list(result.selected) == [0, 1]
    assert result.validation_score.max() > 0.95


@pytest.mark.parametrize("target", [lambda y: y + 1000, lambda y: y / 100])
def test_an_unscaled_target_gets_a_warning(table, y, target):
    with pytest.warns(UserWarning, match="y is not standardised"):
        run(table.X, target(y), epochs=1)


def test_what_no_gradient_reaches_is_refused(table, y):
    class Detached(StochasticGate):
        def sample(self, noise):
            return Tensor(self.parameter.data + noise)

    model = OwnModel()
    model.w.requires_grad = model.unused.requires_grad = False
    with pytest.raises(ValueError, match="no gradient reaches the parameter of Detached"):
        run(table.X, y, Detached)
    with pytest.raises(ValueError, match="none of the model's parameters"):
        train(model, StochasticGate(6), table.X, y)
    with pytest.raises(ValueError, match="Gate, not a OwnModel"):
        train(StochasticGate(6), model, table.X, y)
