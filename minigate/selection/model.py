"""The working model: a linear, logistic or Cox regression of the target on a few terms.

It is what the tests of significance condition on. It never predicts for the user.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minigate.autograd import Array
from minigate.encoding import components

from .families import family_of
from .problem import Problem
from .settings import Settings
from .terms import Design, Term, columns_of

RIDGE = 2e-6  # What is left of an exact copy, in float32, is smaller.


class Regression:
    """Weighted least squares, with the terms and responses centred and scaled to length 1."""

    @staticmethod
    def sums(design: Design, responses: Array, weights: Array) -> tuple[Array, Array, Array]:
        """The correlations among the terms and responses; their means; and their lengths."""
        sums, root = np.zeros((len(design.terms) + len(responses) + 1,) * 2), np.sqrt(weights)
        for rows, values in design:
            block = np.vstack([values, responses[:, rows], np.ones(values.shape[1])])
            block *= root[rows]
            sums += block @ block.T
        means = sums[-1, :-1] / sums[-1, -1]
        rounding = 1e-7 * (sums.diagonal()[:-1] + 1)  # All that a constant term would have.
        sums = sums[:-1, :-1] - np.outer(means, sums[-1, :-1])
        lengths = np.sqrt(np.maximum(sums.diagonal(), rounding))
        return sums / np.outer(lengths, lengths), means, lengths

    def __init__(self, design: Design, responses: Array, weights: Array):
        self.design, count = design, len(design.terms)
        products, self.means, self.lengths = self.sums(design, responses, weights)
        whiten = np.linalg.inv(np.linalg.cholesky(products[:count, :count] + RIDGE * np.eye(count)))
        explained = whiten @ products[:count, count:]
        self.inverse, self.coefficients = whiten.T @ whiten, whiten.T @ explained
        self.errors = products[count:, count:] - explained.T @ explained

    def scaled(self) -> Iterator[tuple[slice, Array]]:
        """The design's blocks, with each term at mean 0 and variance 1."""
        count = len(self.inverse)
        means = self.means[:count, None].astype(np.float32)
        scales = (self.design.problem.rows**0.5 / self.lengths[:count, None]).astype(np.float32)
        return ((rows, (values - means) * scales) for rows, values in self.design)

    def fitted(self) -> Array:
        count = len(self.inverse)
        slopes = (self.coefficients / self.lengths[:count, None] * self.lengths[count:]).T
        intercepts = self.means[count:] - slopes @ self.means[:count]
        blocks = [slopes.astype(np.float32) @ values for _, values in self.design]
        return np.asarray(np.hstack(blocks) + intercepts[:, None], np.float32)


@dataclass(frozen=True)
class Model:
    """A logistic or Cox model is held as its last step of iteratively reweighted least squares."""

    regression: Regression
    responses: Array
    weights: Array
    fitted: Array
    unexplained: float  # A share of the target's variance.
    variances: Array | None = None  # Of each row's weighted error, if the model implies them.

    @property
    def terms(self) -> list[Term]:
        return self.regression.design.terms

    @cached_property
    def columns(self) -> Array:
        return columns_of(self.terms)

    @cached_property
    def residuals(self) -> Array:
        """Weighted, and scaled to variance 1."""
        residuals = (self.responses - self.fitted) * self.weights
        return np.asarray(residuals / (residuals.std(axis=1, keepdims=True) + 1e-12))

    @cached_property
    def leading(self) -> Array:
        """The first residual and two components of any others, for the costlier screens."""
        return np.vstack([self.residuals[:1], components(self.residuals[1:].T, 2)])


def fit(problem: Problem, terms: list[Term], settings: Settings) -> Model:
    design, family = Design(problem, terms), family_of(problem)
    if not (family and terms and family.events >= settings.events_per_term * (len(terms) + 4)):
        regression = Regression(design, problem.responses, problem.weights)
        left = min(float(regression.errors.diagonal().mean()), 1)
        return Model(regression, problem.responses, problem.weights, regression.fitted(), left)

    links: Array = np.full((1, problem.rows), family.start, np.float32)
    usual = family.errors(links)[1].mean()
    for _ in range(1 + settings.newton_steps):
        errors, variances = family.errors(links)
        damped = np.maximum(variances, settings.least_weight * usual)
        responses, weights = links + errors / damped, problem.weights * damped
        regression = Regression(design, responses, weights)
        step = (fitted := regression.fitted()) - links
        whole = family.loss(fitted)
        while (half := family.loss(links + step / 2)) < whole:  # With rare events, it overshoots.
            step, whole = step / 2, half
        links = links + step
    variances = problem.weights * np.maximum(variances, settings.least_variance * usual) / damped
    return Model(regression, responses, weights, fitted, family.unexplained(links), variances)
