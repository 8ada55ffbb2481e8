"""The one test of significance: what a term adds to the other terms of the working model.

Evidence is −ln p, less the logarithm of the number of tests that could have given it.
"""

import math

import numpy as np
from scipy.special import entr, gammaln

from minigate.autograd import Array
from minigate.encoding import components
from minigate.nn.tasks import TWO_CLASSES

from .model import Model, Regression
from .problem import Problem
from .settings import Settings
from .terms import Design, Term


def log_p(chi_square: Array | float, freedom: float | Array) -> Array:
    """−ln p, from Chernoff's bound on the tail of chi-square with its leading correction.

    Unlike p itself, this neither underflows nor costs more than a screen.
    """
    excess = np.maximum(chi_square / freedom - 1, 0)
    exponent = freedom * (excess - np.log1p(excess)) / 2
    return np.asarray(exponent + np.log1p(np.sqrt(np.pi * freedom) * excess))


class Tests:
    """Each term's test beside the others, kept up to date as terms are dropped.

    The rows' weights, and the responses of a logistic model, are those of `model`.
    """

    def __init__(self, problem: Problem, model: Model, terms: list[Term], settings: Settings):
        regression = Regression(Design(problem, terms), model.responses, model.weights)
        self.inverse, self.coefficients = regression.inverse.copy(), regression.coefficients.copy()
        self.rows, self.is_in = problem.rows, np.ones(len(terms), bool)
        self.is_noise_known = model.variances is not None
        variances, floor = model.variances, 0.0
        if self.is_noise_known:
            self.errors = np.array([[problem.rows - len(terms)]]) / regression.lengths[-1] ** 2
        else:
            floor = _floor(problem, settings)
            self.errors = regression.errors + floor * np.eye(len(model.responses))
            if problem.task is TWO_CLASSES:  # A rare class's errors are no sign of noisy rows.
                variances = model.weights
        # The floor is not to weaken a test while little is explained.
        self.inflation = _inflation(regression, model, variances, settings.noise_floor) / (
            1 + floor
        )
        self.jumps = _jumps(regression, model)

        self.freedom = np.array([term.freedom for term in terms])
        self.is_slope = np.array([term.kind == "slope" for term in terms], bool)
        # A product could have been of any of the model's columns, or of new ones.
        sizes, known = np.array([len(term.columns) for term in terms]), len(model.columns)
        choices = gammaln(known + sizes + 1) - gammaln(sizes + 1) - gammaln(known + 1)
        self.costs = np.log([term.variants for term in terms]) + choices * (sizes > 1)
        self.costs += settings.term_cost * ~self.is_slope

    def evidence(self) -> Array:
        """For each term, allowing for its variants but not for the choice of its columns."""
        at, evidence = np.flatnonzero(self.is_in), np.zeros(len(self.is_in))
        beta, scale = self.coefficients[at], self.inverse[at, at] * self.inflation[at]
        squares = np.array([beta[:, 0] ** 2 / self.errors[0, 0]]) / scale
        if len(self.errors) > 1:
            squares = np.vstack(
                [squares, np.vecdot(beta @ np.linalg.inv(self.errors), beta) / scale]
            )
        evidence[at] = self._log_p(squares, self.freedom[at], self.jumps[at], 1) - self.costs[at]
        return evidence

    def joint(self, terms: Array) -> float:
        """The same for several terms together, given by a mask."""
        explained = self._explained(terms) / self.inflation[terms].max()
        squares = [
            explained[0, 0] / self.errors[0, 0],
            np.linalg.solve(self.errors, explained).trace(),
        ]
        freedom, jumps = self.freedom[terms].sum(), self.jumps[terms].max()
        found = self._log_p(np.array(squares[: len(self.errors)]), freedom, jumps, terms.sum())
        return float(found - self.costs[terms].sum())

    def _log_p(self, squares: Array, freedom: Array, jumps: Array, terms: int) -> Array:
        """From explained over unexplained: for the first response, and for all if several."""
        rows, responses = self.rows - self.freedom @ self.is_in, len(self.errors)
        ratios, found = squares if self.is_noise_known else np.log1p(squares), []
        for ratio, count in zip(ratios, (1, responses), strict=False):
            # Bartlett's form of the likelihood ratio is close to chi-square even with few rows.
            excess = jumps * np.sqrt(np.maximum((rows + (freedom - count - 3) / 2) * ratio, 0))
            # Bennett's function gives a Poisson tail, as when a rare flag meets a rare class.
            chi_square = 2 * ((1 + excess) * np.log1p(excess) - excess) / jumps**2
            # A term with fitted parameters was fitted to the best of the responses.
            found.append(
                log_p(chi_square, freedom + terms * (count - 1))
                - (freedom > terms) * math.log(count)
            )
        return np.asarray(np.max(found, axis=0) - math.log(len(found)))

    def _explained(self, terms: Array) -> Array:
        at = np.flatnonzero(terms & self.is_in)
        beta = self.coefficients[at]
        return np.asarray(beta.T @ np.linalg.solve(self.inverse[at[:, None], at], beta))

    def gains(self) -> Array:
        """The share of the responses that each term explains beside the others."""
        scale = np.where(self.is_in, self.inverse.diagonal(), np.inf)
        return np.asarray(np.square(self.coefficients).mean(axis=1) / scale)

    def joint_gain(self, terms: Array) -> float:
        """The same for several terms together, given by a mask."""
        return float(self._explained(terms).diagonal().mean())

    def drop(self, term: int) -> None:
        row, beta = self.inverse[term].copy(), self.coefficients[term].copy()
        pull = row[:, None] / row[term]
        if not self.is_noise_known:
            self.errors += beta[:, None] * beta / row[term]
        self.coefficients -= pull * beta
        self.inverse -= pull * row
        self.is_in[term] = False


def _floor(problem: Problem, settings: Settings) -> float:
    """What is added to a linear model's noise.

    Among many columns, a few flags can fit classes exactly by luck. So the evidence for an exact
    fit is held near twice the classes' entropy.
    """
    if problem.task.name != "classification" or problem.tested < problem.rows:
        return settings.noise_floor
    shares = problem.target.mean(axis=0, dtype=float)
    entropy = entr(np.append(shares, max(1 - shares.sum(), 0))).sum()
    return max(1 / math.expm1(4 * entropy + 1 / problem.rows), settings.noise_floor)


def _inflation(
    regression: Regression, model: Model, variances: Array | None, floor: float
) -> Array:
    """Each term's sandwich variance over its plain one.

    Less than the average would more often be luck than true, so that is the least.
    """
    weights, rows = model.weights, len(model.weights)
    if variances is not None:
        spread = (weights * variances).astype(np.float32) / rows
        found = sum(np.square(values) @ spread[block] for block, values in regression.scaled())
        return np.asarray(np.maximum(found, np.average(variances, weights=weights)))
    errors, slopes = model.responses - regression.fitted(), regression.coefficients
    squares, twice = np.square(errors) + floor, np.square(weights) / rows
    fitted, change = np.zeros((2, *slopes.shape))
    for block, values in regression.scaled():
        leverage = np.square(values) * twice[block]
        fitted += leverage @ squares[:, block].T
        leverage *= values
        change += 2 * slopes * (leverage @ errors[:, block].T)
        change += slopes**2 * np.vecdot(leverage, values)[:, None]
    # With no effect, the errors with and without the term agree. With one, either can mislead:
    # those without it hold the effect, and those with it hold its misfit in the tails.
    plain = squares @ weights / rows
    both = fitted / plain, (fitted + change) / (plain + slopes**2)
    return np.asarray(
        np.maximum(np.mean(both, axis=2).min(axis=0), np.mean(squares @ twice / plain))
    )


def _jumps(regression: Regression, model: Model) -> Array:
    """How far each term's score is from normal.

    That is the size of the jumps of a Poisson sum with the score's skewness or kurtosis.
    """
    sums, rows = np.zeros((3, len(regression.inverse))), len(model.weights)
    for _, values in regression.scaled():
        squares = np.square(values)
        sums += squares.sum(axis=1), np.vecdot(squares, values), np.vecdot(squares, squares)
    second, third, fourth = sums / rows + 1e-12
    errors = components(model.residuals.T)
    squares, responses = np.square(errors), len(errors)
    skewness = third**2 / second**3 * np.square(np.vecdot(squares, errors) / rows).sum()
    if len(model.residuals) == 1:  # Skewness lengthens one tail only.
        skewness *= third * np.sum(model.residuals**3) * regression.coefficients[:, 0] > 0
    kurtosis = np.maximum(fourth / second**2 - 3, 0)
    kurtosis *= max(np.mean(squares.sum(axis=0) ** 2) - responses * (responses + 2), 0)
    return np.asarray(np.sqrt(np.maximum(skewness, kurtosis) / rows) + 1e-4)
