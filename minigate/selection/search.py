"""From a table to a ranking, with k given or not."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from minigate.autograd import Array
from minigate.nn import Gate
from minigate.nn.correlated import NEAR_COPY
from minigate.work import Workers

from .explaining.dossier import Dossier, Outcome
from .inputs.preparation import Data, prepare
from .inputs.problem import unique
from .plan import Plan
from .racing.budget import GateKind
from .racing.contest import Contest, Venue
from .racing.fixed import FixedSearch
from .scanning import scans
from .scanning.evidence import PROVEN, Evidence
from .sizing.crowds import Crowd
from .sizing.growth import Growth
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
    unsearched = np.setdiff1d(np.arange(len(data.kinds)), varying)
    if not len(varying):
        ranking, kept = wishes.granted(unsearched, k or 0, k is not None)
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

    best_first, kept, proven = _with_regard_to_copies(search, k, np.isin(varying, wishes.keep))
    ranking, kept = wishes.granted(np.append(varying[best_first], unsearched), kept, k is not None)
    outcome = Outcome(proven, k is None and search.crowded, search.error)
    dossier = Dossier(search.problem, varying, ranking[:kept], outcome)
    return Selection(ranking, kept, search.steps, dossier)


def _with_regard_to_copies(
    search: Contest, k: int | None, is_wanted: Array
) -> tuple[Array, int, Array]:
    """The ranking, how many to keep, and the proven columns; by their positions in the problem.

    A gate that keeps copies brings them along. Otherwise copies of a wanted column go last.
    """
    problem, ranking, kept = search.problem, search.ranking, search.k if k is None else k

    def copies_of(columns: Array) -> Array:
        return np.asarray((problem.overlaps(slice(None), columns) > NEAR_COPY).any(axis=1))

    wanted, is_needless = np.flatnonzero(is_wanted), np.zeros_like(is_wanted)
    if search.venue.kind.keeps_copies:
        kept = int(copies_of(search.kept).sum()) if k is None else k
        ranking = problem.with_copies(ranking, min(kept, len(ranking)))
    else:
        is_needless = copies_of(wanted) & ~is_wanted
    proven = np.union1d(search.beyond_noise(ranking[:kept]), search.evidence.proves(wanted))
    kept -= int(is_needless[ranking[:kept]].sum()) if k is None else 0
    return unique(ranking[~is_needless[ranking]], ranking), kept, proven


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
