"""How each kept column matters: by itself, or with which others."""

import math
from dataclasses import replace
from itertools import compress

import numpy as np

from ..joint import term_tests
from ..model import Model, fit
from ..problem import Problem
from ..pruning import prune
from ..role import Role
from ..screening.columns import curves, shapes
from ..settings import Settings
from ..state import Context, State
from ..terms import Term, averages, incidence
from .source import Source

type Partners = dict[int, tuple[int, ...]]  # For some columns, the others that each needs.


def roles(
    source: Source, significant: set[int], drops: dict[int, float]
) -> dict[int, tuple[Role, tuple[int, ...]]]:
    """By position in X, for the columns that are `significant`, or that tell by themselves."""
    problem, model, settings, tests = source.problem, source.model, source.settings, source.tests
    uses = incidence(np.arange(problem.columns), model.terms)
    is_single = uses.sum(axis=0) == 1
    additive = term_tests(problem, model, list(compress(model.terms, is_single)), settings)
    means = replace(problem, responses=problem.responses[:1]) if problem.has_spread else problem
    null, threshold = fit(means, [], settings), settings.threshold(problem.rows)
    found: dict[int, tuple[Role, tuple[int, ...]]] = {}
    for column, position in zip(
        source.kept.tolist(), problem.positions[source.kept].tolist(), strict=True
    ):
        own, is_significant = uses[column], position in significant
        bar = threshold + math.log(problem.tested) * (not is_significant)
        if _tells_alone(means.take(np.array([column])), null, bar, settings):
            found[position] = "alone", ()
        if position in found or not (is_significant and own.any()):
            continue
        if additive.joint_gain(own[is_single]) > settings.alone_share * tests.joint_gain(own):
            # It is faint beside the others, or it cancels the noise of one.
            bonds = problem.correlations(np.array([column]), source.kept)[0] * (
                source.kept != column
            )
            if np.linalg.norm(bonds) < settings.suppressor:
                unmoved: Role = "spread" if problem.has_spread else "crowd"
                found[position] = "alone" if drops[position] > 0 else unmoved, ()
                continue
            count = int(bonds.max() > settings.suppressor)
        else:
            bonds = np.array([tests.joint_gain(own & uses[other]) for other in source.kept])
            bonds[source.kept == column] = 0
            count = int(np.sum(bonds > bonds.max() / 2))
        partners = source.kept[np.argsort(-bonds, kind="stable")[:count]]
        found[position] = "together", tuple(problem.positions[partners].tolist())
    return found


def interactions(source: Source) -> list[tuple[int, int]]:
    """The pairs, by position, that tell more together than the sum of their curves, best first."""
    problem, strength = source.problem, dict[tuple[int, int], float]()
    for term, each in zip(source.model.terms, source.tests.evidence().tolist(), strict=True):
        if len(term.columns) == 2:
            one, other = sorted(problem.positions[list(term.columns)].tolist())
            strength[one, other] = strength.get((one, other), 0) + each
    best_first = sorted(strength, key=lambda pair: -strength[pair])
    return [pair for pair in best_first if strength[pair] > source.settings.threshold(problem.rows)]


def partners_in(state: State, context: Context) -> Partners:
    """For each significant column, the other factors of its strongest term."""
    problem, terms = state.problem, state.model.terms
    found: Partners = {}
    gains = term_tests(problem, state.model, terms, context.settings).gains()
    gains[[term.kind == "product" for term in terms]] *= context.settings.alone_share
    for at in np.argsort(gains).tolist():
        factors = problem.positions[list(terms[at].columns)].tolist()
        found |= {one: tuple(other for other in factors if other != one) for one in factors}
    return {at: found[at] for at in problem.positions[list(state.pruned.kept)].tolist()}


def _tells_alone(one: Problem, null: Model, bar: float, settings: Settings) -> bool:
    """Whether a problem's only column passes the bar, by its slope or else with its curves."""
    terms, only = [Term((0,))], np.arange(1)
    if term_tests(one, null, terms, settings).evidence()[0] > bar:
        return True
    terms += [*curves(one, null.leading, only, settings), *shapes(one, null.leading, 1)[1]]
    terms += averages(one, terms)
    if len(terms) == 1:
        return False
    terms = prune(one, null, terms, only, 0, settings).terms
    return bool(term_tests(one, null, terms, settings).evidence().sum() > bar)
