import numpy as np
import pandas as pd
import pytest

import minigate as mg


def test_weights_can_be_counts():
    X = (np.arange(32)[:, None] >> np.arange(5) & 1).repeat(2, axis=0)
    y = np.arange(64) % 2
    counts = np.where(y == X[:, 0], 800, 200)
    selector = mg.GateSelector(weights_are_counts=True, random_state=0)
    assert selector.fit(X, y, sample_weight=counts).get_support(True).tolist() == [0]
    unsaid = mg.GateSelector(random_state=0).fit(X, y, sample_weight=counts)
    assert "weights_are_counts=True" in unsaid.summary().notes[-1]
    with pytest.raises(ValueError, match="must be whole numbers"):
        selector.fit(X, y, sample_weight=counts / 3)


@pytest.mark.parametrize("seed", range(20))
def test_weights_that_follow_the_target_bring_no_false_picks(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1000, 30))
    y = X[:, 0] + rng.normal(size=1000)
    selector = mg.GateSelector(random_state=seed).fit(X, y, sample_weight=np.exp(2 * y))
    assert selector.get_support(True).tolist() == [0]


def test_the_summary_and_the_report_are_weighted(tmp_path):
    rng, is_heavy = np.random.default_rng(0), np.arange(1000) % 5 == 0
    X, weights = rng.normal(size=(1000, 3)), np.where(is_heavy, 50.5, 1)
    y = np.where(is_heavy, 1, -1) * X[:, 0] + 0.5 * rng.normal(size=1000)
    selector = mg.GateSelector(k=1, random_state=0).fit(X, y, sample_weight=weights)
    (a, b), (_, c) = np.cov(X[:, 0], y, aweights=weights)
    assert np.corrcoef(X[:, 0], y)[0, 1] < -0.4
    assert selector.summary()[0].correlation == pytest.approx(b / (a * c) ** 0.5)
    mg.report.write_html(selector, X, y, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "All scores and averages are weighted" in page
    assert f">{b / (a * c) ** 0.5:.3f}<" in page


@pytest.mark.parametrize(
    "fit",
    [
        mg.GateSelector().fit,
        mg.FilterSelector().fit,
        mg.GDRegressor().fit,
        mg.ols,
        mg.lasso_path,
        lambda X, y: mg.score_path(mg.FilterSelector(), X, y),
    ],
)
def test_a_target_in_another_order_is_refused(table, fit):
    X = pd.DataFrame(table.X)
    with pytest.raises(ValueError, match=r"different orders; align them, as in y.loc\[X.index\]"):
        fit(X, (3 * X[0]).sample(frac=1, random_state=0))
