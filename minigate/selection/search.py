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
from .fixed import FixedSearch
from .growth import Growth
from .plan import Plan
from .preparation import prepare


@dataclass(frozen=True)
class Selection:
    ranking: Array  # The position of every column, best first.
    k: int
    steps: int  # The training steps that the search took.
    dossier: Dossier  # On the first k columns.


def select(
    X: Array,
    y: Array,
    task: str,
    k: int | None,
    make_gate: Callable[[int], Gate],
    plan: Plan,
    rng: np.random.Generator,
    workers: Workers,
) -> Selection:
    """Rank the columns of X so that the first k, together, tell the most about y.

    Classes are coded from 0, and survival is a time and an event. Constant columns rank last.
    """
    kind = GateKind(make_gate)
    problem, varying = prepare(X, y, task, plan.max_rows, rng)
    constant = np.setdiff1d(np.arange(X.shape[1]), varying)
    if not len(varying):
        return Selection(constant, k or 0, 0, Dossier(problem, varying, varying, Outcome(varying)))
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
    outcome = Outcome(proven, k is None and search.crowded, search.error)
    dossier = Dossier(search.problem, varying, ranking[:kept], outcome)
    return Selection(np.concatenate([varying[ranking], constant]), kept, search.steps, dossier)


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
