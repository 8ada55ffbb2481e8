import field
import numpy as np
import pandas as pd
import polars as pl
import pytest
import targets
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression
from sklearn.metrics import accuracy_score, r2_score

import minigate as mg

QUICK = {"effort": 0.2, "random_state": 0}


def kept(X, Y, groups=None, **settings):
    selector = mg.GateSelector(**QUICK | settings).fit(X, Y, groups=groups)
    return selector.get_support(indices=True).tolist()


@pytest.fixture
def three():
    """Columns 0 to 4 matter."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 12))
    Y = np.c_[X[:, 0] + X[:, 1], X[:, 2] * X[:, 3], X[:, 0] + X[:, 4]]
    return X, Y + 0.5 * rng.normal(size=Y.shape)


def test_mixed_targets_with_shared_and_own_columns():
    X, Y, useful = targets.mixed_targets(0, columns=100)
    selector = mg.GateSelector(random_state=0).fit(X, Y)
    serves = {each.position: "".join(sorted(each.serves)) for each in selector.summary()}
    assert (selector.task_, {*serves}) == ("mixed", {*useful})
    assert [serves[at] for at in useful[[0, 1, 2, 4, 6, 11, 13]]] == [
        "y0y1y3y4", "y0y2y4", "y0", "y1", "y2", "y3", "y4",
    ]  # fmt: skip


def test_each_target_counts_alike_whatever_its_units_classes_or_gaps():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 8))
    Y = pd.DataFrame(
        {
            "loud": 1e9 * (X[:, 0] + 2 * rng.normal(size=600)),
            "classes": pd.qcut(X[:, 1] + 0.3 * rng.normal(size=600), 12, labels=False).astype(str),
            "seldom": np.where(rng.random(600) < 0.4, 1e-9 * X[:, 2], np.nan),
        }
    )
    selector = mg.GateSelector(k=3, **QUICK).fit(X, Y)
    drops = {each.position: each.drop for each in selector.summary()}
    assert (drops[0], drops[2]) == pytest.approx((0.2 / 3, 1 / 3), abs=0.03)
    assert kept(X, Y, k=1) == [2]


def test_a_column_that_only_tells_which_rows_have_a_target_is_not_kept(three):
    X, Y = three
    Y[X[:, 9] > 0, 0] = Y[X[:, 8] + X[:, 2] > 0, 1] = Y[X[:, 7] + X[:, 0] > 0, 2] = np.nan
    selector = mg.GateSelector(**QUICK).fit(X, Y)
    assert selector.get_support(indices=True).tolist() == [0, 1, 2, 3, 4]
    assert selector.rows_without_target_ == np.isnan(Y).all(axis=1).sum() > 0


@pytest.mark.parametrize(("rows", "count", "shared"), [(200, 5, 0), (200, 10, 3), (25, 30, 0)])
def test_noise_gives_nothing(rows, count, shared):
    rng = np.random.default_rng(0)
    Y = rng.normal(size=(rows, count)) + shared * rng.normal(size=(rows, 1))
    assert kept(rng.normal(size=(rows, 30)), Y) == []


def test_a_column_that_is_faint_for_each_target_is_found_for_all():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 10))
    assert kept(X, 0.12 * X[:, 3:4] + rng.normal(size=(300, 20))) == [3]


def test_one_drifting_target_brings_in_no_drifting_column():
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=(600, 2)), rng.normal(size=(600, 15)).cumsum(axis=0)]
    Y = X[:, :2] + np.c_[rng.normal(size=600), rng.normal(size=600).cumsum()]
    assert kept(X, Y) == [0, 1]


def test_visits_that_are_alike_in_only_some_targets_bring_in_no_column():
    rng = np.random.default_rng(12)
    drawn, _ = field.ROWS["many_visits"](rng)
    X = drawn[:, :-2]
    Y = (
        np.c_[rng.normal(size=len(X)), drawn[:, :-3:-1]]
        + np.c_[X[:, 0], X[:, 2] * X[:, 3], X[:, 1]]
    )
    assert kept(X, Y, effort=1, random_state=12) == [0, 1, 2, 3]


def test_groups_keep_and_fdr(three):
    X, Y = three
    assert kept(X, Y, np.arange(500) // 5, fdr=0.01, keep=[11]) == [0, 1, 2, 3, 4, 11]


def test_any_container_gives_the_same_selection(three):
    X, Y = three
    frame = pd.DataFrame({"p": Y[:, 0], "q": np.where(Y[:, 2] > 0, "up", "down")})
    for y in frame, pl.from_pandas(frame), frame.to_numpy().tolist():
        selector = mg.GateSelector(k=3, **QUICK).fit(X, y)
        assert (selector.task_, sorted(selector.best_first())) == ("mixed", [0, 1, 4])


def test_two_columns_are_survival_only_if_the_task_says_so(three):
    X, Y = three
    pairs = np.c_[np.exp(Y[:, 0]), Y[:, 2] > 0]
    tasks = "auto", "survival", ["regression", "regression"]
    found = [mg.GateSelector(k=1, task=each, **QUICK).fit(X, pairs).task_ for each in tasks]
    assert found == ["mixed", "survival", "regression"]


@pytest.mark.parametrize(
    ("estimator", "second", "fault"),
    [
        (mg.GateSelector(), 7, "'q' of y: the target is constant"),
        (mg.GateSelector(), np.nan, "'q' of y: the target is missing"),
        (mg.GateSelector(), np.inf, "'q' of y: the target has an infinite"),
        (mg.GateRegressor(), ["a", "b"] * 10, "'q' of y: a regression target needs numbers"),
        (mg.GateSelector(task=["regression"]), range(20), "each of the 2 targets"),
        (mg.FilterSelector(), range(20), "GateSelector takes several targets"),
        (mg.StabilitySelector(), range(20), "GateSelector takes several targets"),
    ],
)
def test_a_bad_target_is_named(estimator, second, fault, table):
    with pytest.raises(ValueError, match=fault):
        estimator.fit(table.X[:20], pd.DataFrame({"p": table.two[:20], "q": second}))


def test_the_regressor_follows_scikit_learn_and_is_saved_whole(three, tmp_path):
    X, Y = three
    gappy = np.where(np.random.default_rng(1).random((400, 3)) < 0.2, np.nan, Y[:400])
    model = mg.GateRegressor(**QUICK).fit(X[:400], gappy)
    assert model.score(X[400:], Y[400:]) == pytest.approx(r2_score(Y[400:], model.predict(X[400:])))
    assert model.score(X[400:], Y[400:]) > 0.75
    mg.save(model, tmp_path / "model")
    loaded = mg.load(tmp_path / "model")
    assert_array_equal(loaded.predict(X), model.predict(X))
    assert repr(loaded.summary()) == repr(model.summary())


def test_the_classifier_follows_scikit_learn_and_is_saved_whole(three, tmp_path):
    X, Y = three
    labels = pd.DataFrame(
        {"p": np.where(Y[:, 0] > 0, "hot", "cold"), "q": np.sign(Y[:, 2].round())}
    )
    mg.save(mg.GateClassifier(**QUICK).fit(X, labels), tmp_path / "model")
    model = mg.load(tmp_path / "model")
    assert [each.tolist() for each in model.classes_] == [["cold", "hot"], [-1, 0, 1]]
    assert [each.shape for each in model.predict_proba(X)] == [(500, 2), (500, 3)]
    is_right = (model.predict(X) == labels.to_numpy()).all(axis=1)
    assert model.score(X, labels) == pytest.approx(accuracy_score([True] * 500, is_right))
    assert is_right.mean() > 0.6


def test_the_path_scores_all_targets_alike(three):
    X, Y = three
    Y[::3, 0] = np.nan
    options = {"sizes": [5], "cv": 4}
    pooled = mg.score_path(mg.GateSelector(**QUICK), X, Y, **options)
    assert pooled.scores == pytest.approx([0, (8 / 9 + 0.8 + 8 / 9) / 3], abs=0.06)
    linear = mg.score_path(mg.GateSelector(**QUICK), X, Y, estimator=LinearRegression(), **options)
    assert (linear.metric, linear.scores[1]) == ("mean R²", pytest.approx(16 / 27, abs=0.06))
    with pytest.raises(ValueError, match="for the target 'y0': the score 'roc_auc' is not for"):
        mg.score_path(mg.GateSelector(), X, Y, scoring="roc_auc")


def reconstructor(**settings):
    return mg.GateSelector(task="reconstruction", **QUICK | settings)


def test_a_table_of_curves_comes_down_to_their_sources():
    X, _, useful = targets.curves_of_five(0, 500, 60)
    assert sorted(reconstructor(k=5).fit(X).best_first()) == sorted(useful)


@pytest.mark.parametrize("share", [0.6, 0.9])
def test_enough_is_kept_to_explain_the_share_in_new_rows(share):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 6)) @ rng.normal(size=(6, 60)) + 1.5 * rng.normal(size=(2000, 60))
    X /= X.std(axis=0)
    selector = reconstructor(explained=share).fit(X[:1000])

    def explained(columns):
        return (
            LinearRegression().fit(X[:1000, columns], X[:1000]).score(X[1000:, columns], X[1000:])
        )

    assert explained(selector.best_first()) == pytest.approx(selector.explained_, abs=0.02)
    assert explained(selector.best_first()[:-2]) < share <= selector.explained_


def test_wide_noise_is_not_said_to_be_explained():
    selector = reconstructor().fit(np.random.default_rng(0).normal(size=(40, 500)))
    assert selector.explained_ < 0.1
    assert "too few to show that any set explains 90%" in repr(selector.summary())


def test_a_mixed_table_is_reconstructed_and_saved(mixed, tmp_path):
    X = mixed.X[["id", "size", "town"]].assign(twice=2 * mixed.X["size"], same=1)
    X["land"] = X["town"].map({"Bern": "CH", "Graz": "AT"}).fillna("other")
    mg.save(selector := reconstructor().fit(X), tmp_path / "model")
    loaded = mg.load(tmp_path / "model")
    assert sorted(sorted([each.name, *each.serves]) for each in loaded.summary()) == [
        ["land", "town"], ["size", "twice"],
    ]  # fmt: skip
    assert_allclose([loaded.explained_, selector.explained_], 1, atol=0.02)


def test_bad_reconstructions(table):
    for selector, X, fault in (
        (mg.GateSelector(), table.X, "y is None.*task='reconstruction'"),
        (reconstructor(fdr=0.1), table.X, "fdr needs a target"),
        (reconstructor(explained=90), table.X, "explained must be a share"),
        (reconstructor(), 0 * table.X, "every column of X is constant"),
        (mg.FilterSelector(task="reconstruction"), table.X, "does not do reconstruction"),
        (mg.GateRegressor(task="reconstruction"), table.X, "does regression"),
    ):
        with pytest.raises(ValueError, match=fault):
            selector.fit(X, None)


@pytest.mark.parametrize(("k", "count", "share"), [(0, 0, 0), (6, 6, 1), (None, 6, 1)])
def test_none_or_all_of_a_table(k, count, share, table):
    selector = reconstructor(k=k).fit(table.X)
    assert (len(selector.summary()), selector.explained_) == (count, pytest.approx(share, abs=1e-4))


def test_a_kept_category_counts_as_fully_explained(mixed):
    X = mixed.X[["shop", "town", "size", "age"]]
    assert reconstructor(k=4).fit(X).explained_ == pytest.approx(1, abs=1e-3)
    assert reconstructor(k=2, keep=["shop", "town"]).fit(X).explained_ == pytest.approx(
        0.5, abs=0.06
    )


def test_targets_go_by_name_and_rare_ones_are_passed_over(three, tmp_path):
    X, Y = three[0], pd.DataFrame(three[1][:, [0, 2]] > 0, columns=["p", "q"]).astype(int)
    model = mg.GateClassifier(**QUICK).fit(X, Y.assign(q=Y.q.where(Y.index > 20)))
    assert model.score(X, Y[["q", "p"]]) == accuracy_score(Y, model.predict(X))
    assert model.score(X, Y.assign(q=np.nan)) == accuracy_score(Y.p, model.predict(X)[:, 0])
    for y in Y.p, Y.to_numpy():
        with pytest.raises(ValueError, match="targets of the fit: 'p', 'q'"):
            mg.report.write_html(model, X, y, tmp_path / "page.html")
    rare = Y.assign(r=np.where(Y.index < 3, X[:, 9], np.nan))
    path = mg.score_path(mg.GateSelector(**QUICK), X, rare, sizes=[], cv=2)
    assert (abs(path.scores[0]) < 0.02, path.chosen_scores.min() > 0.5) == (True, True)
