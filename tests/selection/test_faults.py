"""Small tables that a search can easily get wrong, each on several seeds."""

import numpy as np
import pandas as pd
import problems
import pytest
from invented import INVENTED

from minigate import GateSelector, StabilitySelector
from minigate.cli import main


def kept(X, y, **settings):
    return set(GateSelector(random_state=0, **settings).fit(X, y).best_first().tolist())


def normal(seed, rows, columns):
    rng = np.random.default_rng(seed)
    return rng.standard_normal((rows, columns)), rng.standard_normal(rows)


def test_a_short_table_keeps_no_more_than_its_useful_columns():
    tables = [normal(seed, 40, 8) for seed in range(30)]
    found = [kept(X, X[:, :3] @ [1, 0.6, 0.4] + e) for X, e in tables]
    assert sum(each <= {0, 1, 2} for each in found) >= 27
    assert sum(0 in each for each in found) >= 27
    assert max(map(len, found)) < 8


def test_short_wide_noise_keeps_nothing_or_next_to_nothing():
    sizes = [len(kept(*normal(seed, 40, 200), effort=0.5)) for seed in range(40)]
    assert (np.count_nonzero(sizes) <= 2, max(sizes) <= 2) == (True, True)


@pytest.mark.parametrize("seed", range(5))
def test_the_search_starts_from_keep(seed):
    X, e = normal(seed, 500, 10)
    X[:, 1] = 0.85 * X[:, 0] + 0.527 * X[:, 1]
    assert kept(X, X[:, 0] + 0.8 * X[:, 5] + e, k=2, keep=[1]) == {1, 5}


def aged(seed):
    X, e = normal(seed, 330, 125)
    X[:, 1:41] += X[:, :1]
    return pd.DataFrame(X).add_prefix("g").rename(columns={"g0": "age"}), 2 * X[:, 0] + e > 0


def test_columns_that_only_follow_a_kept_one_are_left_out():
    assert sum(kept(*aged(seed), keep=["age"]) != {0} for seed in range(20)) <= 1


@pytest.mark.parametrize("seed", range(2))
def test_stability_selection_chooses_beside_keep(seed, tmp_path, capsys):
    X, y = aged(seed)
    selector = StabilitySelector(keep=["age"], pairs=8, random_state=0).fit(X, y)
    assert list(selector.get_feature_names_out()) == ["age"]
    assert selector.frequencies_[0] == 1
    X.assign(ill=y).to_csv(tmp_path / "t.csv", index=False)
    main(
        [
            "select",
            str(tmp_path / "t.csv"),
            "--target=ill",
            "--method=stability",
            "--keep=age",
            "--seed=0",
        ]
    )
    assert "Kept 1 of 125" in capsys.readouterr().out


@pytest.mark.parametrize(("seed", "others"), [(0, 5), (1, 5), (2, 50), (3, 1500)])
def test_two_dates_matter_by_the_days_between_them(seed, others):
    (X, e), rng = normal(seed, 2000, others), np.random.default_rng(seed)
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(1000, size=2000), "D")
    days = rng.integers(1, 15, 2000)
    X = pd.DataFrame(X).add_prefix("x").assign(start=start, end=start + pd.to_timedelta(days, "D"))
    assert kept(X, 100 * days + 100 * e) == {others, others + 1}


@pytest.mark.parametrize("seed", range(3))
def test_a_small_remainder_of_three_columns_matters(seed):
    X, e = normal(seed, 2000, 40)
    y = X[:, 2].copy()
    X[:, 2] = X[:, 0] + X[:, 1] + 0.03 * y
    assert kept(X, y + 0.5 * e) == {0, 1, 2}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("order", [3, 4, 5])
def test_the_parity_of_genotypes(seed, order):
    X = np.random.default_rng(seed).integers(3, size=(1600, 20))
    assert kept(X, X[:, -order:].sum(axis=1) % 2) == set(range(20 - order, 20))


@pytest.mark.parametrize("seed", range(2))
def test_a_multiplexer_of_37_bits(seed):
    X = np.random.default_rng(seed).integers(2, size=(5000, 55))
    assert kept(X, X[np.arange(5000), 5 + X[:, :5] @ 2 ** np.arange(5)]) == set(range(37))


@pytest.mark.parametrize("seed", range(3))
def test_the_sign_of_a_product_of_four_columns(seed):
    X, _ = normal(seed, 1000, 40)
    assert kept(X, X[:, :4].prod(axis=1) > 0) == {0, 1, 2, 3}


@pytest.mark.parametrize("name", ["fraud", "many_copies"])
@pytest.mark.parametrize("seed", range(2000, 2003))
def test_a_product_beside_a_rare_class_or_among_copies(name, seed):
    table = problems.plant(INVENTED[name], seed)
    assert table.f1(sorted(kept(table.X, table.y, k=4))) == 1


@pytest.mark.parametrize(("rows", "columns", "useful"), [(25, 12, 10), (40, 20, 12), (60, 30, 20)])
def test_a_short_table_whose_slopes_show_only_all_together(rows, columns, useful):
    tables = [normal(seed, rows, columns) for seed in range(5)]
    for k in None, useful:
        found = [kept(X, X[:, :useful].sum(axis=1) + 0.2 * e, k=k) for X, e in tables]
        assert all(each >= set(range(useful)) for each in found)
        assert sum(map(len, found)) <= 5 * useful + 1


@pytest.mark.parametrize("seed", range(5))
def test_a_class_of_eight_rows(seed):
    X, y = normal(seed, 500, 20)[0], np.arange(500) < 8
    X[:, 0] += 2.5 * y
    assert kept(X, y) == {0}


@pytest.mark.parametrize("seed", range(3))
def test_small_exact_effects_beside_a_dominant_one(seed):
    X, e = normal(seed, 300, 20)
    assert kept(X, 200 * X[:, 0] + X[:, 1] + X[:, 2] + 0.01 * e) == {0, 1, 2}


@pytest.mark.parametrize("seed", range(3))
def test_a_significant_near_copy_of_keep_stays(seed):
    X, e = normal(seed, 1000, 10)
    change = X[:, 1].copy()
    X[:, 1] = X[:, 0] + 0.25 * change
    assert kept(X, change + 0.3 * e, keep=[0]) == {0, 1}


@pytest.mark.parametrize("seed", range(3))
def test_two_flags_are_kept_rather_than_their_four_complements(seed):
    X, e = normal(seed, 800, 10)
    levels = np.random.default_rng(seed).integers(6, size=800)
    assert kept(np.hstack([np.eye(6)[levels], X]), 2 * (levels < 2) + X[:, 0] + e) == {0, 1, 6}


@pytest.mark.parametrize("seed", range(3))
def test_a_column_that_only_sets_the_censoring_is_left_out(seed):
    X, rng = normal(seed, 2000, 15)[0], np.random.default_rng(seed)
    X[:, 1] = rng.uniform(0, 5, 2000)
    time, follow_up = rng.exponential(3 * np.exp(-X[:, 0])), 5 - X[:, 1]
    y = np.column_stack([np.minimum(time, follow_up), time < follow_up])
    assert kept(X, y, task="survival") == {0}


@pytest.mark.parametrize("seed", range(3))
def test_pasted_rows_are_no_new_evidence_in_a_tall_table(seed):
    X, e = normal(seed, 3000, 20)
    assert kept(np.tile(X, (4, 1)), np.tile(e, 4), effort=0.2) == set()


def test_a_factor_whose_partner_has_no_room_does_not_matter_alone():
    X, e = normal(0, 500, 10)
    selector = GateSelector(k=3, feature_groups=[(0, 5)], random_state=0)
    summary = selector.fit(X, 2 * X[:, 0] + X[:, 1] * X[:, 2] + 0.3 * e).summary()
    assert [each.role for each in summary if each.position in (1, 2)] == ["together"]


def test_a_table_of_constants_has_an_empty_trace():
    selector = GateSelector(verbose=True).fit(np.ones((20, 3)), np.arange(20.0))
    assert (len(selector.trace_), repr(selector.trace_).split()[0]) == (0, "round")


@pytest.mark.parametrize(("rows", "classes"), [(50, 2), (100, 2), (60, 3)])
def test_rare_flags_that_cover_a_rare_class_by_luck_are_left_out(rows, classes):
    y = np.where(np.arange(rows) < 9, 0, 1 + np.arange(rows) % (classes - 1))
    tables = [np.random.default_rng(seed).random((rows, 2000)) < 2.5 / rows for seed in range(8)]
    assert sum(bool(kept(X, y, effort=0.5)) for X in tables) <= 1


@pytest.mark.parametrize("seed", range(10, 14))
def test_the_best_of_many_alike_genes_is_kept(benchmark_tables, seed):
    split = problems.load("colon", seed, benchmark_tables)
    assert kept(split.X_train, split.y_train)


def tall(seed, rows, columns):
    rng = np.random.default_rng(seed)
    return rng.standard_normal((rows, columns), np.float32), rng.standard_normal(rows)


@pytest.mark.parametrize(("seed", "k"), [(0, None), (1, 31)])
def test_a_million_rows_show_faint_slopes_and_a_rare_flag(seed, k):
    X, e = tall(seed, 1_000_000, 60)
    X[:, 30] = np.arange(len(X)) % 10_000 == 7
    selector = GateSelector(k=k, random_state=0)
    selector.fit(X, 0.015 * X[:, :30].sum(axis=1) + 3 * X[:, 30] + e)
    assert list(selector.get_support(indices=True)) == list(range(31))
    assert selector.trace_[-1].stage == "all rows"
    assert not any(each.is_noise for each in selector.summary())


@pytest.mark.parametrize("seed", range(2))
def test_all_rows_show_faint_effects_of_every_kind(seed):
    (X, e), rng = tall(seed, 200_000, 12), np.random.default_rng(seed)
    level, is_missing = rng.integers(6, size=len(X)), rng.random(len(X)) < 0.3
    faint = np.abs(X[:, 1]) / 0.6 + X[:, 2] * X[:, 3] + 2 * (level % 2) + 2 * is_missing
    X = pd.DataFrame(X).add_prefix("x").assign(level=pd.Categorical(level))
    X.loc[is_missing, "x4"] = np.nan
    summary = GateSelector(effort=0.2, random_state=0).fit(X, X.x0 + 0.025 * faint + e).summary()
    assert {each.name: each.matters for each in summary} == {
        **dict.fromkeys(["x0", "x1", "x4", "level"], "alone"),
        "x2": "only with x3",
        "x3": "only with x2",
    }
    assert kept(X, e > 1, effort=0.2) == set()


def test_a_rating_is_searched_as_well_as_a_number():
    found = {"auto": 0, "regression": 0}
    for seed in range(20):
        X, e = normal(seed, 200, 15)
        rating = (X[:, 0] + X[:, 1] + 2.7 * e).argsort().argsort() * 11 // 200
        for task in found:
            found[task] += kept(X, rating, task=task, effort=0.3) >= {0, 1}
    assert found["auto"] >= found["regression"] - 1 >= 12


@pytest.mark.parametrize("seed", range(3))
def test_unordered_codes_are_still_classes(seed):
    X, _ = normal(seed, 200, 15)
    codes = np.random.default_rng(seed).permutation(9)
    assert kept(X, codes[np.digitize(X[:, :2], [-0.43, 0.43]) @ [1, 3]]) == {0, 1}


@pytest.mark.parametrize("seed", range(6))
def test_a_target_of_mostly_zeros_has_two_parts(seed):
    X, e = normal(seed, 2000, 20)
    assert kept(X, np.exp(X[:, 1]) * (X[:, 0] + (seed % 2) * e > 1.23 * (1 + seed % 2) ** 0.5)) == {
        0,
        1,
    }
