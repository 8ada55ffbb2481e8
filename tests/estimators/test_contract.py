"""scikit-learn's own checks, with none left out."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.exceptions import NotFittedError, UnsetMetadataPassedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils import estimator_checks
from sklearn.utils.metadata_routing import UNCHANGED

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


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


@pytest.mark.usefixtures("routing")
def test_a_request_renames_declines_or_forbids_weights(table):
    def is_weighted(alias, **given):
        selector = mg.GateSelector(k=1, **QUICK).set_fit_request(sample_weight=alias)
        last = LinearRegression().set_fit_request(sample_weight=True)
        return make_pipeline(selector, last).fit(table.X, table.two, **given)[0].weighted_

    weights = np.linspace(1, 2, 200)
    assert is_weighted("mine", mine=weights)
    assert not is_weighted("mine", sample_weight=weights)
    assert not is_weighted(False, sample_weight=weights)
    with pytest.raises(UnsetMetadataPassedError):
        is_weighted(None, sample_weight=weights)


@pytest.mark.usefixtures("routing")
def test_requests_survive_cloning_pickling_and_saving(table, tmp_path):
    model = mg.GateRegressor(k=1, **QUICK).set_fit_request(groups="site", time=False)
    model.set_score_request(sample_weight=None).set_fit_request(time=UNCHANGED)
    mg.save(model.fit(table.X, table.two), tmp_path / "model")
    twins = sklearn.clone(model), pickle.loads(pickle.dumps(model)), mg.load(tmp_path / "model")
    model.set_fit_request(groups=True)
    for routes in (twin.get_metadata_routing() for twin in twins):
        assert routes.fit.requests == {"sample_weight": True, "groups": "site", "time": False}
        assert routes.score.requests == {"sample_weight": None}


def test_a_wrong_request_is_refused_as_in_scikit_learn():
    with pytest.raises(RuntimeError, match="enable_metadata_routing"):
        mg.FilterSelector().set_fit_request(groups=True)
    with sklearn.config_context(enable_metadata_routing=True):
        with pytest.raises(TypeError, match="sample_weight"):
            mg.FilterSelector().set_fit_request(sample_weight=True)
        with pytest.raises(ValueError, match="valid identifier"):
            mg.FilterSelector().set_fit_request(groups="no name")


@pytest.mark.parametrize("k", [0, 2])
def test_the_inverse_has_zeros_for_dropped_columns(table, k):
    X = table.X.astype(np.float32)
    selector = mg.FilterSelector(k=k).fit(X, X[:, 1] + X[:, 4])
    expected = X * np.isin(np.arange(6), [1, 4][:k])
    assert_array_equal(selector.inverse_transform(selector.transform(X)), expected, strict=True)
    sparse = selector.inverse_transform(selector.transform(csr_array(X)))
    assert_array_equal(sparse.toarray(), expected, strict=True)
    with pytest.raises(ValueError, match=f"has 6 features, but FilterSelector is expecting {k}"):
        selector.inverse_transform(X)


def test_a_pipeline_of_frames_can_be_inverted(table):
    X = pd.DataFrame(table.X, columns=list("abcdef"))
    pipeline = make_pipeline(StandardScaler(), mg.FilterSelector(k=2))
    kept = pipeline.set_output(transform="pandas").fit_transform(X, table.two)
    assert_allclose(pipeline.inverse_transform(kept), X.assign(**X.mean()["c":]))
    with pytest.raises(ValueError, match="column 0 is 'b', but in fit it was 'a'"):
        pipeline.inverse_transform(kept[["b", "a"]])


def test_not_fitted_is_ours_and_scikit_learns():
    with pytest.raises(NotFittedError) as caught:
        mg.GateSelector().transform([[1]])
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), mg.NotFittedError)
    code = "import minigate; minigate.GateSelector().get_support()"
    assert (
        b"NotFittedError"
        in subprocess.run([sys.executable, "-c", code], capture_output=True).stderr
    )
