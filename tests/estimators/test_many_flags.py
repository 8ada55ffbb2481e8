"""Categories whose flags would fill the memory are refused before any is made."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import minigate as mg
from minigate.estimators import findings
from minigate.stats import mixed as flags
from minigate.table import Table
from minigate.table.cells import Reading

WAY_OUT = "narrow X first with GateSelector, or FilterSelector"


@pytest.mark.parametrize(
    "kind",
    [mg.ForwardSelector, mg.BackwardSelector, mg.RFESelector, mg.LassoSelector, mg.PValueSelector],
)
def test_six_gigabytes_of_flags_are_refused_before_they_are_made(kind):
    rng, reading = np.random.default_rng(0), Reading("category", tuple(map(str, range(100))))
    codes = np.broadcast_to(rng.integers(100, size=(20_000, 1)).astype(float), (20_000, 400))
    X = Table(codes, readings=dict.fromkeys(range(400), reading))
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=f"add 39,200 columns to 20,000 rows.*{WAY_OUT}"):
            kind().fit(X, rng.normal(size=20_000), groups=False)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


@pytest.fixture
def towns(monkeypatch):
    """The flags of `town` are just over the limit."""
    monkeypatch.setattr(flags, "MAX_FLAG_CELLS", 2999)
    monkeypatch.setattr(findings, "ROWS_FOR_FLAGS", 500)
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"town": rng.choice(list("abcde"), 1000), "size": rng.normal(size=1000)})
    return X, 1.0 * (X.town == "b") + 0.4 * rng.normal(size=1000)


def test_a_model_in_score_path_and_pearsons_filter_are_refused_too(towns):
    with pytest.raises(ValueError, match=WAY_OUT):
        mg.score_path(mg.FilterSelector(statistic="mutual_info"), *towns, estimator=Ridge())
    with pytest.raises(ValueError, match=WAY_OUT):
        mg.FilterSelector().fit(*towns)


def test_the_ways_out_are_open(towns):
    assert mg.FilterSelector(k=1, statistic="mutual_info").fit(*towns).best_first() == [0]
    (town,) = mg.GateSelector(k=1, effort=0.1, random_state=0).fit(*towns).summary().columns
    assert (town.name, town.correlation) == ("town", pytest.approx(0.5**0.5, abs=0.05))
