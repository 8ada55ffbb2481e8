import pickle

import numpy as np
import pandas as pd
import pytest

from minigate import GateSelector, NotFittedError


@pytest.fixture(scope="module")
def frame():
    frame = pd.DataFrame(np.random.default_rng(0).standard_normal((800, 30))).add_prefix("c")
    return frame.assign(twin=frame.c0 + 0.2 * frame.c29).drop(columns="c29")


def by_name(X, y, **settings):
    summary = GateSelector(random_state=0, **settings).fit(X, y).summary()
    return {each.name: each for each in summary}


def test_of_ten_columns_seven_are_noise(frame):
    X = frame.drop(columns="twin")
    y = X.c0 + X.c1 * X.c2 + np.random.default_rng(1).standard_normal(800)
    found = by_name(X, y, k=10)
    signal = {name: each for name, each in found.items() if not each.is_noise}
    assert {name: each.matters for name, each in signal.items()} == {
        "c0": "alone",
        "c1": "only with c2",
        "c2": "only with c1",
    }
    for name, each in found.items():
        assert 0.2 < each.drop < 0.4 if name in signal else abs(each.drop) < 0.03
        assert each.correlation == pytest.approx(X[name].corr(y))


def test_a_dropped_near_copy_can_stand_in(frame):
    found = by_name(frame, frame.c0 + frame.c5)
    assert {name: each.stand_ins for name, each in found.items()} == {"c0": ("twin",), "c5": ()}


def test_a_column_is_worth_little_beside_its_kept_copy(frame):
    found = by_name(frame[["c0", "twin", "c5"]], frame.c0 + frame.c5, k=3)
    assert max(found["c0"].drop, found["twin"].drop) < 0.06 < 0.4 < found["c5"].drop
    assert found["c0"].stand_ins == ()


def test_partners_of_a_triple_and_of_a_suppressor(frame):
    y = np.sign(frame.c1 * frame.c2 * frame.c3) + 5 * (frame.twin - 1.03 * frame.c0)
    assert {name: set(each.partners) for name, each in by_name(frame, y).items()} == {
        "c1": {"c2", "c3"},
        "c2": {"c1", "c3"},
        "c3": {"c1", "c2"},
        "c0": {"twin"},
        "twin": {"c0"},
    }


def test_a_faint_pair_is_named_too():
    X = np.random.default_rng(0).standard_normal((10_000, 8))
    found = by_name(X, 5 * X[:, 0] + 0.1 * X[:, 1] * X[:, 2] + 0.1 * X[:, 3] + X[:, 7] / 2, k=5)
    assert [found[name].matters for name in ("x1", "x2", "x3")] == [
        "only with x2",
        "only with x1",
        "alone",
    ]


@pytest.mark.parametrize("task", ["classification", "survival"])
def test_other_tasks(frame, task):
    y = np.digitize(frame.c3, [-0.5, 0.5])
    if task == "survival":
        y = np.column_stack([np.exp(-frame.c3 + frame.c4 / 3), frame.c5 < 1])
    found = by_name(frame[["c3", "c6"]], y, k=2, task=task)
    assert (found["c3"].role, found["c6"].role) == ("alone", "noise")
    assert min(found["c3"].drop, found["c3"].correlation) > 0.5


def test_it_prints_names_as_text(table):
    X = pd.DataFrame(table.X[:, :2], columns=["a\x1b[2J", "b"]).assign(flat=1.0)
    header, *rows = str(GateSelector(k=3, random_state=0).fit(X, table.two).summary()).splitlines()
    assert header.split()[:2] == ["rank", "column"]
    assert [row.split()[1] for row in rows] == ["b", r"a\x1b[2J", "flat"]
    assert rows[2].endswith("0.000  0.000   1.000    1.000         0.000  no better than noise")
    assert str(GateSelector(random_state=0).fit(X, table.e).summary()) == "No column was kept."


def test_a_pickle_holds_the_evidence_and_no_rows(frame):
    selector = GateSelector(k=3, random_state=0).fit(frame, frame.c0 + frame.c5)
    saved = pickle.dumps(selector)
    assert len(saved) < 4 * len(frame)
    assert pickle.loads(saved).summary() == selector.summary()


def test_it_needs_a_fit_at_that_size(table):
    with pytest.raises(NotFittedError):
        GateSelector().summary()
    with pytest.raises(ValueError, match="fit with k=4"):
        GateSelector(k=2).fit(table.X, table.two).resized(4).summary()


@pytest.mark.parametrize("seed", range(3))
def test_a_strong_column_is_no_partner_of_faint_ones(seed):
    a, b, c, d, e, f, g, noise = (X := np.random.default_rng(seed).standard_normal((8, 1000)))
    y = 10 * a + 0.5 * b + 0.5 * c * d + np.sign(e * f * g) * 2 + 0.1 * noise
    partners = {name: set(each.partners) for name, each in by_name(X[:7].T, y, k=7).items()}
    assert [partners[f"x{at}"] for at in range(4)] == [set(), set(), {"x3"}, {"x2"}]
    assert partners["x4"] <= {"x5", "x6"}
