import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.feature_selection import RFE, SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, TimeSeriesSplit, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.tree import DecisionTreeRegressor

from minigate import BackwardSelector, ForwardSelector, LassoSelector, RFESelector
from minigate.stats.blocks import Blocks
from minigate.stats.folds import splits_of
from minigate.stats.linear_folds import LinearFold, LogisticFold, Rows
from minigate.stats.structure import Structure
from minigate.wrappers.judges import LinearJudge

WRAPPERS = [ForwardSelector, BackwardSelector, RFESelector]
seeds = st.integers(0, 2**32 - 1)


def kept(selector, X, y, **options):
    return list(selector.fit(X, y, **options).get_support(indices=True))


def draw(seed, rows=60, columns=7):
    rng = np.random.default_rng(seed)
    X = scale(rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1)))
    return X, X[:, :3] @ rng.normal(size=3) + rng.normal(size=rows)


@settings(max_examples=10)
@given(seed=seeds, rows=st.sampled_from([36, 90]))
def test_updated_scores_are_those_of_refitting(seed, rows):
    (X, y), cv = draw(seed, rows, 12), KFold(3)
    judge = LinearJudge(X, Blocks.single(X.shape[1]), y, False, list(cv.split(X)))

    def refitted(sets):
        return np.array([cross_val_score(LinearRegression(), X[:, s], y, cv=cv) for s in sets]).T

    judge.fit(np.array([4, 1]))
    assert_allclose(judge.with_each(np.array([0, 5])), refitted([[4, 1, 0], [4, 1, 5]]), atol=1e-7)
    judge.fit(np.arange(12))
    judge.without_each()
    judge.drop(np.array([3]))
    expected = refitted([np.delete(judge.columns, at) for at in (0, 6)])
    assert_allclose(judge.without_each()[:, [0, 6]], expected, atol=1e-7)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("estimator", [None, LinearRegression()])
def test_selections_agree_with_scikit_learn(seed, estimator):
    (X, y), settings = draw(seed), {"k": 4, "estimator": estimator, "cv": KFold(3)}
    for ours, direction in (ForwardSelector, "forward"), (BackwardSelector, "backward"):
        peer = SequentialFeatureSelector(
            LinearRegression(), n_features_to_select=4, direction=direction, cv=3
        )
        assert kept(ours(**settings), X, y) == kept(peer, X, y)
    X, y = draw(seed, 100, 40)
    for step in 1, 3, 0.3:
        peer = RFE(estimator or Ridge(0.1), n_features_to_select=4, step=step)
        assert kept(RFESelector(step=step, **settings), X, y) == kept(peer, X, y)


@given(seeds)
def test_a_wide_model_that_drops_columns_stays_the_ridge_solution(seed):
    X, y = draw(seed, 15, 60)
    fold = LinearFold(Rows(X, y), Rows(X[:0], y[:0]))
    fold.fit(np.arange(60))
    fold.drop(np.array([5, 9]))
    fold.drop(np.array([0]))
    assert_allclose(fold.coef, Ridge(fold.ridge).fit(X[:, fold.columns], y).coef_, atol=1e-9)


def test_the_logistic_model_is_scikit_learns_and_its_updates_are_close(table):
    X, y = table.X, (table.X[:, 0] + 0.3 * table.X[:, 1] + table.e > 0) * 1.0
    fold = LogisticFold(Rows(X[:150], y[:150]), Rows(X[150:], y[150:]))

    def deviance(columns):
        peer = LogisticRegression(tol=1e-10).fit(X[:150, columns], y[:150])
        return 2 * log_loss(y[150:], peer.predict_proba(X[150:, columns]), normalize=False)

    fold.fit(np.array([0, 2]))
    assert fold.deviance == pytest.approx(deviance([0, 2]), rel=1e-3)
    assert_allclose(
        fold.deviance - fold.gains_of_adding(np.array([1]), Blocks.single(1)),
        deviance([0, 2, 1]),
        atol=0.3,
    )
    assert fold.deviance - fold.gains_of_dropping(Blocks.single(2))[1] == pytest.approx(
        deviance([0]), abs=0.05
    )


@pytest.mark.parametrize("estimator", [None, LinearRegression()])
def test_the_first_step_can_be_refused(table, estimator):
    every = table.X.sum(axis=1) + 0.1 * table.e
    assert len(kept(BackwardSelector(estimator=estimator, tol=0.01), table.X, every)) == 6
    assert kept(ForwardSelector(estimator=estimator, tol=0.01), table.X, table.e) == []


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize(
    "settings",
    [
        {"estimator": make_pipeline(StandardScaler(), LogisticRegression())},
        {"estimator": LinearDiscriminantAnalysis(), "scoring": "neg_log_loss"},
        {"scoring": "roc_auc"},
        {"cv": TimeSeriesSplit(3)},
    ],
)
def test_any_estimator_scorer_and_splitter_can_choose_k(table, wrapper, settings):
    labels = np.where(table.two > 0, "yes", "no")
    selection = kept(wrapper(**settings), table.X, labels)
    assert selection[:2] == [0, 1]
    assert len(selection) <= 3


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_curved_model_and_a_scorer_for_the_built_in_one(table, wrapper):
    model = ExtraTreesRegressor(10, random_state=0)
    assert kept(wrapper(k=1, estimator=model, cv=2), table.X, table.X[:, 3] ** 2) == [3]
    assert kept(wrapper(scoring="neg_mean_absolute_error"), table.X, table.two)[:2] == [0, 1]
    assert kept(wrapper(cv=LeaveOneOut()), table.X[:30], table.two[:30]) == [0, 1]


def test_recursive_elimination_ranks_standardised_coefficients(table):
    selector = RFESelector(k=2, estimator=LinearRegression())
    assert kept(selector, table.X * [1e6, 1, 1, 1, 1, 1], table.two) == [0, 1]


def test_a_nan_never_wins_and_all_nan_is_an_error():
    X, y = np.tile([[10], [11]], (5, 1)) * [1, 10, 100], np.arange(10) / 3

    def scorer(scores):
        return lambda model, X, y: scores[len(str(int(X[0, 0]))) - 2]

    assert kept(ForwardSelector(k=1, scoring=scorer([np.nan, 0.2, 0.5])), X, y) == [2]
    with pytest.raises(ValueError, match="no candidate could be scored"):
        ForwardSelector(k=1, scoring=scorer([np.nan] * 3)).fit(X, y)


@pytest.mark.parametrize("selector", [*WRAPPERS, LassoSelector])
def test_a_generator_of_splits_gives_what_their_list_does(table, selector):
    y, splits = table.two + 5 * table.e, list(KFold(3).split(table.X))
    once = selector(cv=(split for split in splits)).fit(table.X, y)
    assert_array_equal(once.scores_, selector(cv=splits).fit(table.X, y).scores_)
    with pytest.raises(ValueError, match="one fit only"):
        once.fit(table.X, y)


@pytest.mark.parametrize("cv", [5, GroupKFold(5)])
def test_groups_stop_a_column_that_only_names_the_subject(cv):
    rng, subject = np.random.default_rng(0), np.arange(400) % 20
    X = np.column_stack([rng.normal(size=20)[subject], rng.normal(size=400)])
    y, model = rng.normal(size=20)[subject] + 0.7 * X[:, 1], KNeighborsRegressor(10)
    assert kept(ForwardSelector(k=1, estimator=model), X, y) == [0]
    assert kept(ForwardSelector(k=1, estimator=model, cv=cv), X, y, groups=subject) == [1]


@given(rows=st.integers(2, 60), count=st.integers(2, 7), grouped=st.booleans(), seed=seeds)
def test_folds_hold_out_each_row_once_and_split_no_group(rows, count, grouped, seed):
    rng = np.random.default_rng(seed)
    groups = np.arange(rows) % rng.integers(2, rows + 1) if grouped else None
    splits = splits_of(
        Structure(np.arange(rows), groups).folds(count, rng.integers(3, size=rows), rng)
    )
    assert sorted(np.concatenate([held for _, held in splits])) == list(range(rows))
    for train, held in splits:
        assert len(train) + len(held) == rows > len(held) > 0
        assert not grouped or not set(groups[train]) & set(groups[held])


def test_the_estimators_settings_are_reached_through_the_wrapper():
    selector = clone(ForwardSelector(estimator=Ridge()).set_params(estimator__alpha=3))
    assert selector.get_params()["estimator__alpha"] == 3


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (ForwardSelector(cv=1), "cv must be"),
        (ForwardSelector(cv=[([0, 1], [999])]), "rows that X has"),
        (ForwardSelector(cv=([0, 1, 2], [3])), "two lists of rows"),
        (ForwardSelector(cv=KFold), "cv must be"),
        (ForwardSelector(scoring=log_loss), "make_scorer"),
        (ForwardSelector(estimator=Ridge), "estimator must be"),
        (ForwardSelector(tol="big"), "tol must be"),
        (RFESelector(step=0), "step must be"),
        (RFESelector(k=1, estimator=KNeighborsRegressor()), "KNeighborsRegressor does not give"),
    ],
)
def test_bad_settings(table, selector, message):
    with pytest.raises(ValueError, match=message):
        selector.fit(table.X, table.two)


def test_backward_elimination_refuses_a_very_wide_table():
    X = np.random.default_rng(0).normal(size=(10, 3001))
    with pytest.raises(ValueError, match=r"at most 3000 columns.*3001"):
        BackwardSelector().fit(X, X[:, 0])


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_the_estimator_that_is_passed_in_stays_unfitted(table, wrapper):
    model = Ridge()
    assert kept(wrapper(k=2, estimator=model), table.X, table.two) == [0, 1]
    assert not hasattr(model, "coef_")


def test_forward_search_looks_past_a_first_column_that_is_no_use_alone(table):
    selector = ForwardSelector(estimator=DecisionTreeRegressor(random_state=0))
    assert kept(selector, table.X, table.X[:, 0] + table.X[:, 1] + 0.7 * table.e) == [0, 1]


@pytest.mark.parametrize("seed", range(5))
def test_near_copies_of_noise_do_not_win_recursive_elimination(seed):
    *columns, other, e = np.random.default_rng(seed).normal(size=(12, 1000))
    X = np.column_stack([*columns, columns[9] + 0.01 * other])
    assert kept(RFESelector(k=2), X, X[:, 0] + X[:, 1] + e) == [0, 1]


def test_a_regression_scorer_settles_the_task(table):
    selector = ForwardSelector(scoring="r2").fit(table.X, (table.two / 3).round().clip(-2, 2))
    assert (selector.task_, list(selector.ranking_[:2])) == ("regression", [2, 1])
