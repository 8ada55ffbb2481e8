import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from minigate import FilterSelector, GateSelector, score_path
from minigate.report import plot_path


def test_the_score_rises_until_the_pair_is_whole(table):
    y = table.X[:, 2] * table.X[:, 4] > 0
    options = {"sizes": [1, 2], "cv": 3, "scoring": "accuracy"}
    path = score_path(GateSelector(random_state=0), table.X, y, **options)
    assert (path.metric, list(path.sizes), list(path.chosen_sizes)) == (
        "accuracy",
        [0, 1, 2],
        [2] * 3,
    )
    assert_allclose(path.scores, [0.5, 0.5, 0.95], atol=0.09)
    assert str(path).endswith(f"kept 2, which scored {path.scores[2]:.3f}.")
    ax = plot_path(path)
    assert_allclose(ax.lines[0].get_xydata(), np.column_stack([path.sizes, path.scores]))


@pytest.mark.parametrize(
    "selector", [FilterSelector(k=10), GateSelector(k=10, effort=0.2, random_state=0)]
)
def test_pure_noise_reads_as_chance(selector):
    X, y = np.random.default_rng(0).standard_normal((120, 1000)), np.arange(120) % 2
    path = score_path(selector, X, y, sizes=[10], cv=4, scoring="accuracy", random_state=0)
    leaky = cross_val_score(LogisticRegression(), selector.fit_transform(X, y), y).mean()
    assert path.scores[1] < 0.6 < 0.7 < leaky


def test_each_score_is_that_of_a_pipeline(table):
    options = {"cv": KFold(4), "scoring": "neg_mean_absolute_error"}
    path = score_path(FilterSelector(), table.X, table.two, estimator=LinearRegression(), **options)
    assert list(path.sizes) == [0, 1, 2, 3, 4, 6]
    for size, scores in list(zip(path.sizes, path.fold_scores.T, strict=True))[1:]:
        pipeline = make_pipeline(FilterSelector(k=int(size)), LinearRegression())
        assert_allclose(scores, cross_val_score(pipeline, table.X, table.two, **options))


def test_repeated_subjects_do_not_leak():
    groups = np.arange(60).repeat(4)
    X, y = np.random.default_rng(0).standard_normal((60, 8))[groups], groups % 2
    options = {"sizes": [8], "estimator": KNeighborsClassifier(1), "random_state": 0}
    X += 0.01 * np.random.default_rng(1).standard_normal(X.shape)
    assert score_path(FilterSelector(), X, y, groups=False, **options).scores[1] > 0.95
    assert score_path(FilterSelector(), X, y, **options).scores[1] < 0.65
    assert score_path(FilterSelector(), X, y, groups=groups, **options).scores[1] < 0.65


def test_time_order_does_not_leak():
    X, y = np.arange(300)[:, None], np.random.default_rng(0).standard_normal(300).cumsum()
    options = {"sizes": [1], "random_state": 0}
    assert score_path(FilterSelector(), X, y, **options).scores[1] > 0.3
    assert score_path(FilterSelector(), X, y, cv=TimeSeriesSplit(3), **options).scores[1] < 0


def test_the_estimator_settles_the_task(table):
    split = [(np.arange(100), np.arange(100, 200))]
    y = np.digitize(table.two, [-3, -1, 1, 3])
    path = score_path(FilterSelector(), table.X, y, estimator=LinearRegression(), cv=split)
    assert (path.metric, np.isnan(path.errors).all()) == ("R²", True)


def test_survival(table):
    y = np.column_stack([np.exp(table.X[:, 1] + table.e / 2), table.X[:, 5] < 1])
    path = score_path(GateSelector(task="survival", random_state=0), table.X, y, sizes=[1], cv=2)
    assert path.scores[0] == 0 < 0.5 < path.scores[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sizes": [7]}, "7, but X has only 6"),
        ({"sizes": 3}, "must list"),
        ({"cv": 201}, "at least 201 rows"),
        ({"cv": 100}, "100 folds need at least 300 rows"),
        ({"estimator": LinearRegression}, "estimator must be"),
        ({"groups": [1, 2]}, "groups has shape"),
        ({"selector": LinearRegression()}, "one of minigate's"),
    ],
)
def test_bad_input(table, options, message):
    with pytest.raises(ValueError, match=message):
        score_path(**{"selector": FilterSelector(), "X": table.X, "y": table.two} | options)
