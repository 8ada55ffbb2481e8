"""The evidence for each kept column: what is lost without it, with whom, and who could stand in.

It is worked out from the kept columns alone, so it serves any selector.
"""

import math
from dataclasses import dataclass, replace
from itertools import compress
from typing import Literal

import numpy as np

from minigate.autograd import Array
from minigate.encoding import Data
from minigate.nn import StochasticGate

from .budget import GateKind
from .model import Model, fit
from .problem import Problem, prepare
from .pruning import prune
from .screening.columns import curves, shapes
from .search import search
from .settings import Settings
from .significance import Tests
from .state import Context, State, start
from .subsets import MASKS, folds, train
from .terms import Term, averages, incidence, slopes_of

type Role = Literal["alone", "together", "crowd", "noise", "identifier", "date"]
type Partners = dict[int, tuple[int, ...]]  # For some columns, the others that each needs.


@dataclass(frozen=True)
class Finding:
    """For one column. Others are given by their position in X."""

    drop: float  # The fall in R² without it.
    role: Role
    partners: tuple[int, ...] = ()
    stand_ins: tuple[int, ...] = ()


class Evidence:
    """It holds the kept columns' rows, so that a fit need not wait for the subset model."""

    def __init__(
        self,
        problem: Problem,
        kept: Array,
        settings: Settings,
        significant: Partners,
        is_dense: bool,
    ):
        """`kept` are positions in X. `significant` is what the search knew, from all it saw."""
        columns = problem.find(kept)
        is_copy = problem.copies(columns, slice(None))
        is_copy[:, columns] = False
        copies = (tuple(problem.positions[row].tolist()) for row in is_copy)
        self._stand_ins = dict(zip(problem.positions[columns].tolist(), copies, strict=True))
        self._problem, self._settings = problem.take(columns[: settings.examined]), settings
        self._kept, self._significant = kept.tolist(), significant
        self._otherwise: Role = "crowd" if is_dense else "noise"

    def findings(self) -> list[Finding]:
        """In the order of the ranking."""
        problem, settings = self._problem, self._settings
        drops, roles, structure = {}, {}, problem.structure
        if problem.columns:
            positions = problem.positions.tolist()
            drops = dict(zip(positions, _drops(problem, settings).tolist(), strict=True))
            roles = dict(zip(positions, _roles(problem, settings), strict=True))

        def finding(position: int) -> Finding:
            is_searched, partners = position in self._stand_ins, self._significant.get(position)
            role = self._otherwise if is_searched else "noise"
            if position == structure.identifier:
                role, partners = "identifier", ()
            elif found := roles.get(position):
                role, partners = found
            elif partners is not None and position == structure.clock and structure.groups is None:
                role = "date"
            elif partners is not None:  # Only rows or columns that are not here showed it.
                role = "together" if partners else "alone"
                partners = tuple(at for at in partners if at in self._stand_ins)
            drop = drops.get(position, math.nan if is_searched else 0.0)
            return Finding(drop, role, partners or (), self._stand_ins.get(position, ()))

        return [finding(position) for position in self._kept]


def evidence_on(data: Data, kept: Array) -> Evidence:
    """For columns that some other method has kept."""
    settings = Settings()
    problem = prepare(data, settings.max_rows, np.random.default_rng(0), kept)
    return Evidence(problem, kept, settings, {}, is_dense=False)


def interactions(problem: Problem) -> list[tuple[int, int]]:
    """The pairs, by position, that tell more together than the sum of their curves, best first."""
    settings, strength = Settings(), dict[tuple[int, int], float]()
    model = _searched(problem, np.arange(problem.columns), settings).model
    evidence = Tests(problem, model, model.terms, settings).evidence()
    for term, each in zip(model.terms, evidence.tolist(), strict=True):
        if len(term.columns) == 2:
            one, other = sorted(problem.positions[list(term.columns)].tolist())
            strength[one, other] = strength.get((one, other), 0) + each
    best_first = sorted(strength, key=lambda pair: -strength[pair])
    return [pair for pair in best_first if strength[pair] > settings.threshold(problem.rows)]


def partners_in(state: State, context: Context) -> Partners:
    """For each significant column, the other factors of its strongest term."""
    problem, terms = state.problem, state.model.terms
    found: Partners = {}
    gains = Tests(problem, state.model, terms, context.settings).gains()
    gains[[term.kind == "product" for term in terms]] *= context.settings.alone_share
    for at in np.argsort(gains).tolist():
        factors = problem.positions[list(terms[at].columns)].tolist()
        found |= {one: tuple(other for other in factors if other != one) for one in factors}
    return {at: found[at] for at in problem.positions[list(state.pruned.kept)].tolist()}


def _searched(problem: Problem, keep: Array, settings: Settings) -> State:
    settings = replace(settings, stages=settings.examining)
    context = Context(None, keep, GateKind(StochasticGate), settings, np.random.default_rng(0))
    return search(start(problem, slopes_of(keep), settings), context)


def _drops(problem: Problem, settings: Settings) -> Array:
    rng, columns = np.random.default_rng(0), np.arange(problem.columns)
    # Half of the rows stay whole, or an interaction of many columns would seldom be seen.
    masks = rng.random((MASKS, len(columns))) >= min(0.4, 1.2 / len(columns))
    masks[::2] = True
    settings = replace(settings, subset_steps=2 * settings.subset_steps, decay=settings.decay / 4)
    held = folds(problem, settings)
    models = (train(problem, columns, masks, rows, settings, rng) for rows in held)
    loss = np.hstack([model.losses(masks[0], columns.tolist()) for model in models])
    return np.asarray((loss[1:] - loss[0]).mean(axis=1))


def _roles(problem: Problem, settings: Settings) -> list[tuple[Role, tuple[int, ...]] | None]:
    """Each column's role, and the others that it needs. None if not significant, even alone."""
    threshold = settings.threshold(problem.rows)
    found: list[tuple[Role, tuple[int, ...]] | None] = []
    model, null = _searched(problem, np.arange(0), settings).model, fit(problem, [], settings)
    tests = Tests(problem, model, model.terms, settings)
    uses = incidence(np.arange(problem.columns), model.terms)
    is_single = uses.sum(axis=0) == 1
    additive = Tests(problem, model, list(compress(model.terms, is_single)), settings)
    for column, own in enumerate(uses):
        evidence, gain = _alone(problem.take(np.array([column])), null, settings)
        if not own.any():  # It adds nothing to the others, but may say the same as they do.
            is_significant = evidence - math.log(problem.tested) > threshold
            found.append(("alone", ()) if is_significant else None)
            continue
        little = settings.alone_share * tests.joint_gain(own)
        is_additive = additive.joint_gain(own[is_single]) > little
        if is_additive:  # If it says little alone, it is faint, or cancels the noise of others.
            bonds = problem.correlations(np.array([column]), slice(None))[0]
        else:
            bonds = np.array([tests.joint_gain(own & other) for other in uses])
        bonds[column] = 0
        least = settings.suppressor if is_additive else bonds.max() / 2
        count = min(np.sum(bonds > least), 1 if is_additive else len(bonds))
        partners = problem.positions[np.argsort(-bonds, kind="stable")[:count]]
        is_shown = gain > little and (is_additive or evidence > threshold)
        is_unrelated = is_additive and np.linalg.norm(bonds) < settings.suppressor
        is_alone = is_shown or is_unrelated
        found.append(("alone", ()) if is_alone else ("together", tuple(partners.tolist())))
    return found


def _alone(one: Problem, null: Model, settings: Settings) -> tuple[float, float]:
    """The evidence for a problem's only column, and the share that it explains."""
    residuals, only = null.leading, np.arange(1)
    terms = [Term((0,)), *curves(one, residuals, only, settings), *shapes(one, residuals, 1)[1]]
    terms += averages(one, terms)
    tests = Tests(one, null, prune(one, null, terms, only, 0, settings).terms, settings)
    return float(tests.evidence().sum()), tests.joint_gain(tests.is_in)
