"""What categories, dates, gaps and weights mean to each kind of method."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score

import minigate as mg
from minigate.stats.blocks import Blocks
from minigate.table import read_table
from minigate.wrappers.judges import LinearJudge


def gates(X, y, weights=None, **settings):
    selector = mg.GateSelector(random_state=0, **settings).fit(X, y, sample_weight=weights)
    return list(selector.get_feature_names_out())


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_category_gets_the_tests_of_the_textbook(mixed, rng):
    X, y = (
        mixed.X[["town", "size"]].fillna({"town": "none", "size": 0}),
        mixed.y + 9 * rng.normal(size=400),
    )
    alone, both = (
        smf.ols(formula, X.assign(y=y)).fit() for formula in ("y ~ town", "y ~ town + size")
    )
    filtered = mg.FilterSelector().fit(X, y)
    assert filtered.scores_[0] == pytest.approx(alone.rsquared_adj**0.5)
    assert filtered.pvalues_[0] == pytest.approx(alone.f_pvalue)
    partial = both.compare_f_test(smf.ols("y ~ size", X.assign(y=y)).fit())[1]
    assert mg.PValueSelector(k=2).fit(X, y).pvalues_[0] == pytest.approx(partial)
    counts = stats.chi2_contingency(pd.crosstab(X.town, y > 0))
    assert mg.FilterSelector(statistic="chi2").fit(X, y > 0).scores_[0] == pytest.approx(counts[0])


@pytest.mark.parametrize("classes", [2, 3])
def test_anova_of_two_levels_is_that_of_a_flag(table, classes):
    flag, y = table.X[:, :1] > 0, np.digitize(table.two, [-1, 1][: classes - 1])
    words, numbers = (
        mg.FilterSelector(statistic="anova").fit(X, y) for X in (np.where(flag, "a", "b"), flag)
    )
    assert_allclose([words.scores_, words.pvalues_], [numbers.scores_, numbers.pvalues_])


def test_a_block_is_scored_as_a_refit_would_score_it(table):
    X, y, cv = table.X / table.X.std(axis=0), table.two + 3 * table.e, KFold(4)
    judge = LinearJudge(X, Blocks(np.array([1, 3, 2])), y, False, list(cv.split(X)))

    def refitted(inputs):
        return cross_val_score(LinearRegression(), X[:, inputs], y, cv=cv)

    judge.fit(np.array([2, 0]))
    assert_allclose(judge.with_each(np.array([1]))[:, 0], refitted(range(6)), atol=1e-6)
    assert_allclose(judge.without_each()[:, 0], refitted([0]), atol=1e-6)


def test_the_lasso_names_its_inputs(mixed):
    lasso = mg.LassoSelector(alpha=1e-4).fit(mixed.X[["age", "member"]], mixed.y)
    assert lasso.input_names_ == ["age", "age is missing", "member"]
    assert lasso.coef_[1] == pytest.approx(-2, abs=0.3)


def test_two_categories_that_matter_only_together(rng):
    codes = rng.integers(4, size=(600, 30))
    X = pd.DataFrame(np.array(list("pqrs"))[codes]).add_prefix("c")
    assert gates(X, (codes[:, 3] + codes[:, 17]) % 2) == ["c3", "c17"]


def test_a_category_of_many_small_levels_is_found_and_not_learned_by_heart(rng):
    level, x = rng.integers(300, size=3000), rng.normal(size=(3000, 5))
    X = pd.DataFrame(x).add_prefix("x").assign(zone=pd.Categorical(level))
    y = rng.normal(size=300)[level] + x[:, 0] + rng.normal(size=3000)
    model = mg.GateRegressor(random_state=0).fit(X[:2400], y[:2400])
    assert list(model.get_feature_names_out()) == ["x0", "zone"]
    assert model.score(X[2400:], y[2400:]) > 0.55


@pytest.mark.parametrize("part", ["day_of_week", "month", "hour", "year"])
def test_a_date_matters_through_any_part_of_the_calendar(rng, part):
    when = pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(70_000, size=1200), "h")
    X = pd.DataFrame(rng.normal(size=(1200, 4))).add_prefix("x").assign(when=when)
    y = np.isin(getattr(when, part), [5, 6, 2016, 2017]) + 0.2 * rng.normal(size=1200)
    model = mg.GateRegressor(random_state=0).fit(X[:900], y[:900])
    assert list(model.get_feature_names_out()) == ["when"]
    assert model.score(X[900:].astype({"when": str}), y[900:]) > 0.5


def test_wild_outliers_and_gaps_together(table):
    X = table.X.copy()
    X[:4, :2], X[4:30:2, 0], X[5:30:2, 3] = [[1e12], [-1e15], [1e9], [1e200]], np.nan, np.nan
    assert gates(X, table.two) == ["x0", "x1"]


def test_predicting_from_what_fit_never_saw(mixed):
    model = mg.GateRegressor(k=4, keep="member", random_state=0).fit(mixed.X[:300], mixed.y[:300])
    new = mixed.X[300:]
    assert model.score(new, mixed.y[300:]) > 0.85
    assert_allclose(model.predict(pl.from_pandas(new)), model.predict(new))
    assert_allclose(
        [model.predict(new[at : at + 1])[0] for at in range(20)], model.predict(new)[:20]
    )
    with pytest.warns(UserWarning, match="'town' has levels .*: 'Turku'"):
        unseen = model.predict(new.assign(town="Turku", member=None, id=7))
    assert unseen.mean() == pytest.approx(mixed.y.mean(), abs=0.5)


def test_the_path_and_a_model_of_ones_own_take_a_mixed_frame(mixed):
    selector = mg.ForwardSelector(estimator=LinearRegression(), k=3)
    assert list(selector.fit(mixed.X, mixed.y).get_feature_names_out()) == mixed.useful
    for estimator in None, LinearRegression():
        path = mg.score_path(
            mg.RFESelector(), mixed.X, mixed.y, sizes=[3], cv=2, estimator=estimator
        )
        assert path.scores[1] > 0.85


def test_own_splits_count_the_rows_without_a_target_too(table):
    y = np.where(np.arange(200) < 50, np.nan, table.two)
    shifted = [(np.arange(50), np.arange(50, 150))]
    given, clean = (
        mg.LassoSelector(cv=[(np.arange(100), np.arange(100, 200))]),
        mg.LassoSelector(cv=shifted),
    )
    assert given.fit(table.X, y).alpha_ == clean.fit(table.X[50:], y[50:]).alpha_


def test_rows_that_were_pasted_in_again_do_not_flatter_a_held_out_score(rng):
    X, y = np.tile(rng.normal(size=(60, 8)), (5, 1)), np.tile(rng.normal(size=60), 5)
    assert (
        mg.score_path(mg.FilterSelector(), X, y, sizes=[8], cv=3, random_state=0).scores[1] < 0.15
    )


@pytest.mark.parametrize(("light", "heavy"), [(0, 1), (0.001, 1), (1, 20), (1e-300, 1e-290)])
def test_heavy_rows_decide(table, light, heavy):
    is_first = np.arange(200) < 100
    y = np.where(is_first, table.X[:, 2], table.X[:, 4]) + 0.1 * table.e
    assert gates(table.X, y, np.where(is_first, heavy, light), k=1) == ["x2"]
    assert gates(table.X, y, np.where(is_first, light, heavy), k=1) == ["x4"]


def test_weights_are_no_evidence(table, rng):
    for weights in np.full(200, 7), rng.integers(1, 9, 200), rng.lognormal(size=200) * 1000:
        assert gates(table.X, table.e, weights) == gates(table.X > 0, table.e, weights) == []


def test_weights_move_predictions_and_scores(table):
    weights, y = np.where(table.e > 0, 9.5, 0.5), table.e > 0
    model = mg.GateClassifier(k=0).fit(table.X, y, sample_weight=weights)
    share = np.average(y, weights=weights)
    assert model.predict_proba(table.X)[0, 1] == pytest.approx(share)
    assert model.score(table.X, y, sample_weight=weights) == pytest.approx(share)


def test_the_order_of_the_rows_does_not_matter(mixed, rng):
    order = rng.permutation(400)
    first, second = (
        mg.GateSelector(k=5, random_state=0).fit(mixed.X.iloc[rows], mixed.y[rows]).ranking_
        for rows in (order, np.sort(order))
    )
    assert_array_equal(first, second)


@pytest.mark.parametrize("task", ["regression", "classification"])
@pytest.mark.parametrize("leak", [np.exp, lambda y: np.round(y).astype(str).astype(object) + "!"])
def test_a_giveaway_is_pointed_out(table, task, leak):
    y = table.two if task == "regression" else np.digitize(table.two, [-2, 2])
    X = pd.DataFrame(table.X, columns=list("abcdef"))
    assert "away" not in str(mg.GateSelector(k=2, random_state=0).fit(X, y).summary())
    summary = mg.GateSelector(random_state=0).fit(X.assign(leak=leak(y)), y).summary()
    assert summary.notes[0].startswith("'leak' gives the target away")


def test_beside_an_all_but_exact_column_its_relatives_are_not_kept(rng):
    cause = rng.gamma(3, size=5000)
    X = np.column_stack([cause**0.5, cause[:, None] + rng.normal(size=(5000, 8))])
    assert gates(X, cause.round(1)) == ["x0"]


def test_keep_overrides_setting_aside(mixed):
    selector = mg.GateSelector(k=2, keep=["id"], random_state=0).fit(mixed.X, mixed.y)
    assert (selector.set_aside_, selector.summary()[0].name) == ({}, "id")
    assert selector.summary()[0].is_noise
    assert list(selector.resized(0).get_feature_names_out()) == ["id"]


@pytest.mark.parametrize(
    ("settings", "weights", "message"),
    [
        ({"keep": ["Town"]}, None, "keep: no column is named 'Town'; did you mean 'town'"),
        ({"keep": [7]}, None, "position 7, but X has 7"),
        ({"keep": [True] * 7}, None, "by name or position"),
        ({"feature_groups": ["town", "age"]}, None, "list of lists"),
        ({}, [1, 2], r"400 rows.*\(2,\)"),
        ({}, [1] * 399 + [-1], "row 399 has -1"),
        ({}, np.zeros(400), "zero in every row"),
    ],
)
def test_mistakes_are_named(mixed, settings, weights, message):
    with pytest.raises(ValueError, match=message):
        gates(mixed.X, mixed.y, weights, **settings)


def test_a_polars_frame_keeps_its_cells_and_its_clock(mixed):
    X = mixed.X.assign(seen=mixed.X.seen.dt.tz_localize("Asia/Tokyo"))
    assert_array_equal(read_table(pl.from_pandas(X)).values, read_table(X).values)
    frame = pl.from_pandas(mixed.X[["size", "town", "seen", "member"]])
    assert tuple(mg.FilterSelector(k=4).fit_transform(frame, mixed.y)[3]) == frame.row(3)
    nested = frame.with_columns(both=pl.struct("size", "member"))
    assert mg.FilterSelector().fit(nested, mixed.y).set_aside_ == {"both": "lists or objects"}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("spelling", ["S{}".format, int], ids=["text", "numbers"])
def test_a_name_does_not_hide_a_column_that_predicts(stores, spelling, seed):
    X = stores.X.assign(store_id=[*map(spelling, stores.store)])
    named, plain = (
        mg.GateSelector(random_state=seed).fit(each, stores.y)
        for each in (X, X.rename(columns={"store_id": "store"}))
    )
    assert (X.columns[named.best_first()[0]], list(named.set_aside_)) == ("store_id", ["sale_id"])
    assert_array_equal(named.ranking_, plain.ranking_)
