"""p-values, q-values and selection at a false discovery rate."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import false_discovery_control, kstest
from sklearn.datasets import load_breast_cancer

from minigate import GateSelector, load, save
from minigate.selection.evidence.p_values import q_values


def graded(seed, rows=400, columns=60):
    """Twelve useful columns, from plain to faint, among neighbours that correlate at 0.5."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns + 1))
    X = (X[:, 1:] + X[:, :-1]) / 2**0.5
    effects = X[:, ::5].copy()
    effects[:, 2] = 1.7 * abs(effects[:, 2])
    y = effects @ np.geomspace(0.7, 0.1, 12) + rng.normal(size=rows)
    return X, y > np.median(y) if seed % 2 else y


def kept(X, y, **settings):
    return GateSelector(random_state=0, **settings).fit(X, y).get_support(indices=True)


def test_q_values_are_benjamini_and_hochbergs():
    p_values = np.random.default_rng(0).random(50) ** 4
    assert q_values(p_values) == pytest.approx(false_discovery_control(p_values))


def test_the_rate_holds_and_more_is_found_as_it_rises():
    found = {}
    for fdr in 0.05, 0.3:
        picks = [kept(*graded(seed), fdr=fdr) for seed in range(10)]
        assert np.mean([np.mean(each % 5 > 0) for each in picks]) <= fdr
        assert np.mean([10 in each for each in picks]) >= 0.9  # The curve.
        found[fdr] = np.mean([np.sum(each % 5 == 0) for each in picks])
    assert 5 < found[0.05] < found[0.3]


def test_it_keeps_what_has_a_q_value_under_the_rate_and_saves_it(tmp_path):
    selector = GateSelector(fdr=0.1, random_state=0).fit(*graded(0))
    assert len(selector.summary()) == selector.get_support().sum() > 5
    assert all(0 <= each.p_value <= each.q_value < 0.1 for each in selector.summary())
    save(selector, tmp_path / "model")
    opened = load(tmp_path / "model")
    assert (opened.fdr, opened.summary()) == (0.1, selector.summary())
    assert selector.resized(3).get_params()["fdr"] is None


def test_the_best_of_many_noise_columns_seldom_has_a_small_q_value():
    alarms = []
    for seed in range(20):
        X = np.random.default_rng(seed).normal(size=(60, 100))
        selector = GateSelector(k=3, effort=0.25, random_state=0).fit(X[:, 1:], X[:, 0])
        alarms.append(any(each.q_value < 0.1 for each in selector.summary()))
    assert np.mean(alarms) <= 0.1


def test_a_column_in_keep_has_the_p_value_of_least_squares():
    found = []
    for seed in range(25):
        X = np.random.default_rng(seed).normal(size=(50, 4))
        X, y = X[:, :3], 2 * X[:, 1] + X[:, 3]
        X[:, 0] = X[:, 0] > 0
        summary = GateSelector(k=2, keep=[0], random_state=0).fit(X, y).summary()
        found.append((summary[0].p_value, sm.OLS(y, sm.add_constant(X[:, :2])).fit().pvalues[1]))
    ours, theirs = np.transpose(found)
    assert np.median(abs(ours - theirs)) < 0.005
    assert kstest(ours, "uniform").pvalue > 0.05


@pytest.mark.parametrize("is_classes", [False, True])
def test_markers_of_age_or_batch_are_not_found_once_those_are_kept(is_classes):
    rng, rows = np.random.default_rng(0), 600
    age, batch = rng.uniform(20, 80, rows), rng.integers(6, size=rows)
    curve, shift = ((age - 50) / 17) ** 2, np.array([1, -1, 0, 1.5, -1.5, 0.5])[batch]
    X = pd.DataFrame(rng.normal(size=(rows, 40))).add_prefix("g")
    y = curve + shift + X.g2 + 1.5 * abs(X.g3) + rng.normal(size=rows)
    y = y > y.median() if is_classes else y
    X = X.assign(g0=X.g0 + 2 * curve, g1=X.g1 + 2 * shift)
    assert {0, 1} <= set(kept(X, y, fdr=0.05))
    X = X.assign(age=age, batch=pd.Categorical(batch))
    found = set(X.columns[kept(X, y, fdr=0.05, keep=["age", "batch"])])
    assert found & {"age", "batch", "g0", "g1", "g2", "g3"} == {"age", "batch", "g2", "g3"}


def test_columns_that_cannot_be_told_from_their_relatives_are_named_and_left_out():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    summary = GateSelector(fdr=0.1, random_state=0).fit(X, y).summary()
    assert "worst area" not in [each.name for each in summary]
    assert "worst area" in summary.left_out
    assert "Left out at this false discovery rate: " in str(summary)


def test_lucky_columns_do_not_vouch_for_each_other_in_a_cox_model():
    shares = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X, end = rng.normal(size=(300, 300)), rng.exponential(3, 300)
        time = rng.exponential(np.exp(-0.8 * X[:, :3].sum(axis=1)))
        found = kept(X, np.c_[np.minimum(time, end), time < end], fdr=0.1, task="survival")
        assert {0, 1, 2} <= {*found}
        shares.append(np.mean(found > 2))
    assert np.mean(shares) < 0.2


@pytest.mark.parametrize("batches", [80, 200])
def test_many_batches_are_adjusted_for(batches):
    rng, batch = np.random.default_rng(6), np.arange(5 * batches) % batches
    X = rng.normal(size=(len(batch), 200)) + rng.normal(size=(batches, 200))[batch]
    y = X[:, 0] + 1.5 * rng.normal(size=batches)[batch] + rng.normal(size=len(batch))
    X = pd.DataFrame(X).add_prefix("g").assign(batch=[f"b{each}" for each in batch])
    assert kept(X, y, fdr=0.05, keep=["batch"]).tolist() == [0, 200]


@pytest.mark.parametrize("is_category", [False, True])
def test_rows_that_cannot_be_adjusted_are_left_out(is_category):
    rng = np.random.default_rng(0)
    age, X = rng.integers(-2, 3, 400), pd.DataFrame(rng.normal(size=(400, 30))).add_prefix("g")
    X.iloc[:, 1:] += age[:, None]
    y = X.g0 + 2 * age + rng.normal(size=400)
    X["age"] = pd.Series(age, dtype="category" if is_category else float).where(X.index >= 80)
    summary = GateSelector(fdr=0.1, keep=["age"], random_state=0).fit(X, y).summary()
    assert [each.name for each in summary] == ["age", "g0"]
    assert "Rows left out of the selection for a gap in a column of keep: 80." in summary.notes
    with pytest.raises(ValueError, match="'age' has the most gaps"):
        kept(X[:120], y[:120], fdr=0.1, keep=["age"])


@pytest.mark.parametrize("fdr", [0, 1, -0.1, 5, np.nan, "0.1", True])
def test_a_rate_must_be_between_0_and_1(table, fdr):
    with pytest.raises(ValueError, match=r"fdr .* between 0 and 1"):
        GateSelector(fdr=fdr).fit(table.X, table.two)


def test_a_rate_cannot_be_given_with_k(table):
    with pytest.raises(ValueError, match=r"fdr.* k\b|\bk .*fdr"):
        GateSelector(k=2, fdr=0.1).fit(table.X, table.two)
