"""The likelihoods of the working model, as functions of its linear predictor, the `links`."""

import numpy as np
from scipy.special import expit

from minigate.autograd import Array
from minigate.nn.survival import cox_loss, explained_risk, martingale_residuals
from minigate.nn.tasks import SURVIVAL, TWO_CLASSES
from minigate.stats.columns import cross_entropies

from .problem import Problem


class Logistic:
    def __init__(self, problem: Problem):
        self.y, self.weights = problem.target[:, 0], problem.weights
        ones, zeros = self.y.sum(), problem.rows - self.y.sum()
        self.events, self.start = min(ones, zeros), np.log((ones + 1e-6) / (zeros + 1e-6))

    def errors(self, links: Array) -> tuple[Array, Array]:
        """Each row's error, and the variance that the model gives it."""
        chances = expit(links[0])
        return self.y - chances, chances * (1 - chances)

    def loss(self, links: Array) -> float:
        return float(cross_entropies(links[0], self.y) @ self.weights)

    def unexplained(self, links: Array) -> float:
        return min(float(np.mean(self.errors(links)[0] ** 2) / self.y.var()), 1)


class Cox:
    """Beside its baseline hazard, Cox's model is a Poisson regression of the events."""

    def __init__(self, problem: Problem):
        self.times, self.events, self.start = problem.target, problem.target[:, 1].sum(), 0.0

    def errors(self, links: Array) -> tuple[Array, Array]:
        errors = martingale_residuals(links.T, self.times)[:, 0]
        return errors, self.times[:, 1] - errors

    def loss(self, links: Array) -> float:
        return cox_loss(links.T, self.times).item()

    def unexplained(self, links: Array) -> float:
        return min(1 - explained_risk(links.T, self.times), 1)


def family_of(problem: Problem) -> Logistic | Cox | None:
    """None stands for least squares."""
    # Weights that change from row to row would spread a slow drift over all frequencies.
    if problem.task == TWO_CLASSES and problem.structure.times is None:
        return Logistic(problem)
    return Cox(problem) if problem.task == SURVIVAL else None
