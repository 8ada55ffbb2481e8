"""scikit-learn's own checks, with none left out."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import estimator_checks

import minigate as mg

QUICK = {"effort": 0.1}
SELECTORS = [
    mg.GateSelector(**QUICK),
    mg.FilterSelector(),
    mg.FilterSelector(statistic="mutual_info"),
    mg.PValueSelector(),
    mg.LassoSelector(),
    mg.TreeSelector(trees=10),
    mg.ForwardSelector(),
    mg.BackwardSelector(),
    mg.RFESelector(),
    mg.StabilitySelector(selector=mg.FilterSelector(), pairs=4),
]
ESTIMATORS = [*SELECTORS, mg.GateClassifier(**QUICK), mg.GateRegressor(**QUICK), mg.GDRegressor()]


def each(estimators):
    return pytest.mark.parametrize("estimator", estimators, ids=lambda e: type(e).__name__)


@each(ESTIMATORS)
@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit from")
def test_check_estimator(estimator, monkeypatch):
    monkeypatch.setitem(os.environ, "SCIPY_ARRAY_API", "1")
    results = estimator_checks.check_estimator(estimator, on_fail=None)
    faults = {r["check_name"]: repr(r["exception"]) for r in results if r["status"] != "passed"}
    assert (faults, len(results) > 30) == ({}, True)


@each(SELECTORS)
@pytest.mark.parametrize(
    "check",
    [
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
    ],
)
def test_frames_and_names(estimator, check):
    getattr(estimator_checks, check)(
        type(estimator).__name__, sklearn.clone(estimator).set_params(k=2)
    )


@each(SELECTORS)
def test_a_search_over_a_pipeline_on_a_mixed_frame(estimator, table):
    X = pd.DataFrame(table.X, columns=list("abcdef")).assign(
        b=np.where(table.X[:, 1] > 0, "p", "q")
    )
    y = X.a + 2 * (X.b == "p")
    encode = make_column_transformer(
        (OneHotEncoder(), make_column_selector("^b$")),
        remainder="passthrough",
    )
    selector = sklearn.clone(estimator).set_output(transform="pandas")
    pipeline = make_pipeline(selector, encode, LinearRegression())
    search = GridSearchCV(pipeline, {f"{pipeline.steps[0][0]}__k": [1, 2]}, cv=2).fit(X, y)
    assert (search.best_estimator_[0].k_, search.best_score_) == (2, pytest.approx(1))
    assert pickle.loads(pickle.dumps(search.best_estimator_)).score(X, y) == pytest.approx(1)


def test_routed_weights_reach_the_gates(table):
    is_heavy = np.arange(200) < 100
    y = np.where(is_heavy, table.X[:, 2], 3 * table.X[:, 4])
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(mg.GateSelector(k=1, random_state=0), "passthrough")
        pipeline.fit(table.X, y, sample_weight=1.0 * is_heavy)
    assert list(pipeline[0].best_first()) == [2]


def test_not_fitted_is_ours_and_scikit_learns():
    with pytest.raises(NotFittedError) as caught:
        mg.GateSelector().transform([[1]])
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), mg.NotFittedError)
    code = "import minigate; minigate.GateSelector().get_support()"
    assert (
        b"NotFittedError"
        in subprocess.run([sys.executable, "-c", code], capture_output=True).stderr
    )
