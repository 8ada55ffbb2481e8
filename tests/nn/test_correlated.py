import tracemalloc
from functools import partial

import numpy as np
import problems
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from minigate import GateSelector
from minigate.nn import MLP, CorrelatedGate, StochasticGate, train
from minigate.nn.correlated import MODES, correlations


@pytest.mark.parametrize("mode", MODES)
@given(columns=st.integers(2, 8), alpha=st.floats(0, 3), seed=st.integers(0, 2**32 - 1))
def test_the_penalty_is_the_double_sum(mode, columns, alpha, seed):
    rng, gate = np.random.default_rng(seed), CorrelatedGate(columns, mode, alpha)
    X = rng.normal(size=(12, columns))
    gate.observe(X * 10.0 ** rng.integers(-200, 200, columns))
    gate.parameter.data = rng.normal(size=columns)
    phi, C = gate.openness(), np.abs(np.corrcoef(X.T)) - np.eye(columns)
    pairs = np.subtract.outer(phi, phi) ** 2 if mode == "together" else np.outer(phi, phi)
    assert gate.penalty().item() == pytest.approx(phi.sum() + alpha * np.sum(C * pairs))


def copies_kept(table, selected):
    """How many of each set of copies, then how many other columns."""
    counts = [len(group & set(selected)) for group in table.groups]
    return [*counts, len(selected) - sum(counts)]


@pytest.mark.parametrize("seed", [500, 501])
@pytest.mark.parametrize(("mode", "each"), [("representative", 1), ("together", 3)])
def test_what_each_mode_selects(mode, each, seed):
    table = problems.plant(problems.STANDARD["copies"], seed)
    run = train(
        MLP(50, outputs=2, random_state=0),
        CorrelatedGate(50, mode),
        table.X,
        table.y,
        random_state=0,
    )
    assert copies_kept(table, run.selected) == [each, each, each, 0]
    selector = GateSelector(k=3 * each, gate=partial(CorrelatedGate, mode=mode), random_state=0)
    assert copies_kept(table, selector.fit(table.X, table.y).get_support(True)) == [each] * 3 + [0]


@pytest.mark.parametrize(("mode", "start"), [("representative", [1, 1]), ("together", [1, -0.5])])
def test_the_second_term_is_what_moves_the_copies(table, mode, start):
    X, y = table.X[:, [0, 0, 1]], table.two / table.two.std()

    def copies_open(gate):
        gate.parameter.data[:] = [*start, 0.5]
        train(MLP(3, random_state=0), gate, X, y, lam=0.03, epochs=500, random_state=0)
        return (gate.openness()[:2] > 0.5).sum()

    expected = (2, 1) if mode == "representative" else (1, 2)
    assert (copies_open(StochasticGate(3)), copies_open(CorrelatedGate(3, mode, 2))) == expected


@pytest.mark.parametrize("mode", MODES)
def test_a_duplicate_and_a_constant_column(table, mode):
    X = np.column_stack([table.X, table.X[:, 0], np.full(200, 0.1)])
    gate = CorrelatedGate(8, mode)
    run = train(MLP(8, outputs=2, random_state=0), gate, X, table.two > 0, random_state=0)
    assert np.isfinite(gate.parameter.data).all()
    assert not gate.correlation.toarray()[7].any()
    assert list(run.selected) == ([0, 1, 6] if mode == "together" else [0, 1])


def test_a_wide_table_keeps_exactly_its_strong_correlations():
    X = np.random.default_rng(0).normal(size=(200, 2500))
    X[:, [7, 2400]] -= 2 * X[:, [1800, 2499]]
    full = np.abs(np.corrcoef(X.T)) - np.eye(2500)
    assert_allclose(correlations(X).toarray(), full * (full > 0.5), atol=1e-5)


@pytest.mark.parametrize("shared", [0, 10], ids=["independent", "all copies"])
def test_20000_columns_never_make_a_dense_matrix(shared):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(20, 20_000)) + shared * rng.normal(size=(20, 1))).astype(np.float32)
    model, gate = MLP(20_000, (), random_state=0), CorrelatedGate(20_000, "together")
    tracemalloc.start()
    train(model, gate, X, X[:, 0], epochs=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000**2 / 2  # Even one byte for each pair would be twice this.


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="observe"):
        CorrelatedGate(3).penalty()
    with pytest.raises(ValueError, match="mode must be 'representative' or 'together'"):
        CorrelatedGate(3, "apart")


@pytest.mark.parametrize("amount", [-0.1, 0.1])
def test_a_shift_holds_back_the_gates_that_the_penalty_charges_more(amount):
    gate = CorrelatedGate(3, alpha=1, mu=0)
    gate.observe(np.array([[0, 0, 1], [0, 0, -1], [1, 1, 1], [1, 1, -1]]))
    gate.parameter.data[:] = 0  # The prices are then 2, 2 and 1.
    gate.shift(amount)
    assert_allclose(gate.parameter.data, amount - 0.1 * np.array([0.2, 0.2, -0.4]))


def test_a_wide_table_keeps_each_columns_strongest_partners():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3000)) * 0.5
    X[:, :300] += rng.normal(size=(200, 1))
    X[:, 0] -= X[0, 0]
    X[:, 299] = X[:, 0]
    assert correlations(X)[0, 299] == pytest.approx(1, abs=1e-4)
