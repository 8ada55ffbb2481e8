"""What stands in for λ: shifting any gate so that its openness meets a budget."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr

from minigate.autograd import Array
from minigate.nn.gates import Gate, check_gate

CLOSED = 0.023  # The openness below which a column leaves a race.
_AT_START = float(ndtr(1))


class GateKind:
    """Makes gates, and moves them in a unit that means the same whatever their parameter is.

    Half a unit takes a gate from an openness of 0.5 to 0.84, where races start it.
    That makes the unit 1 for the stochastic gate.
    """

    def __init__(self, make: Callable[[int], Gate]):
        shifts = 0.1 * np.sinh(np.linspace(-8, 8, 2001))
        self._make, probe = make, make(len(shifts))
        check_gate(probe)
        probe.shift(shifts)
        openness = np.maximum.accumulate(probe.openness())
        if not (openness[0] < CLOSED and openness[-1] > _AT_START):
            raise ValueError(
                f"shift must be able to take the openness of {type(probe).__name__} from near 0 "
                f"to near 1, but it went from {openness[0]:.2g} to {openness[-1]:.2g}"
            )
        half_open, self._start = map(float, np.interp([0.5, _AT_START], openness, shifts))
        self.unit, self.keeps_copies = 2 * (self._start - half_open), probe.keeps_copies

    def make(self, X: Array, head_starts: Array | float) -> Gate:
        """A gate for each column of X, ready to race."""
        gate = self._make(X.shape[1])
        gate.shift(self._start)
        gate.observe(X)
        gate.shift(head_starts * self.unit)
        gate.parameter.data = gate.parameter.data.astype(X.dtype)
        return gate

    def meet_budget(self, gate: Gate, budget: float) -> Array:
        """Shift all gates by one secant step, so that their openness adds up to `budget`.

        Returns the openness just before that.
        """
        probe, reach = 0.01 * self.unit, 0.2 * self.unit
        openness = gate.openness()
        gate.shift(-probe)
        before, after = float(openness.sum()), float(gate.openness().sum())
        slope = max((before - after) / probe, 1e-6)
        gate.shift(min(max((budget - after) / slope, -reach), reach))
        return openness
