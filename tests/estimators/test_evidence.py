"""Drops, roles and stand-ins agree with each other, and with an independent regression."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

from minigate import GateSelector, cli


def summary_of(X, y, **settings):
    return GateSelector(random_state=0, **settings).fit(X, y).summary()


def r_squared(X, y):
    return cross_val_score(LinearRegression(), X, y).mean()


def largest_rise(drops):
    return np.max(drops - np.minimum.accumulate(drops))


def spectra(seed, rows=200):
    """Smooth curves, whose target lies in the small differences between nearby channels."""
    rng, channels = np.random.default_rng(seed), np.linspace(0, 1, 60)
    peaks = np.exp(-(((channels - np.linspace(0, 1, 7)[:, None]) / 0.15) ** 2))
    amounts = rng.normal(size=(rows, 7))
    X = 8 * rng.normal(size=(rows, 1)) + amounts @ peaks + 0.01 * rng.normal(size=(rows, 60))
    return pd.DataFrame(X).add_prefix("c"), amounts[:, 3] + 0.1 * rng.normal(size=rows)


def test_the_demo_ranks_by_drop(capsys):
    assert cli.main(["demo"]) == 0
    drops = np.array(re.findall(r"\n +\d+  \D+? (-?0\.\d+)", capsys.readouterr().out), float)
    assert len(drops) > 2
    assert largest_rise(drops) <= 0.005


@pytest.mark.parametrize("k", [None, 8])
@pytest.mark.parametrize("seed", range(3))
def test_drops_fall_with_rank_among_correlated_columns(seed, k):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(500, 20)) + rng.normal(size=(500, 4)).repeat(5, axis=1)
    y = X[:, :3].sum(axis=1) + 1.2 * X[:, 5] * X[:, 10] + X[:, 15] + rng.normal(size=500)
    assert largest_rise([each.drop for each in summary_of(X, y, k=k)]) <= 0.005


def test_a_drop_is_that_of_least_squares_and_its_error_is_its_spread():
    found = []
    for seed in range(30):
        X = np.random.default_rng(seed).normal(size=(400, 3))
        X, y = X[:, :2], X @ [1, 0.5, 1]
        last = summary_of(X, y, k=2)[1]
        found.append((last.drop, last.drop_error, r_squared(X, y) - r_squared(X[:, :1], y)))
    drops, errors, expected = np.transpose(found)
    assert drops == pytest.approx(expected, abs=0.03)
    assert errors.mean() == pytest.approx(drops.std(), rel=0.35)


def test_a_flag_that_halves_the_rate_and_also_interacts_matters_alone():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(6000, 6))).add_prefix("c")
    X["flag"] = rng.random(6000) < 0.5
    y = rng.random(6000) < np.where(X.flag, 0.1, np.where(X.c0 * X.c1 > 0.4, 0.75, 0.03))
    assert y[~X.flag].mean() / y[X.flag].mean() == pytest.approx(2, abs=0.4)
    assert {each.name: each.matters for each in summary_of(X, y)}["flag"] == "alone"


@pytest.mark.parametrize("seed", range(3))
def test_a_column_with_no_correlation_and_no_drop_does_not_matter_alone(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(2000, 30))
    y = X[:, 0] + X[:, 1] + rng.logistic(size=2000) > 2
    summary = summary_of(X, y, k=15)
    idle = [each for each in summary if abs(each.correlation) < 0.03 or each.drop <= 0]
    assert len(idle) > 5
    assert {each.role for each in idle} == {"noise"}
    assert [each.role for each in summary][:2] == ["alone", "alone"]


@pytest.mark.parametrize("seed", range(3))
def test_a_stand_in_costs_what_is_shown_and_that_is_little(seed):
    X, y = spectra(seed)
    summary = summary_of(X, y, k=4)
    kept = [each.name for each in summary]
    swaps = [
        (e, *each) for e in summary for each in zip(e.stand_ins, e.stand_in_costs, strict=True)
    ]
    assert swaps
    for each, other, cost in swaps:
        swapped = [other if name == each.name else name for name in kept]
        assert cost == pytest.approx(r_squared(X[kept], y) - r_squared(X[swapped], y), abs=0.02)
        assert cost <= max(0.005, 0.05 * each.drop)


def test_a_notebook_gets_a_table_in_which_names_stay_text(table):
    X = pd.DataFrame(table.X[:, :2], columns=["<b>a</b>", "b"])
    shown = summary_of(X, table.two)._repr_html_()
    assert shown.count("<tr") == 3
    assert "&lt;b&gt;a&lt;/b&gt;" in shown
    assert "q-value" in shown
    assert "<b>" not in shown


def test_a_column_with_other_information_is_no_stand_in():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 2)) + 0.9 * rng.normal(size=(5000, 1))
    y = X.sum(axis=1) + rng.normal(size=5000)
    assert abs(r_squared(X[:, :1], y) - r_squared(X[:, 1:], y)) < 0.02
    assert summary_of(X, y, k=1)[0].stand_ins == ()
