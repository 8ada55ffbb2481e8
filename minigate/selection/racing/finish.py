"""The result of a race, and what its network can tell about the winners."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minigate.autograd import Array, constant
from minigate.nn import MLP
from minigate.selection.inputs.problem import Problem, unexplained

_STAKE_ROWS = 4096
_ROWS_BY_HEART = 400  # More than a short race can fit by chance with one column.


@dataclass(frozen=True)
class Finish:
    ranking: Array  # Every column that raced. The first k are the winners.
    inputs: Array  # The winners' inputs, with shape (n, k, inputs for each column).
    z: Array  # The winners' gate values.
    model: MLP  # The network, cut down to the winners.
    problem: Problem

    @property
    def winners(self) -> Array:
        return self.ranking[: len(self.z)]

    def residual(self, columns: Array) -> Array:
        """What is left unexplained when only these winners are open."""
        problem, is_open = self.problem, np.isin(self.winners, columns)
        outputs = self.model(constant(self.inputs.reshape(problem.rows, -1)), self.z * is_open).data
        residual = problem.residual(outputs) * problem.weights[:, None]
        # A short race leaves simple errors behind, which would hide faint columns from the scans.
        return unexplained(residual, self.inputs[:, is_open].reshape(problem.rows, -1), outputs)

    @cached_property
    def errors(self) -> Array:
        """The unexplained share of the target: with all winners, then without each."""
        inputs = self.inputs[:_STAKE_ROWS]
        first = self.model.weights[0].data.reshape(*inputs.shape[1:], -1) * self.z[:, None, None]
        whole = np.tensordot(inputs, first, 2) + self.model.biases[0].data

        def error(activations: Array) -> float:
            return self.problem.error(self.model.after_first(constant(activations)).data)

        without = [error(whole - inputs[:, at].dot(weights)) for at, weights in enumerate(first)]
        return np.array([error(whole), *without])

    @property
    def stakes(self) -> Array:
        """For each winner, the share of the target's variance that is lost when it is closed."""
        return np.asarray(self.errors[1:] - self.errors[0])

    @property
    def indispensable(self) -> Array:
        """The winners that explain more rows' worth than a network could learn by heart."""
        rows = min(self.problem.rows, _STAKE_ROWS)
        return np.asarray(self.winners[np.minimum(self.stakes, 1) * rows > _ROWS_BY_HEART])
