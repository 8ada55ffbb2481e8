"""The working model: a linear, logistic or Cox regression of the target on a few terms.

It is what the tests of significance condition on. It never predicts for the user.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from minigate.autograd import Array
from minigate.encoding import components
from minigate.stats.covariance import Covariance

from .families import family_of
from .problem import Problem
from .settings import Settings
from .terms import Design, Term, columns_of

RIDGE = 2e-6  # What is left of an exact copy, in float32, is smaller.
_MOST_LEADING = 32


class Regression:
    """Weighted or generalised least squares, on terms and responses centred and of length 1."""

    @staticmethod
    def sums(
        design: Design, responses: Array, weights: Array, covariance: Covariance | None = None
    ) -> tuple[Array, Array, Array]:
        """The correlations among the terms and responses; their means; and their lengths."""
        sums, root = np.zeros((len(design.terms) + len(responses) + 1,) * 2), np.sqrt(weights)
        for rows, values in design:
            block = np.vstack([values, responses[:, rows], np.ones(values.shape[1])])
            block *= root[rows]
            block = covariance.whitened(block) if covariance else block
            sums += block @ block.T
        means = sums[-1, :-1] / sums[-1, -1]
        rounding = 1e-7 * (sums.diagonal()[:-1] + 1)  # All that a constant term would have.
        sums = sums[:-1, :-1] - np.outer(means, sums[-1, :-1])
        lengths = np.sqrt(np.maximum(sums.diagonal(), rounding))
        return sums / np.outer(lengths, lengths), means, lengths

    def __init__(
        self, design: Design, responses: Array, weights: Array, covariance: Covariance | None = None
    ):
        self.design, count = design, len(design.terms)
        products, self.means, self.lengths = self.sums(design, responses, weights, covariance)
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
    covariance: Covariance | None = None  # Of the weighted errors, if the rows are dependent.
    # The errors of generalised least squares, as its coefficients.
    whitened: Array = field(default_factory=lambda: np.zeros(0))
    parts: tuple[Model, ...] = ()  # If the responses have several.

    @property
    def terms(self) -> list[Term]:
        return self.regression.design.terms

    @cached_property
    def columns(self) -> Array:
        return columns_of(self.terms)

    @cached_property
    def errors(self) -> Array:
        """Weighted, and scaled to variance 1."""
        if self.parts:
            return np.vstack([each.errors for each in self.parts])
        errors = (self.responses - self.fitted) * self.weights
        return np.asarray(errors / (errors.std(axis=1, keepdims=True) + 1e-12))

    @cached_property
    def residuals(self) -> Array:
        """A term's score is its sum against these. For a typical one, each row adds variance 1."""
        if self.parts:
            return np.vstack([each.residuals for each in self.parts])
        if not (covariance := self.covariance):
            return self.errors
        problem, spread = self.regression.design.problem, np.sqrt(covariance.variances)
        some = problem.spectra[:: 1 + problem.columns // 64] if problem.columns else spread[None]
        usual = np.median(np.square(some / spread).mean(axis=1))
        root = np.sqrt(self.weights / self.weights.mean() / usual, dtype=np.float32)
        return np.asarray(covariance.cosines.undo(self.whitened / spread) * root)

    @cached_property
    def leading(self) -> Array:
        """The first residual and two components of any others, for the costlier screens.

        With dependent rows the plain errors follow, in which an effect of the level shows.
        Of several targets, each has its own.
        """
        problem = self.regression.design.problem
        if problem.is_reconstruction:
            axes = components((self.responses - self.fitted).T * np.sqrt(problem.shares), 3)
            return axes if len(axes) else self.residuals[:1]  # An exact fit has none.
        if problem.several:
            each = np.vstack([part.leading for part in self.parts] or [self.residuals])
            found = [each if len(each) <= _MOST_LEADING else components(each.T, _MOST_LEADING)]
        else:
            found = [self.residuals[:1], components(self.residuals[1:].T, 2)]
        if self.covariance:
            found.append(
                self.errors[:1] * (self.covariance.effective_size / len(self.weights)) ** 0.5
            )
        return np.vstack(found)

    @cached_property
    def mixture(self) -> tuple[Array, Array]:
        """Weights for a mean of the responses' chi-squares; and the scales that it then mixes."""
        shares = self.regression.design.problem.shares
        errors = [
            each.whitened if each.covariance else each.errors for each in self.parts or [self]
        ]
        weights, rows = shares / shares.sum(), np.vstack(errors)
        rows *= np.sqrt(weights / (np.vecdot(rows, rows) + 1e-20))[:, None]
        return weights, np.linalg.eigvalsh(rows @ rows.T) + 1e-9


def fit(problem: Problem, terms: list[Term], settings: Settings) -> Model:
    """For dependent rows, feasible generalised least squares follows the plain fit."""
    if problem.parts[0] is not problem:
        return _joined(problem, terms, [fit(each, terms, settings) for each in problem.parts])
    model = _plain_fit(problem, terms, settings)
    if not problem.cosines:
        return model
    root, fitted = np.sqrt(model.weights), model.fitted
    floor = settings.noise_floor * float(np.var(model.responses * root, axis=1).mean()) + 1e-12
    estimate = partial(
        Covariance.of, cosines=problem.cosines, floor=floor, with_peaks=not problem.has_calendar
    )
    centred = model.responses - np.average(model.responses, 1, model.weights, keepdims=True)
    unfitted = estimate(centred * root)
    for _ in range(2 if terms else 1):
        covariance = estimate((model.responses - fitted) * root).beside(unfitted)
        design = model.regression.design
        fitted = Regression(design, model.responses, model.weights, covariance).fitted()
    errors = ((model.responses - fitted) * root).astype(np.float32)
    covariance = estimate(errors).beside(unfitted)
    return replace(model, covariance=covariance, whitened=covariance.whitened(errors))


def _joined(problem: Problem, terms: list[Term], parts: list[Model]) -> Model:
    """Gaps take their fitted values, so the rows that have them speak for no other column."""
    fitted = np.vstack([np.where(m.weights > 0, m.fitted, m.fitted.clip(-5, 5)) for m in parts])
    is_known = np.vstack([np.broadcast_to(each.weights > 0, each.fitted.shape) for each in parts])
    responses = np.where(is_known, problem.responses, fitted)
    regression = Regression(Design(problem, terms), responses, problem.weights)
    left = 1 - sum(1 - each.unexplained for each in parts)
    return Model(regression, responses, problem.weights, fitted, left, parts=tuple(parts))


def _plain_fit(problem: Problem, terms: list[Term], settings: Settings) -> Model:
    design, family = Design(problem, terms), family_of(problem)
    if not (family and terms and family.events >= settings.events_per_term * (len(terms) + 4)):
        regression = Regression(design, problem.responses, problem.weights)
        left = min(float(1 - (1 - regression.errors.diagonal()) @ problem.shares), 1)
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
