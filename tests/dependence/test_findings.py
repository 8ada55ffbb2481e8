"""Dependent rows give no false findings, and their true effects are found."""

import re

import field
import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy.signal import lfilter
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import minigate as mg


def kept(X, y, **given):
    return mg.GateSelector(random_state=0).fit(X, y, **given).get_support(True).tolist()


def patients(seed):
    rng, patient = np.random.default_rng(seed), np.arange(100).repeat(4)
    X = pd.DataFrame(rng.normal(size=(100, 20))[patient]).add_prefix("x")
    return X.assign(patient_id=patient), rng.integers(2, size=100)[patient]


def series(seed, memory):
    drawn = lfilter([1], [1, -memory], np.random.default_rng(seed).normal(size=(500, 21)), axis=0)
    return drawn[:, 1:], drawn[:, 0]


def oversampled(seed):
    source = np.append(np.arange(1000), np.arange(1000, 1020).repeat(5))
    return np.random.default_rng(seed).normal(size=(1020, 30))[source], source >= 1000


def numbered_copies(seed):
    drawn = np.random.default_rng(seed).normal(size=(200, 31)).repeat(3, axis=0)
    return np.column_stack([np.arange(600), drawn[:, 1:]]), drawn[:, 0]


def seasons(seed):
    rng, (X, y) = np.random.default_rng(seed + 100), series(seed, 0.4)
    waves = 1.5 * np.sin(np.arange(500)[:, None] / 4 + rng.uniform(0, 7, 21))
    return X + waves[:, 1:], y + waves[:, 0]


NOISE = {
    "patients": (patients, "Rows were grouped"),
    "walks": (lambda seed: series(seed, 1), "time series"),
    "autoregression": (lambda seed: series(seed, 0.9), "time series"),
    "seasons": (seasons, "time series"),
    "oversampled": (oversampled, "copies"),
    "numbered copies": (numbered_copies, "copies"),
}


@pytest.mark.parametrize("kind", NOISE)
def test_noise_gives_an_empty_selection_in_nine_tables_of_ten(kind):
    make, words = NOISE[kind]
    selectors = [mg.GateSelector(random_state=0).fit(*make(seed)) for seed in range(10)]
    empty = [each for each in selectors if not each.k_]
    assert len(empty) >= 9
    assert all(words in each.dependence_ for each in selectors)
    assert empty[0].summary().notes == (empty[0].dependence_,)


@pytest.mark.parametrize("seed", [7, 9, 11])
def test_a_walk_is_no_partner_of_an_effect_that_waxes_and_wanes(seed):
    case = field.dependent("walks", seed)
    assert case.false_picks(kept(case.X, case.y)) == 0


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", field.ROWS)
def test_effects_are_found(kind, seed):
    case = field.dependent(kind, seed)
    assert case.f1(kept(case.X, case.y)) == 1


@pytest.mark.parametrize("kind", ["few_visits", "short_memory"])
def test_shuffled_rows_with_their_groups_or_times(kind):
    case = field.dependent(kind, 0)
    rows = np.random.default_rng(0).permutation(len(case.y))
    given = {"time": rows} if case.groups is None else {"groups": case.groups[rows]}
    assert case.f1(kept(case.X.iloc[rows], case.y[rows], **given)) == 1


def test_irregular_and_tied_times():
    X, noise = series(0, 1)
    rows = np.random.default_rng(0).permutation(500)[:400]
    assert kept(X[rows], (X[:, 3] + noise)[rows], time=(rows // 2) ** 2) == [3]


def test_a_faint_effect_within_subjects_is_found():
    rng, groups = np.random.default_rng(0), np.arange(60).repeat(6)
    drawn = 5 * rng.normal(size=(60, 11))[groups] + rng.normal(size=(360, 11))
    assert kept(drawn[:, 1:], drawn[:, 0] + 0.3 * drawn[:, 3], groups=groups) == [2]


def test_a_store_is_kept_as_no_help_for_new_stores():
    rng = np.random.default_rng(0)
    store = rng.integers(30, size=900)
    X = pd.DataFrame(rng.normal(size=(30, 6))[store] + rng.normal(size=(900, 6))).add_prefix("x")
    y = 2 * rng.normal(size=30)[store] + X.x1 + rng.normal(size=900)
    summary = mg.GateSelector(random_state=0).fit(X.assign(store=store), y).summary()
    assert {each.name: each.role for each in summary} == {"store": "identifier", "x1": "alone"}


@pytest.mark.parametrize("make", [patients, oversampled])
def test_held_out_scores_are_at_chance(make):
    options = {"sizes": [20], "scoring": "roc_auc", "random_state": 0}
    selector = mg.GateSelector(effort=0.25)
    assert mg.score_path(selector, *make(0), **options).scores[1] < 0.65
    assert mg.score_path(selector, *make(0), groups=False, **options).scores[1] > 0.9


def test_the_report_scores_at_chance(tmp_path):
    X, y = patients(0)
    selector = mg.GateSelector(k=20, random_state=0).fit(X, y)
    mg.report.write_html(selector, X, y, tmp_path / "p.html", scoring="accuracy")
    page = (tmp_path / "p.html").read_text()
    assert float(re.search(r"the accuracy is ([\d.]+),", page)[1]) < 0.65
    assert "Rows were grouped" in page
    assert "gives the target away" not in page


@pytest.mark.parametrize("kind", ["patients", "walks", "oversampled"])
def test_stability_keeps_its_bound(kind):
    assert mg.StabilitySelector(pairs=8, random_state=0).fit(*NOISE[kind][0](0)).k_ <= 1


@pytest.mark.parametrize("selector", [mg.ForwardSelector, mg.LassoSelector, mg.TreeSelector])
@pytest.mark.parametrize("kind", ["patients", "autoregression"])
def test_classical_selectors_use_the_same_folds(selector, kind):
    assert sum(selector(random_state=0).fit(*NOISE[kind][0](seed)).k_ for seed in range(3)) <= 3


def test_groups_and_time_pass_through_a_pipeline():
    X, y = series(0, 0.9)
    pipeline = make_pipeline(mg.GateSelector(k=1), LinearRegression())
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline.fit(X, y, groups=np.arange(500) // 50, time=np.arange(500) % 50)
    assert re.search("as given .10 groups.* of the given times", pipeline[0].dependence_)


@pytest.mark.parametrize("kind", ["walks", "seasons"])
def test_a_series_that_is_too_tall_to_search_whole(kind):
    rng, rows = np.random.default_rng(0), 10_000
    drawn = rng.normal(size=(rows, 11))
    waves = np.sin(np.arange(rows)[:, None] * np.pi / 12 + rng.uniform(0, 7, 11))
    drawn = drawn.cumsum(axis=0) if kind == "walks" else drawn + waves
    selector = mg.GateSelector(effort=0.1, random_state=0)  # It searches 3000 rows.
    assert selector.fit(drawn[:, 1:], drawn[:, 0]).k_ == 0
    assert selector.fit(drawn[:, 1:], drawn[:, 0] + drawn[:, 3]).get_support(True).tolist() == [2]


def test_a_class_that_comes_in_one_period_is_in_every_training_set():
    X, y = series(0, 1)[0], np.abs(np.arange(500) - 100) < 30
    assert mg.StabilitySelector(pairs=4, random_state=0).fit(X, y, time=np.arange(500)).k_ <= 1
    options = {"sizes": [1], "cv": 2, "time": np.arange(500), "scoring": "accuracy"}
    path = mg.score_path(mg.GateSelector(), X, y, **options)
    assert path.scores[0] == pytest.approx(1 - y.mean(), abs=0.01)


@pytest.mark.parametrize("is_told", [False, True])
@pytest.mark.parametrize("count", [2, 4, 7])
def test_a_few_series_in_the_order_of_their_dates(count, is_told):
    walks = np.random.default_rng(count).normal(size=(150, count, 12)).cumsum(axis=0)
    X = pd.DataFrame(walks.reshape(-1, 12)).add_prefix("x")
    day, X["unit"] = np.divmod(np.arange(len(X)), count)
    X["date"], y = pd.Timestamp("2020") + pd.to_timedelta(day, "D"), X.pop("x11") + X.x2
    given = {"groups": X.unit, "time": X.date} if is_told else {}
    selector = mg.GateSelector(random_state=0).fit(X, y, **given)
    assert set(selector.get_feature_names_out()) - {"unit", "date"} == {"x2"}
    assert f"{count} time series" in selector.dependence_


@pytest.mark.parametrize("visits", [3, 10])
def test_growth_with_the_given_time_is_found(visits):
    rng, (groups, week) = np.random.default_rng(0), np.divmod(np.arange(50 * visits), visits)
    X = np.column_stack([week, rng.normal(size=(len(week), 8))])
    y = week * rng.uniform(1, 3, 50)[groups] + rng.normal(size=len(week))
    assert kept(X, y, groups=groups, time=week) == [0]


@pytest.mark.parametrize("is_told", [False, True])
def test_an_identifier_is_no_candidate_if_the_target_is_fixed_within_it(is_told):
    rng, hospital = np.random.default_rng(0), np.arange(1500) % 30
    X = pd.DataFrame(rng.normal(size=(1500, 5))).add_prefix("x").assign(hospital=hospital)
    selector = mg.GateSelector(random_state=0)
    selector.fit(X, hospital // 15, groups=hospital if is_told else None)
    assert (selector.k_, "(30 groups)" in selector.dependence_) == (0, True)


def test_the_date_of_a_drifting_target_is_marked():
    X, y = series(0, 1)
    X = pd.DataFrame(X).add_prefix("x").assign(timestamp=1.7e9 + 3600 * np.arange(500))
    rows = np.random.default_rng(0).permutation(500)
    summary = mg.GateSelector(random_state=0).fit(X.iloc[rows], y[rows]).summary()
    assert {each.name: each.role for each in summary} == {"timestamp": "date"}


@pytest.mark.parametrize("seed", range(3))
def test_dense_signal_in_groups_brings_no_noise(seed):
    rng, groups = np.random.default_rng(seed), np.arange(200).repeat(4)
    health, X = rng.normal(size=200), rng.normal(size=(200, 40))
    X[:, :15] += 0.6 * health[:, None]
    X, y = X[groups] + 0.3 * rng.normal(size=(800, 40)), health[groups] + rng.normal(size=800)
    assert len(columns := kept(X, y, groups=groups)) >= 3
    assert max(columns) < 15
