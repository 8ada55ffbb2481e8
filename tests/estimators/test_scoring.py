import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import LeaveOneOut
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from minigate import FilterSelector, score_path
from minigate.estimators.scoring import read_metric
from minigate.table import read_target

FOR_CLASSES = [
    "accuracy", "balanced_accuracy", "roc_auc", "average_precision", "f1_macro", "neg_log_loss",
    "neg_brier_score",
]  # fmt: skip
FOR_NUMBERS = [
    "r2", "neg_mean_squared_error", "neg_root_mean_squared_error", "neg_mean_absolute_error",
]  # fmt: skip
HALVES = [(np.arange(100), np.arange(100, 200))]


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(
    ("labels", "model", "names"),
    [
        ([0, 1], KNeighborsClassifier(), [*FOR_CLASSES, "f1"]),  # Its chances tie.
        ([1, 2], LogisticRegression(), [*FOR_CLASSES, "f1"]),
        ([0, 1], SVC(), [*FOR_CLASSES[:5], "f1"]),
        (["c", "a", "b"], LogisticRegression(), FOR_CLASSES),
        (None, LinearRegression(), FOR_NUMBERS),
    ],
)
def test_each_score_agrees_with_scikit_learns(table, labels, model, names, is_weighted):
    X, y = table.X, table.two + 3 * table.e
    y = np.array(labels)[np.digitize(y, [3, 6][: len(labels) - 1])] if labels else y
    options = {"sample_weight": np.exp(X[100:, 5])} if is_weighted else {}
    model.fit(X[:100], y[:100])
    for name in names:
        ours = read_metric(name, read_target(y, 200, "auto"), HALVES, model).scorer
        theirs = get_scorer("roc_auc_ovr" if name == "roc_auc" and labels[2:] else name)
        if name == "average_precision" and labels[2:]:  # Its scorer would rank by margins.
            theirs._response_method = "predict_proba"
        scores = [each(model, X[100:], y[100:], **options) for each in (ours, theirs)]
        assert scores[0] == pytest.approx(scores[1]), name


def test_the_default_shows_the_gain_that_accuracy_hides(fraud):
    options = {"sizes": [2], "cv": 3, "random_state": 0}
    path = score_path(FilterSelector(k=2), *fraud, **options)
    assert (path.metric, path.scores[0], path.scores[1] > 0.7) == ("ROC AUC", 0.5, True)
    hidden = score_path(FilterSelector(k=2), *fraud, scoring="accuracy", **options)
    assert_allclose(hidden.scores, 0.95, atol=0.005)


class Threshold:
    """It gives labels alone, and has no `classes_`."""

    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.where(X[:, 0] > 0, "yes", "no")


@pytest.mark.parametrize("estimator", [SVC(), RidgeClassifier(), Threshold()])
def test_a_model_with_no_chances_gets_the_default(table, estimator):
    y = np.where(table.X[:, 3] > 0, "yes", "no")
    path = score_path(FilterSelector(), table.X, y, sizes=[1], cv=2, estimator=estimator)
    assert (path.metric, path.scores[0], path.scores[1] > 0.99) == ("ROC AUC", 0.5, True)


def test_of_two_words_the_rarer_is_the_positive_class(table):
    y, options = table.two + 3 * table.e > 4, {"sizes": [2], "cv": HALVES, "scoring": "f1"}
    paths = (
        score_path(FilterSelector(), table.X, each, random_state=0, **options)
        for each in (y, np.where(y, "bad", "good"))
    )
    assert_allclose(*(each.scores for each in paths), atol=0.08)


def test_folds_that_lack_a_class(table):
    X, options = table.X, {"sizes": [1], "random_state": 0}
    three = X[:, 0] >= np.sort(X[:, 0])[-3]
    path = score_path(FilterSelector(k=1), X, three, estimator=LogisticRegression(), **options)
    assert (len(path.fold_scores), path.scores[1] > 0.9) == (3, True)
    y = np.append(2, X[1:, 0] > 0)  # Either the training or the held-out rows lack class 2.
    path = score_path(FilterSelector(k=1, task="classification"), X, y, cv=2, **options)
    assert_allclose(np.sort(path.chosen_scores), [(1 + 1 + 0.5) / 3, 1], atol=0.03)


def test_one_row_at_a_time_has_no_ranking_to_score(table):
    X, y = table.X[:12], table.X[:12, 0] > 0
    options = {"sizes": [1], "cv": LeaveOneOut(), "estimator": LogisticRegression()}
    path = score_path(FilterSelector(k=1), X, y, **options)
    assert (path.metric, path.scores[1] > path.scores[0]) == ("neg_brier_score", True)
    with pytest.raises(ValueError, match="needs two classes among the held-out rows"):
        score_path(FilterSelector(k=1), X, y, scoring="roc_auc", **options)


def test_other_names_and_functions_get_a_model(table):
    def by_halves(model, X, y):
        return np.mean(np.append(model.predict(X[:9]), model.predict(X[9:])) == y)

    def scores(scoring):
        options = {"sizes": [1, 3], "cv": HALVES, "scoring": scoring, "random_state": 0}
        return score_path(FilterSelector(), table.X, table.two > 0, **options).scores

    assert_array_equal(scores(by_halves), scores("f1_micro"))
    assert_allclose(scores("accuracy"), scores("f1_micro"))


@pytest.mark.parametrize(
    ("classes", "options", "message"),
    [
        (0, {"scoring": "roc_auc"}, "'roc_auc' is not for regression; .* r2"),
        (0, {"scoring": "recall_macro"}, "not for regression"),
        (2, {"scoring": "r2"}, "'r2' is not for classification; .* roc_auc"),
        (3, {"scoring": "f1"}, "is for two classes, .* 'f1_macro'"),
        (2, {"scoring": "acuracy"}, "did you mean 'accuracy'"),
        (2, {"scoring": "neg_log_loss", "estimator": SVC()}, "predict_proba, which SVC lacks"),
    ],
)
def test_a_wrong_score_is_refused_before_any_fit(table, monkeypatch, classes, options, message):
    monkeypatch.setattr(FilterSelector, "fit", None)
    y = np.arange(200) % classes if classes else table.two
    with pytest.raises(ValueError, match=message):
        score_path(FilterSelector(), table.X, y, **options)


def test_the_names_need_no_scikit_learn():
    code = f"""
import sys
sys.modules["sklearn"] = None
import numpy as np, minigate as mg
X = np.random.default_rng(0).normal(size=(30, 2))
for y, names in (X[:, 0] > 0, {[None, "f1", *FOR_CLASSES]}), (X[:, 0], {FOR_NUMBERS}):
    for name in names:
        mg.score_path(mg.FilterSelector(k=0), X, y, sizes=[], cv=2, scoring=name)
mg.score_path(mg.FilterSelector(), X, X[:, 0] > 0, scoring="recall")
"""
    error = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "ValueError: no score is named 'recall'" in error
