"""The test of significance for several targets: for the one that a term helps most, and for all."""

import math

import numpy as np

from minigate.autograd import Array

from .model import Model
from .problem import Problem
from .settings import Settings
from .significance import Tests, exact_log_p, log_p
from .terms import Term


class JointTests:
    """As `Tests`, of which it holds one for each part of the responses."""

    def __init__(
        self, problem: Problem, model: Model, terms: list[Term], settings: Settings, is_exact: bool
    ):
        pairs = zip(problem.parts, model.parts or [model], strict=True)
        self.parts = [Tests(part, own, terms, settings) for part, own in pairs]
        self.model, self.is_exact, first = model, is_exact, self.parts[0]
        self.is_in, self.is_slope, self.is_fixed = first.is_in, first.is_slope, first.is_fixed
        self.is_noise_known = first.is_noise_known

    def evidence(self) -> Array:
        at, evidence, first = np.flatnonzero(self.is_in), np.zeros(len(self.is_in)), self.parts[0]
        squares = np.hstack([each.chi_squares(at) for each in self.parts])
        evidence[at] = combined(squares, first.freedom[at], self.model, self.is_exact)
        evidence[at] -= first.costs[at]
        return evidence

    def by_response(self, terms: Array) -> tuple[Array, int]:
        """The chi-squares for several terms together, given by a mask; and their freedom."""
        squares = np.hstack([each.joint_chi_squares(terms) for each in self.parts])
        return squares, int(self.parts[0].freedom[terms].sum())

    def joint(self, terms: Array) -> float:
        found = combined(*self.by_response(terms), self.model, self.is_exact)
        return float(found - self.parts[0].costs[terms].sum())

    def gains(self) -> Array:
        return np.asarray(sum(each.gains() for each in self.parts))

    def joint_gain(self, terms: Array) -> float:
        return sum(each.joint_gain(terms) for each in self.parts)

    def drop(self, term: int) -> None:
        for each in self.parts:
            each.drop(term)


def combined(squares: Array, freedom: Array | int, model: Model, is_exact: bool = False) -> Array:
    """−ln p from a chi-square for each response, along the last axis.

    Their weighted mean is a mix of chi-squares. Its tail is bounded by that of one with the same
    mean and variance, and the mix's largest scale (Dempster's test, made conservative).
    """
    (weights, scales), tail = model.mixture, exact_log_p if is_exact else log_p
    largest = scales.max()
    count = scales @ scales / largest**2
    pooled = np.maximum(squares @ weights - freedom * (1 - largest * count), 0) / largest
    best = tail(squares.max(axis=-1), freedom) - math.log(len(weights))
    return np.asarray(np.maximum(best, tail(pooled, freedom * count)) - math.log(2))


type AnyTests = Tests | JointTests


def term_tests(
    problem: Problem, model: Model, terms: list[Term], settings: Settings, is_exact: bool = False
) -> AnyTests:
    """Each term's test beside the others, for one target or several."""
    return (JointTests if problem.several else Tests)(problem, model, terms, settings, is_exact)
