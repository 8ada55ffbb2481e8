"""The one test of significance: what a term adds to the other terms of the working model.

Evidence is −ln p, less the logarithm of the number of tests that could have given it.
"""

import math

import numpy as np
from scipy.linalg.blas import dger
from scipy.special import chdtrc, gammaln

from minigate.autograd import Array

from .model import Model, Regression
from .noise import dependent_noise, independent_noise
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


def exact_log_p(chi_square: Array | float, freedom: float | Array) -> Array:
    """The same from the tail itself. The bound on p can be twice as large."""
    return np.asarray(
        np.fmax(-np.log(chdtrc(freedom, chi_square) + 1e-300), log_p(chi_square, freedom))
    )


class Tests:
    """Each term's test beside the others, kept up to date as terms are dropped.

    The rows' weights, and the responses of a logistic model, are those of `model`.
    """

    def __init__(
        self,
        problem: Problem,
        model: Model,
        terms: list[Term],
        settings: Settings,
        is_exact: bool = False,
    ):
        self._tail = exact_log_p if is_exact else log_p
        self.shares = problem.shares
        design = Design(problem, terms)
        regression = Regression(design, model.responses, model.weights, model.covariance)
        self.inverse, self.coefficients = regression.inverse.copy(), regression.coefficients.copy()
        self.rows, self.is_in = problem.effective_size, np.ones(len(terms), bool)
        self.is_noise_known = model.variances is not None or model.covariance is not None
        noise = dependent_noise if model.covariance else independent_noise
        self.errors, self.inflation, self.jumps = noise(regression, model, settings)
        # The part that is due to uneven weights is already in `rows`, where it also costs freedom.
        self.inflation *= problem.effective_size / problem.rows

        self.freedom = np.array([term.freedom for term in terms])
        self.is_slope = np.array([term.kind == "slope" for term in terms], bool)
        self.is_fixed = np.array([term.is_fixed for term in terms], bool)
        # A product could have been of any of the model's columns, or of new ones.
        sizes, known = np.array([len(term.columns) for term in terms]), len(model.columns)
        choices = gammaln(known + sizes + 1) - gammaln(sizes + 1) - gammaln(known + 1)
        self.costs = np.log([term.variants for term in terms]) + choices * (sizes > 1)
        self.costs += settings.term_cost * ~(self.is_slope | self.is_fixed)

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
        freedom, jumps = int(self.freedom[terms].sum()), self.jumps[terms].max()
        found = self._log_p(np.array(squares[: len(self.errors)]), freedom, jumps, terms.sum())
        return float(found - self.costs[terms].sum())

    def chi_squares(self, at: Array) -> Array:
        """For these terms and each response by itself."""
        scale = self.inverse[at, at, None] * self.inflation[at] * self.errors.diagonal()
        jumps = self.jumps[at]
        return self._chi_square(
            self.coefficients[at] ** 2 / scale, self.freedom[at, None], 1, jumps
        )

    def joint_chi_squares(self, terms: Array) -> Array:
        """The same for several terms together, given by a mask."""
        scale = self.inflation[terms].max(axis=0) * self.errors.diagonal()
        freedom, jumps = int(self.freedom[terms].sum()), self.jumps[terms].max(axis=0)
        return self._chi_square(self._explained(terms).diagonal() / scale, freedom, 1, jumps)

    def _chi_square(self, ratio: Array, freedom: Array | float, count: int, jumps: Array) -> Array:
        """From explained over unexplained, for so many responses together."""
        rows, ratio = self.rows - self.freedom @ self.is_in, np.maximum(ratio, 0)
        ratio = ratio if self.is_noise_known else np.log1p(ratio)
        # Bartlett's form of the likelihood ratio is close to chi-square even with few rows.
        excess = jumps * np.sqrt(np.maximum(rows + (freedom - count - 3) / 2, 0) * ratio)
        # Bennett's function gives a Poisson tail, as when a rare flag meets a rare class.
        return np.asarray(2 * ((1 + excess) * np.log1p(excess) - excess) / jumps**2)

    def _log_p(self, squares: Array, freedom: Array | float, jumps: Array, terms: int) -> Array:
        """From such ratios: for the first response, and for all if several."""
        found = []
        for ratio, count in zip(squares, (1, len(self.errors)), strict=False):
            chi_square = self._chi_square(ratio, freedom, count, jumps)
            # A term with fitted parameters was fitted to the best of the responses.
            found.append(
                self._tail(chi_square, freedom + terms * (count - 1))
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
        return np.asarray(np.square(self.coefficients) @ self.shares / scale)

    def joint_gain(self, terms: Array) -> float:
        """The same for several terms together, given by a mask."""
        return float(self._explained(terms).diagonal() @ self.shares)

    def drop(self, term: int) -> None:
        row, beta = self.inverse[term].copy(), self.coefficients[term].copy()
        pull = row[:, None] / row[term]
        if not self.is_noise_known:
            self.errors += beta[:, None] * beta / row[term]
        self.coefficients -= pull * beta
        self.inverse = dger(-1, row, pull[:, 0], a=self.inverse.T, overwrite_a=True).T  # In place.
        self.is_in[term] = False
