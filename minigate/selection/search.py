"""From a table to a ranking, with k given or not."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from minigate.autograd import Array
from minigate.nn import Gate
from minigate.nn.correlated import NEAR_COPY
from minigate.work import Workers

from . import scans
from .budget import GateKind
from .contest import Contest, Venue
from .crowds import Crowd
from .dossier import Dossier, Outcome
from .evidence import PROVEN, Evidence
from .fixed import FixedSearch
from .growth import Growth
from .plan import Plan
from .preparation import Data, prepare
from .problem import Problem, unique
from .wishes import Wishes


@dataclass(frozen=True)
class Selection:
    ranking: Array  # The position of every column, best first.
    k: int
    steps: int  # The training steps that the search took.
    dossier: Dossier  # On the first k columns.


def select(
    data: Data,
    k: int | None,
    wishes: Wishes,
    make_gate: Callable[[int], Gate],
    plan: Plan,
    rng: np.random.Generator,
    workers: Workers,
) -> Selection:
    """Rank the columns so that the first k, together, tell the most. Unsearched ones rank last."""
    kind = GateKind(make_gate)
    problem, varying = prepare(data, plan.max_rows, rng, wishes.keep)
    constant = np.setdiff1d(np.arange(len(data.kinds)), varying)
    if not len(varying):
        ranking, kept = wishes.granted(constant, k or 0, k is not None)
        dossier = Dossier(problem, varying, ranking[:kept], Outcome(varying))
        return Selection(ranking, kept, 0, dossier)
    opening = scans.quick(problem, problem.target, np.arange(0), plan.quick_work)
    with workers.sharing(problem) as runner:
        venue = Venue(problem, opening, kind, plan, rng, runner)
        if k is None:
            search = _with_its_own_k(venue)
        else:
            search = FixedSearch(venue, min(max(k, 1), len(varying)))
            search.run()

    ranking, kept = search.ranking, search.k if k is None else k
    if kind.keeps_copies:
        if k is None:
            kept = int((problem.overlaps(slice(None), search.kept) > NEAR_COPY).any(axis=1).sum())
        ranking = problem.with_copies(ranking, min(kept, len(ranking)))
    proven = search.beyond_noise(ranking[:kept])
    if len(wanted := np.flatnonzero(np.isin(varying, wishes.keep))) and not kind.keeps_copies:
        ranking, replaced = _yielding_to(wanted, problem, ranking, kept)
        proven = np.union1d(proven, search.evidence.proves(wanted))
        kept -= replaced * (k is None)
    ranking, kept = wishes.granted(np.append(varying[ranking], constant), kept, k is not None)
    outcome = Outcome(proven, k is None and search.crowded, search.error)
    dossier = Dossier(search.problem, varying, ranking[:kept], outcome)
    return Selection(ranking, kept, search.steps, dossier)


def dossier_on(data: Data, kept: Array, plan: Plan) -> Dossier:
    """The evidence for columns that some other method has kept."""
    problem, varying = prepare(data, plan.max_rows, np.random.default_rng(0), kept)
    proven = np.flatnonzero(np.isin(varying, kept))
    if len(proven):
        opening = scans.quick(problem, problem.target, np.arange(0), plan.quick_work)
        evidence = Evidence(opening, problem.tested)
        is_proven = evidence.support(problem, proven) > PROVEN
        proven = proven[is_proven | evidence.discoveries()[proven]]
    return Dossier(problem, varying, kept, Outcome(proven))


def _yielding_to(wanted: Array, problem: Problem, ranking: Array, kept: int) -> tuple[Array, int]:
    """Near copies of the wanted columns go last. Also returns how many of those had been kept."""
    is_copy = problem.overlaps(slice(None), wanted).max(axis=1) > NEAR_COPY
    is_copy[wanted] = False
    return unique(ranking[~is_copy[ranking]], ranking), int(is_copy[ranking[:kept]].sum())


def _with_its_own_k(venue: Venue) -> Contest:
    """Keep what can be proven, unless another number of columns predicts better or as well."""
    growth, crowd = Growth(venue), Crowd(venue)
    for _ in growth.rounds():
        if crowd.outgrows(growth.members):
            break
    size, proven = crowd.size_beside(growth.members), growth.members
    if size is None and not crowd.may_replace(proven):
        return growth
    search = FixedSearch(venue, size or len(proven))
    search.follow(growth)
    return search if size or crowd.prefers(search.kept, to=proven) else growth
