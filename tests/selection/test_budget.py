from functools import partial

import numpy as np
import problems
import pytest
from scipy.special import expit

from minigate import GateSelector
from minigate.autograd import sigmoid
from minigate.estimators.gate_selector import GATES
from minigate.nn import StochasticGate, StraightThroughGate
from minigate.selection.budget import GateKind


class Sigmoid(StraightThroughGate):
    """Soft, with a parameter on any scale."""

    def __init__(self, columns, steepness):
        super().__init__(columns)
        self.steepness = steepness

    def sample(self, noise):
        return sigmoid(self.steepness * self.parameter + noise)

    def openness(self):
        return expit(self.steepness * self.parameter.data)

    inference = openness


class GivesNaN(StochasticGate):
    def sample(self, noise):
        return self.parameter * np.nan


OWN = [partial(Sigmoid, steepness=0.1), partial(Sigmoid, steepness=30)]


@pytest.mark.parametrize("make", [*GATES.values(), *OWN])
def test_any_gate_meets_a_budget(make):
    rng, kind = np.random.default_rng(0), GateKind(make)
    gate = kind.make(rng.normal(size=(500, 40)), head_starts=np.linspace(0, 1, 40))
    assert gate.openness()[0] == pytest.approx(0.841, abs=0.005)
    for _ in range(30):
        kind.meet_budget(gate, 5)
    assert gate.openness().sum() == pytest.approx(5, abs=0.05)


@pytest.mark.parametrize("gate", [*GATES, *OWN])
@pytest.mark.parametrize("name", ["friedman", "wide_linear"])
def test_any_gate_selects(gate, name):
    table = problems.plant(problems.STANDARD[name], seed=500)
    selector = GateSelector(k=len(table.groups), gate=gate, random_state=0).fit(table.X, table.y)
    assert table.f1(selector.get_support(indices=True)) == 1


@pytest.mark.parametrize(
    ("gate", "message"),
    [
        (StochasticGate(6), "not an instance"),
        (np.ones, "must be a minigate.nn.Gate"),
        (partial(Sigmoid, steepness=-1), "shift must be able"),
        (GivesNaN, "nan in step 1 .* GivesNaN.sample"),
    ],
)
def test_a_gate_that_cannot_race_is_refused(table, gate, message):
    with pytest.raises(ValueError, match=message):
        GateSelector(k=2, gate=gate).fit(table.X, table.two)
