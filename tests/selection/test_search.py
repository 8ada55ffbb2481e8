"""Whole searches on planted problems, at a seed that was not used in tuning."""

import numpy as np
import problems
import pytest
from invented import INVENTED

from minigate import GateSelector
from minigate.autograd import constant
from minigate.encoding import Data
from minigate.estimators.gate_selector import GATES
from minigate.nn import StochasticGate
from minigate.selection import Settings, prepare
from minigate.selection.budget import GateKind
from minigate.selection.gating import race
from minigate.selection.state import Context

PLANTED = problems.STANDARD | problems.HARD | problems.EXTREME | problems.ROUGH | INVENTED
# One for each route through the search.
NAMES = """xor_extreme parity3 shell friedman wide_linear copies products_hard board bands
    cauchy_columns wild_target coded_levels even_board decoys many_copies suppressor fading
    eight_classes fraud parity5 spread fine_stripes noisy_and_graded"""


@pytest.mark.parametrize("name", NAMES.split())
def test_finds_the_planted_columns(name):
    table = problems.plant(PLANTED[name], seed=500)
    selector = GateSelector(k=len(table.groups), random_state=0).fit(table.X, table.y)
    assert table.f1(selector.get_support(indices=True)) == 1


@pytest.mark.parametrize("name", ["xor", "parity3", "friedman_hard", "many_copies"])
@pytest.mark.parametrize("k", [10, 40])
def test_a_generous_k_still_holds_every_planted_column(name, k):
    table = problems.plant(PLANTED[name], seed=500)
    k = min(k, table.X.shape[1] - 1)
    kept = set(GateSelector(k=k, random_state=0).fit(table.X, table.y).get_support(indices=True))
    assert all(group & kept for group in table.groups)


def test_an_easy_choice_takes_fewer_steps_than_a_close_one_and_effort_scales_them(table):
    def steps(X, y, k=2, effort=1):
        return GateSelector(k=k, effort=effort, random_state=0).fit(X, y).n_iter_

    alike = table.e[:, None] + np.random.default_rng(0).normal(size=(len(table.e), 40))
    assert 5 * steps(table.X, table.two) < steps(alike, table.e, k=8)
    assert steps(table.X, table.two, effort=2) == 2 * steps(table.X, table.two)


def test_kept_columns_are_ranked_by_what_they_explain():
    X = np.random.default_rng(0).normal(size=(1000, 20))
    y = X[:, 4] + 4 * X[:, 9] + 2 * np.sign(X[:, 2])
    assert list(GateSelector(k=3, random_state=0).fit(X, y).ranking_[[9, 2, 4]]) == [1, 2, 3]


@pytest.mark.parametrize("seed", range(500, 505))
def test_flags_are_kept_however_noisy_the_target(seed):
    # The fourth planted column is so faint that some draws leave it level with the noise.
    table = problems.plant(PLANTED["noisy_flags"], seed)
    kept = GateSelector(k=4, random_state=0).fit(table.X, table.y).get_support()
    assert all(kept[min(group)] for group in table.groups[:3])


def test_madelon(benchmark_tables):
    split = problems.load("madelon", 5, benchmark_tables)
    # Its 20 useful columns are the only ones that correlate with another.
    useful = (np.abs(np.corrcoef(split.X_train.T)) > 0.5).sum(axis=1) > 1
    kept = GateSelector(k=10, random_state=0).fit(split.X_train, split.y_train).get_support(True)
    assert (useful.sum(), useful[kept].sum()) == (20, 10)
    assert split.accuracy(kept) > 0.85


@pytest.mark.parametrize(("name", "floor"), [("Isolet", 0.88), ("warpPIE10P", 0.93)])
def test_tables_with_dense_signal(benchmark_tables, name, floor):
    split = problems.load(name, 5, benchmark_tables)
    selector = GateSelector(k=problems.REAL[name], random_state=0).fit(split.X_train, split.y_train)
    assert split.accuracy(selector.get_support(indices=True)) > floor


@pytest.mark.parametrize("copies", [1, 4])
def test_exact_copies_and_an_exact_fit_push_out_nothing(copies):
    X = np.random.default_rng(0).normal(size=(1000, 100))
    X[:, 1 : 1 + copies] = X[:, :1]
    kept = (
        GateSelector(k=3, random_state=0)
        .fit(X, X[:, 0] + 0.3 * (X[:, 50] + X[:, 60]))
        .get_support(True)
    )
    assert kept[0] <= copies
    assert list(kept[1:]) == [50, 60]


@pytest.mark.parametrize("seed", range(4))
def test_a_strong_triple_is_found_beside_dense_signal(seed):
    rng = np.random.default_rng(seed)
    X, common = rng.normal(size=(1500, 130)), rng.normal(size=(1500, 1))
    X[:, :30] += common
    y = common[:, 0] + 2 * np.sign(X[:, 100:103].prod(axis=1))
    assert GateSelector(k=4, random_state=0).fit(X, y).get_support()[100:103].all()


class Frozen(StochasticGate):
    """No gradient moves it, so only head starts and the order of the columns decide a race."""

    def sample(self, noise):
        return constant(super().sample(noise).data) + 0 * self.parameter


def test_only_moving_gates_find_slopes_that_hide_each_other():
    tables = [problems.plant(PLANTED["wide_linear_hard"], seed) for seed in range(500, 504)]
    moving, frozen = (
        [
            t.f1(GateSelector(k=10, gate=g, random_state=0).fit(t.X, t.y).best_first())
            for t in tables
        ]
        for g in ("stg", Frozen)
    )
    assert (min(moving), np.mean(frozen) < 0.8) == (1, True)


@pytest.mark.parametrize("gate", [*GATES, Frozen])
def test_a_race_is_won_by_what_only_the_gates_can_see(gate):
    X = np.random.default_rng(0).normal(size=(1000, 12))
    data = Data(X, np.zeros(12, int), X[:, 2] * X[:, 5] + np.abs(X[:, 7]), "regression")
    rng, settings, none = np.random.default_rng(0), Settings(steps=300), np.arange(0)
    problem, kind = prepare(data, 1000, rng), GateKind(GATES.get(gate, gate))
    context = Context(3, none, kind, settings, rng)
    ranking, _ = race(problem, np.arange(12), 3, none, problem.weights, False, context)
    assert (set(ranking[:3]) == {2, 5, 7}) == (gate is not Frozen)


def test_the_trace_replays_to_the_selection(capsys):
    table = problems.plant(PLANTED["decoys"], 500)
    selector = GateSelector(random_state=0, verbose=True).fit(table.X, table.y)
    kept = set()
    for each in selector.trace_:
        kept = kept - {one.name for one in each.removed} | {one.name for one in each.added}
        assert len(kept) == each.kept
    assert kept == set(selector.get_feature_names_out())
    assert selector.trace_[-1].unexplained < selector.trace_[0].unexplained < 1
    assert capsys.readouterr().err.endswith(f"{selector.trace_}\n")


@pytest.mark.parametrize("seed", range(3))
def test_a_proxy_gives_way_to_the_column_in_the_product(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(2000, 8)).repeat(5, axis=1) + 0.4 * rng.normal(size=(2000, 40))
    y = X[:, 0] * X[:, 5] + np.maximum(X[:, 10], X[:, 15]) + 0.6 * rng.normal(size=2000)
    selector = GateSelector(random_state=0).fit(X, y > 0.8)
    assert list(selector.get_support(indices=True)) == [0, 5, 10, 15]
