"""Backward elimination of the working model's terms and columns, by the test of significance."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy.special import gammaln

from minigate.autograd import Array

from .joint import AnyTests, term_tests
from .model import Model
from .problem import Problem
from .settings import Settings
from .terms import Term, columns_of, incidence


@dataclass(frozen=True)
class Pruned:
    """Evidence is a column's adjusted −ln p, beside the columns that were in with it."""

    terms: list[Term]
    kept: dict[int, float]  # The evidence for each significant column.
    dropped: dict[int, float]  # The same for the others, in the order in which they left.
    step_up: float = 0.0  # The part of the evidence in `kept` that is due to their number.


def prune(
    problem: Problem, model: Model, terms: list[Term], keep: Array, most: int, settings: Settings
) -> Pruned:
    """The qualifying set that has the most evidence as a whole."""
    best, best_score = Pruned([], {}, {}), -np.inf
    for pruned, score, is_sure in qualifying(problem, model, terms, keep, most, settings):
        if score > best_score:
            best, best_score = pruned, score
        if is_sure:
            break
    return best


def qualifying(
    problem: Problem, model: Model, terms: list[Term], keep: Array, most: int, settings: Settings
) -> Iterator[tuple[Pruned, float, bool]]:
    """Drop the weakest column again and again, and yield the sets that qualify on the way.

    Such a set has at most `most` columns besides `keep`, each significant beside the others.
    With it come its evidence, allowing for all sets of its size, and whether no smaller can win.
    """
    tests, columns = term_tests(problem, model, terms, settings), np.sort(columns_of(terms))
    uses, is_free = incidence(columns, terms).astype(float), ~np.isin(columns, keep)
    copies = problem.copies(columns, columns) & ~np.eye(len(columns), dtype=bool)
    least = np.where(is_free @ uses > 0, settings.term_cost, -np.inf)
    least, threshold = (
        np.where(tests.is_slope | tests.is_fixed, least, 0),
        settings.threshold(problem.rows),
    )
    room = settings.room(problem.rows, problem.tested)
    lost, dropped = 0.0, dict[int, float]()
    while True:
        evidence = tests.evidence()
        margins = np.where(tests.is_in, evidence - least, np.inf)
        if margins.min(initial=0) < 0:  # Terms that do not pay their own cost go first.
            worst = int(np.flatnonzero(margins == margins.min())[-1])  # Of equals, the newest.
            lost += evidence[worst]
            tests.drop(worst)
            continue

        is_present = uses @ tests.is_in > 0
        free = np.flatnonzero(is_present & is_free)
        live = uses[free] * tests.is_in
        is_copy = (copies[free] @ is_present) & (live @ tests.gains() < settings.copy_gain)
        leaving = _leaving(live, evidence, math.log(problem.tested), is_copy)
        touched, sizes = live > 0, leaving.sum(axis=1)
        touched[sizes > 1] = leaving[sizes > 1] @ live > 0
        choices, groups = sizes * math.log(problem.tested) - gammaln(sizes + 1), np.sum(1 / sizes)
        step_up = settings.step_up * math.log(max(groups, 1))
        adjusted = touched @ evidence - choices + step_up
        is_next, is_masked = is_copy | ~is_copy.any(), touched.sum(axis=1) > 1
        while len(free):  # Terms that overlap mask each other, so they are also tested as one.
            weakest = int(np.where(is_next, adjusted / sizes, np.inf).argmin())
            if not is_masked[weakest]:
                break
            is_masked[weakest], own = False, touched[weakest]
            adjusted[weakest] += max(tests.joint(own) - own @ evidence, 0)

        lowest = adjusted.min(initial=np.inf)
        if len(free) <= most and lowest > threshold and not is_copy.any():
            score = gammaln(groups + 1) - lost - np.sum((choices + threshold) / sizes)
            kept = dict(zip(columns[free].tolist(), adjusted.tolist(), strict=True))
            pruned = Pruned(list(compress(terms, tests.is_in)), kept, dict(dropped), step_up)
            # Terms that were picked from many, by luck, lower the estimate of the noise. So they
            # can make each other significant, and a smaller set may yet be better.
            is_picked = problem.tested > room or not tests.is_slope[tests.is_in].all()
            yield pruned, score, tests.is_noise_known or not is_picked or lowest > settings.certain
            if not len(free):
                return
        if lowest > threshold and not is_copy.any():  # Only k is in the way, so gains decide.
            weakest = _least_gain(tests, touched, sizes, touched @ tests.gains())
        dropped |= dict.fromkeys(columns[free[leaving[weakest]]].tolist(), float(adjusted[weakest]))
        for count, at in enumerate(np.flatnonzero(touched[weakest]).tolist()):
            lost += (tests.evidence() if count else evidence)[at]
            tests.drop(at)


def _leaving(uses: Array, evidence: Array, least: float, is_copy: Array) -> Array:
    """For each column, those that leave with it: itself, and partners with no evidence apart.

    A near copy leaves alone, since its partners still have the other copy.
    """
    is_shared = uses.sum(axis=0) > 1
    shared = uses[:, is_shared]
    apart = uses @ evidence - (shared * evidence[is_shared]) @ shared.T
    is_bound = (shared @ shared.T > 0) & (apart < least) & ~is_copy[:, None]
    return np.asarray(is_bound | np.eye(len(uses), dtype=bool))


def _least_gain(tests: AnyTests, sets: Array, sizes: Array, gains: Array) -> int:
    """The set of terms that explains the least for its size.

    `gains` holds guesses that are seldom too high, so only the least are worked out, in place.
    """
    is_exact = np.zeros(len(sets), bool)
    while not is_exact[at := int(np.argmin(gains / sizes))]:
        gains[at], is_exact[at] = tests.joint_gain(sets[at]), True
    return at


def by_importance(problem: Problem, model: Model, settings: Settings) -> Array:
    """The model's columns, so that each explains the least beside those before it."""
    tests = term_tests(problem, model, model.terms, settings)
    uses = incidence(model.columns, model.terms)
    gains, order = np.zeros(len(uses)), []
    for _ in uses:
        order.append(_least_gain(tests, uses, np.ones(len(uses)), gains))
        for term in np.flatnonzero(uses[order[-1]] & tests.is_in).tolist():
            tests.drop(term)
        gains[order[-1]] = np.inf
    return np.asarray(model.columns[order[::-1]])
