"""The subset model: a network that trains with columns switched off, and so can score any subset.

The switches are Bernoulli gates. A subset then costs one sum in the first layer, and no refit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from minigate.autograd import Array, constant
from minigate.nn import MLP, descend
from minigate.nn.schedule import batches, new_network
from minigate.nn.survival import explained_risk, martingale_residuals
from minigate.nn.tasks import Task

from .problem import Problem
from .settings import Settings
from .training import Jitter, inputs_of, outputs_of

MASKS = 1024  # How many subsets a network trains on.


def folds(problem: Problem, settings: Settings) -> list[Array]:
    """The rows that each network holds out: a quarter, in as many folds as it takes."""
    each = problem.structure.folds(max(4, -(-problem.rows // (3 * settings.held_out_rows))))
    sizes = np.bincount(each)
    is_needed = (sizes > 0) & (sizes.cumsum() - sizes < settings.held_out_rows)
    return [np.flatnonzero(each == at) for at in np.flatnonzero(is_needed)]


def training_weights(problem: Problem, held: Array) -> Array:
    weights = problem.weights.copy()
    weights[held] = 0
    return weights


@dataclass(frozen=True)
class SubsetModel:
    """The network, with the rows that it held out."""

    network: MLP
    task: Task
    inputs: Array  # With shape (columns, rows, inputs).
    offset: Array  # What the inputs that are always on add to the first layer.
    target: Array
    weights: Array  # Over the target's variance.
    steps: int

    def losses(self, mask: Array, without: Sequence[int] = ()) -> Array:
        """Each row's loss with the columns in `mask`, and then `without` each of these in turn.

        The mean over the rows is the share of the target that is left unexplained.
        """
        columns, _, width = self.inputs.shape
        first = self.network.weights[0].data[: columns * width].reshape(columns, width, -1)
        whole = self.offset + np.tensordot(self.inputs[mask], first[mask], ([0, 2], [0, 1]))
        sums = chain([whole], (whole - self.inputs[at] @ first[at] for at in without))
        return np.array([self._losses(self.network.after_first(constant(s)).data) for s in sums])

    def _losses(self, outputs: Array) -> Array:
        if self.task.name == "survival":
            return survival_losses(outputs, self.target)
        errors = np.square(self.task.predictions(outputs) - self.target)
        return np.asarray(np.nansum(errors, axis=1) * self.weights)


def train(
    problem: Problem,
    columns: Array,
    masks: Array,
    held: Array,
    settings: Settings,
    rng: np.random.Generator,
    always: Array | None = None,
) -> SubsetModel:
    """Each row of a batch gets one of the `masks`. `always` holds further inputs, row by row."""
    inputs = inputs_of(problem, columns, settings, flag=True)
    always = np.empty((problem.rows, 0), np.float32) if always is None else always
    X = np.hstack([inputs.reshape(problem.rows, -1), always])
    is_on = np.ones((len(masks), X.shape[1]), np.float32)
    is_on[:, : inputs[0].size] = masks.repeat(inputs.shape[2], axis=1)
    decay = min(settings.decay / problem.rows, 4)
    network, optimizer = new_network([X.shape[1], 64, 32, outputs_of(problem)], decay, rng)
    jitter = Jitter(X.shape[1], settings.jitter / problem.rows**0.5, rng)
    # A lone fold has rows for more steps, and no other fold to average with.
    steps = settings.subset_steps * (1 + (len(folds(problem, settings)) == 1))
    for rows in batches(training_weights(problem, held), steps, optimizer, rng):
        batch, target = jitter(X.take(rows, 0)), constant(problem.target.take(rows, 0))
        batch *= is_on[rng.integers(len(masks) - len(rows)) :][: len(rows)]
        descend(problem.task.loss(network(constant(batch)), target), [optimizer])
    offset = always[held] @ network.weights[0].data[inputs[0].size :] + network.biases[0].data
    weights = problem.weights[held] / (np.nanvar(problem.target, axis=0).sum() + 1e-12)
    rows_held = inputs[held].transpose(1, 0, 2).copy(), offset, problem.target[held], weights
    return SubsetModel(network, problem.task, *rows_held, steps)


def survival_losses(risks: Array, times: Array) -> Array:
    """The partial likelihood is no sum over rows, so a Poisson likelihood shares it out."""
    # It punishes overconfidence so hard that the loss of any column would look a gain.
    shrunk = [(risks - risks.mean()) * scale for scale in (1, 0.7, 0.5, 0.35)]
    explained = [explained_risk(each, times) for each in shrunk]
    risks, events = shrunk[int(np.argmax(explained))], times[:, 1]
    shares = -martingale_residuals(risks, times)[:, 0] - events * risks[:, 0]
    shares = 2 * (shares - shares.mean()) / max(events.mean(), 1e-9)
    return np.asarray((1 - max(explained)) * (1 + shares))
