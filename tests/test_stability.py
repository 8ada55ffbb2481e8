from unittest.mock import patch

import numpy as np
import pytest
from scipy.stats import binom, nbinom

import minigate as mg
from minigate.estimators.stability import _Lenient
from minigate.selection import prepare
from minigate.stability import long_selections, tally
from minigate.stats.tails import vote_tails


def draw(seed, rows=200, columns=100):
    rng = np.random.default_rng(seed)
    return rng.standard_normal((rows, columns)), rng.standard_normal(rows)


def stable(selector, X, y, **settings):
    return mg.StabilitySelector(selector=selector, random_state=0, **settings).fit(X, y)


@pytest.mark.parametrize("share", [0.005, 0.03, 0.1])
def test_the_bound_lies_between_real_tails_and_the_older_bound(share):
    votes, tails = np.arange(41), vote_tails(share, 20)
    assert np.all(np.diff(tails) <= 0)
    assert np.all(tails >= binom.sf(votes - 1, 40, share))
    geometric = nbinom.pmf(votes, 1, 1 / (1 + 40 * share))
    assert np.all(tails[:21] >= geometric[::-1].cumsum()[::-1][:21])
    # Meinshausen and Bühlmann's holds above one half.
    assert np.all(tails[22:] < share**2 / (2 * votes[22:] / 40 - 1))


def test_the_bound_is_the_tail_of_a_real_distribution():
    """A direct search, over the shape and the end of the distribution that the paper gives."""
    best = 0
    for end in range(6, 21):
        chances = (np.geomspace(0.01, 100, 4000)[:, None] + np.arange(end + 1)) ** -4.0
        chances[:, end] = chances[:, :end] @ (1 - np.arange(end)) / (end - 1)  # The mean is 1.
        is_concave = chances[:, end] <= (chances[:, end - 1] ** -0.25 + 1) ** -4
        chances = chances[(chances[:, end] >= 0) & is_concave]
        best = max(best, (chances[:, 6:].sum(axis=1) / chances.sum(axis=1)).max(initial=0))
    assert vote_tails(0.05, 10)[6] == pytest.approx(best, rel=0.01)


def test_the_bound_at_fifty_pairs():
    assert f"{vote_tails(0.01, 50)[30]:.2e}" == "6.12e-04"


@pytest.mark.parametrize("pairs", [2, 5, 16, 50])
@pytest.mark.parametrize("share", [1e-5, 0.002, 0.01, 0.07, 0.2])
def test_no_extremal_distribution_exceeds_the_bound(share, pairs):
    def heaviest(mean, most, power):
        """Over a fine grid of shapes, each cut off where it reaches the mean."""
        counts = np.arange(most + 1)
        weights = (np.geomspace(1e-6, 1e4, 4000)[:, None] + counts) ** -power
        spare = np.cumsum(weights * (mean - counts), axis=1)[:, :-1]
        above = counts[1:] > mean
        last = spare[:, above] / (counts[1:][above] - mean)
        weights[:, counts > mean] = last.clip(0, weights[:, counts > mean])
        tails = weights[:, ::-1].cumsum(axis=1)[:, ::-1] / weights.sum(axis=1, keepdims=True)
        return np.where(counts > np.ceil(2 * mean), tails.max(axis=0), 1)

    real = heaviest(2 * pairs * share, 2 * pairs, 4.0)
    real[pairs:] = np.minimum(real[pairs:], heaviest(pairs * share**2, pairs, 2.0))
    assert np.all(vote_tails(share, pairs) >= real)
    assert vote_tails(share, pairs) == pytest.approx(real, rel=0.1, abs=0)


def test_the_bound_on_pairs():
    """It covers a count whose chances fall as 1 / i², and says nothing near the mean."""
    chances = (np.geomspace(0.001, 10, 20_000)[:, None] + np.arange(11)) ** -2.0
    chances /= chances.sum(axis=1, keepdims=True)
    nearest = chances[np.abs(chances @ np.arange(11) - 10 * 0.1**2).argmin()]
    assert vote_tails(0.1, 10)[20] == pytest.approx(nearest[10], rel=0.03)
    assert vote_tails(0.1, 10)[:5] == pytest.approx(1)


def test_gates_find_a_pair_and_a_slope():
    X, e = draw(0, rows=400, columns=50)
    selector = stable(None, X, X[:, 0] * X[:, 1] + X[:, 2] + 0.5 * e, pairs=6)
    assert list(selector.get_support(indices=True)) == [0, 1, 2]
    assert list(selector.frequencies_ >= selector.threshold_) == list(selector.get_support())
    assert 0 < selector.expected_false_ <= 1
    assert not selector.dense_signal_


@pytest.mark.parametrize("selector", [mg.FilterSelector(k=10), mg.FilterSelector(k=90)])
@pytest.mark.parametrize("max_false", [0.3, 2])
def test_false_picks_stay_within_the_bound(selector, max_false):
    found, false = 0, 0
    for seed in range(20):
        X, e = draw(seed)
        kept = stable(selector, X, X[:, :3].sum(axis=1) + e, max_false=max_false).get_support()
        found, false = found + kept[:3].sum(), false + kept[3:].sum()
    assert (found, false <= 20 * max_false) == (60, True)


def test_a_looser_bound_lowers_the_threshold():
    X, e = draw(0)
    thresholds = [stable(mg.FilterSelector(k=5), X, e, max_false=m).threshold_ for m in (0.1, 1, 5)]
    assert thresholds[0] > thresholds[1] > thresholds[2]


def test_near_copies_pool_their_votes_and_one_is_kept():
    X, e = draw(0)
    y, X[:, :20] = X[:, 0] + X[:, 50] + e, X[:, :1] + 0.02 * X[:, 1:21]
    selector = stable(mg.ForwardSelector(k=2), X, y)
    assert (selector.get_support()[:20].sum(), selector.k_, selector.get_support()[50]) == (
        1,
        2,
        True,
    )
    assert list(selector.frequencies_[:20]) == [1] * 20


@pytest.mark.parametrize(
    "selector",
    [mg.LassoSelector(), mg.TreeSelector(trees=10), mg.RFESelector(k=3), mg.PValueSelector()],
    ids=lambda selector: type(selector).__name__,
)
def test_around_any_selector(table, selector):
    labels = np.where(table.two > 0, "yes", "no")
    assert list(stable(selector, table.X, labels, pairs=5).best_first()) == [1, 0]
    assert not hasattr(selector, "ranking_")


@pytest.mark.parametrize("groups", [None, np.repeat(np.arange(19), np.arange(1, 20))])
def test_halves_are_complementary_and_keep_groups_whole(groups):
    X, e = draw(0, rows=190, columns=3)
    X[:, 0], fit = np.arange(190), mg.FilterSelector.fit
    with patch.object(mg.FilterSelector, "fit", autospec=True, side_effect=fit) as spy:
        mg.StabilitySelector(selector=mg.FilterSelector(), random_state=0).fit(X, e, groups)
    halves = [call.args[1].values[:, 0].astype(int) for call in spy.call_args_list]
    assert len({tuple(half) for half in halves}) == 32
    for first, second in zip(halves[::2], halves[1::2], strict=True):
        assert sorted([*first, *second]) == list(range(190))
        assert groups is None or not set(groups[first]) & set(groups[second])


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"max_false": 0}, "max_false"), ({"pairs": 1}, "pairs"), ({"selector": "lasso"}, "selector")],
)
def test_bad_settings(table, settings, message):
    with pytest.raises(ValueError, match=message):
        mg.StabilitySelector(**settings).fit(table.X, table.two)


@pytest.mark.parametrize(("useful", "columns"), [(3, 3), (10, 12), (30, 100)])
def test_a_narrow_table_or_many_useful_columns_lose_none(useful, columns):
    X, e = draw(0, rows=500, columns=columns)
    selector = stable(mg.ForwardSelector(), X, X[:, :useful].sum(axis=1) + 0.5 * e, pairs=8)
    assert list(selector.get_support(indices=True)) == list(range(useful))
    assert list(selector.frequencies_[:useful]) == [1] * useful


def test_near_copies_that_are_needed_together_both_stay():
    X, e = draw(0, columns=10)
    X[:, 1] = X[:, 0] + 0.2 * X[:, 1]
    selector = stable(mg.BackwardSelector(), X, X[:, 0] - X[:, 1] + 0.02 * e, pairs=5)
    assert list(selector.get_support(indices=True)) == [0, 1]


def test_a_constant_table_keeps_nothing(table):
    assert stable(mg.FilterSelector(), np.ones((200, 3)), table.e).k_ == 0


def test_an_error_says_that_it_came_from_a_half(table):
    with pytest.raises(ValueError, match=r"on 100 of the 200 rows.*one class only"):
        stable(mg.FilterSelector(), table.X, np.arange(200) == 0)


def test_the_default_selector_spends_nothing_on_dense_signal():
    X = np.random.default_rng(0).normal(size=(200, 30))
    trace = _Lenient(random_state=0).fit(X, X[:, 0] + X[:, 29].round()[::-1]).trace_
    assert "held-out rows" not in {each.stage for each in trace}


def genes(seed, rows=60, columns=1000, markers=300, classes=4):
    """Each marker is raised in one class, and all columns share three factors."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    X += 0.25 * rng.normal(size=(rows, 3)) @ rng.normal(size=(3, columns))
    y = rng.permutation(rows) % classes
    X[:, :markers] += (y[:, None] == np.arange(markers) % classes) * rng.uniform(1, 3, markers)
    return X, y


def test_dense_signal_in_a_short_table_gives_a_repeatable_panel():
    X, y = genes(0, rows=140, columns=400, markers=200)
    fits = [mg.StabilitySelector(pairs=5, random_state=s).fit(X[:40], y[:40]) for s in (0, 1)]
    one, other = (each.get_support() for each in fits)
    assert all(each.dense_signal_ for each in fits)
    assert np.sum(one & other) >= 0.7 * np.sum(one | other)
    for each, kept in zip(fits, (one, other), strict=True):
        assert (kept[:200].sum() >= 20, kept[200:].sum() <= 1) == (True, True)
        assert list(each.frequencies_ >= each.threshold_) == list(kept)
        assert (each.threshold_ >= 0.5, each.expected_false_ <= 1) == (True, True)
        centres = np.array([X[:40][y[:40] == c][:, kept].mean(axis=0) for c in range(4)])
        nearest = np.square(X[40:, None, kept] - centres).sum(axis=2).argmin(axis=1)
        assert np.mean(nearest == y[40:]) >= 0.97


def dense_panel(X, y, selected=(), keep=()):
    """With the gates' selection given, which saves their time. None if the signal is sparse."""
    rng, keep = np.random.default_rng(0), np.array(keep, int)
    problem = prepare(mg.GateSelector()._read(X, y).data, len(X), rng)
    strata = y[problem.structure.places] if y.dtype.kind in "ib" else None
    cuts = [problem.structure.folds(2, strata, rng, shuffled=True) for _ in range(8)]
    halves = [cut == side for cut in cuts for side in (0, 1)]
    selections = [np.append(keep, selected).astype(int)] * len(halves)
    if longer := long_selections(problem, keep, halves, selections, 60, rng):
        result = tally(problem, longer, 60, 0, 1, is_dense=True)
        return result.ranking[: result.kept]
    return None


@pytest.mark.parametrize("seed", range(4))
def test_short_noise_is_not_dense(seed):
    assert dense_panel(*genes(seed, markers=0, columns=400, classes=2)) is None


def test_a_few_causes_with_many_proxies_are_not_dense():
    X, e = draw(0, columns=300)
    X[:, 2:100] += X[:, :1]
    y = X[:, 0] + X[:, 1] + 0.5 * e > 0
    assert dense_panel(X, y, selected=[0, 1]) is None
    assert dense_panel(X, y) is not None  # Had the gates missed the causes.


def test_columns_that_follow_a_curve_of_keep_are_not_dense():
    X, e = draw(0, rows=80, columns=300)
    X[:, 1:100] += X[:, :1] ** 2
    y = X[:, 0] ** 2 + 0.3 * e > 0.7
    assert dense_panel(X, y, keep=[0]) is None
    assert dense_panel(X, y) is not None


def test_what_the_gates_found_stays_in_a_dense_panel():
    assert {998, 999} <= set(dense_panel(*genes(0), selected=[998, 999]))


def test_a_distinct_class_does_not_fill_the_panel():
    X, y = genes(0, rows=80, markers=0, classes=3)
    X[y == 0, :300] += 3
    X[y == 1, 300:350] += 1.5
    assert np.sum(dense_panel(X, y) // 50 == 6) >= 10


def test_every_kept_column_reaches_the_threshold():
    X, e = draw(0, columns=20)
    X[:, 5] = 1
    constraints = {"keep": [5], "feature_groups": [[9, 1]]}
    selector = stable(mg.FilterSelector(k=2), X, X[:, 0] + X[:, 9] + e, pairs=6, **constraints)
    assert list(selector.get_support(indices=True)) == [0, 1, 5, 9]
    assert list(selector.frequencies_ >= selector.threshold_) == list(selector.get_support())
