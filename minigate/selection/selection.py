"""From a table to a ranking: prepare, search, let held-out rows choose, and screen all rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from minigate.autograd import Array
from minigate.encoding import Data
from minigate.nn import Gate
from minigate.work import Workers

from .budget import GateKind
from .choosing import Choice, best_k, best_size, by_variance
from .constraints import Constraints
from .evidence import Elsewhere, Evidence, Source, columns_served, partners_in, significance
from .labels import telling_labels, without_identifier
from .problem import Problem, prepare, unique
from .pruning import by_importance
from .search import search
from .settings import Settings
from .state import Context, State, start
from .terms import adjustments
from .trace import Change, Round
from .whole_table import on_all_rows


@dataclass(frozen=True)
class Selection:
    ranking: Array  # The position of every column, best first.
    k: int
    rounds: tuple[Round, ...]
    steps: int  # Of training.
    evidence: Evidence  # On the first k columns.


@dataclass
class _Found:
    """What the search leaves, by position in X."""

    kept: Array
    others: Array  # Best first.
    rounds: tuple[Round, ...]
    elsewhere: Elsewhere


def select(
    data: Data,
    k: int | None,
    constraints: Constraints,
    make_gate: Callable[[int], Gate],
    settings: Settings,
    rng: np.random.Generator,
    workers: Workers,
) -> Selection:
    """Rank the columns so that the first k, together, tell the most. Unsearched ones rank last."""
    settings = settings.for_reconstruction() if data.task == "reconstruction" else settings
    whole = prepare(data, settings.max_rows, rng, constraints.keep, constraints.keep)
    problem = whole if whole.is_reconstruction else without_identifier(whole)
    keep = problem.find(constraints.keep)
    room = None if k is None else max(k - len(constraints.keep) + len(keep), 1)
    most = wanted = room and min(room, problem.columns)
    if problem.is_reconstruction:
        most = max(min(wanted or problem.columns, settings.most_searched), len(keep))
    context = Context(most, keep, GateKind(make_gate), settings, rng)
    terms = adjustments(problem, keep, settings.curves, settings.room(problem.effective_size, 0))
    state = strict = start(problem, terms, settings)
    choice = None
    if problem.columns:
        with workers.sharing(problem) as runner:
            report = partial(runner.step, "rounds")
            state = strict = search(state, context, report)
            if settings.fdr:  # Held-out rows vouch for a set, and not for each of its columns.
                context = replace(context, settings=settings.for_fdr(settings.fdr))
                state = search(state, context, report)
            elif problem.is_reconstruction or (problem.several and wanted):
                choice = by_variance(state, context, wanted)
            else:
                choose = partial(best_k, k=context.k) if context.k else best_size
                choice = choose(state, context, runner)

    found = _found(data, state, choice, context, room, constraints.keep)
    ranking = unique(found.kept, found.others, np.arange(problem.tested))
    source = partial(_source, whole, state, strict, constraints.keep, settings)
    passed, rounds, tested = found.kept, found.rounds, None
    if settings.fdr:
        tested = significance(source(passed), found.elsewhere.evidence, settings.fdr)
        passed = passed[[at in tested and tested[at].q_value < settings.fdr for at in passed]]
        ranking = unique(passed, ranking)
    ranking, count = constraints.applied(ranking, len(passed) if k is None else k, k is not None)
    kept = ranking[:count]
    if settings.fdr:
        rounds += (_record(found.kept, kept, "q-values", state.model.unexplained),)

    is_dense = k is None and choice is not None and choice.size > len(state.model.columns)
    searched = whole.positions[whole.find(kept)]
    evidence = Evidence(source(kept), searched, is_dense, found.elsewhere, tested)
    if problem.is_reconstruction:  # By their drops, the columns that stand for most would be last.
        evidence.stands_for = columns_served(problem, problem.find(kept), state.model.terms)
    else:
        ranking = constraints.applied(unique(evidence.in_order(kept), ranking), count, False)[0]
    steps = state.steps + (choice.steps if choice else 0)
    return Selection(ranking, count, rounds, steps, evidence)


def _found(
    data: Data, state: State, choice: Choice | None, context: Context, room: int | None, keep: Array
) -> _Found:
    """The choice, with whatever all rows of a tall table, an identifier and a date add to it."""
    problem, settings = state.problem, context.settings
    kept, others, rounds = _chosen(state, context, choice)
    sampled = significant = set(_evidence_in(state))
    known, partners = dict[int, float](), partners_in(state, context)
    is_open = len(state.model.columns) < (room or problem.tested)
    is_sampled = len(data.y) > settings.max_rows and not problem.is_reconstruction
    if is_sampled and is_open and (tall := on_all_rows(data, state, replace(context, k=room))):
        fillers = kept[~np.isin(kept, problem.positions[state.model.columns])]
        kept, known = unique(_by_importance(*tall), fillers), _evidence_in(tall[0])
        significant, partners = set(known), partners_in(*tall)
        rounds += tuple(replace(each, stage="all rows") for each in tall[0].rounds)

    labels = {} if problem.is_reconstruction else telling_labels(state, settings)
    if labels:  # After the columns that serve for new rows too.
        kept = unique(kept[np.isin(kept, [*significant, *keep])], np.array([*labels]), kept)
        known |= {at: each for at, each in labels.items() if at not in significant}
    if not settings.fdr:
        kept, others = _with_regard_to_copies(
            problem, kept, others, [*significant, *known], context
        )
    elsewhere = Elsewhere(known, partners, {*partners} - sampled, {*labels} - significant)
    return _Found(kept, others, rounds, elsewhere)


def _source(
    whole: Problem, state: State, strict: State, keep: Array, settings: Settings, chosen: Array
) -> Source:
    """For the `chosen` columns, with the responses and terms that the search found."""
    problem = state.problem
    whole = replace(whole, responses=problem.responses, has_spread=problem.has_spread)
    places = whole.find(problem.positions)
    terms = [each.renumbered(places) for each in state.model.terms]
    columns = whole.find(chosen)[: None if settings.fdr else settings.examined]
    source = Source.of(whole, columns, whole.find(keep), terms, ("columns",), settings)
    return replace(source, strict=source.problem.find(problem.positions[strict.model.columns]))


def _evidence_in(state: State) -> dict[int, float]:
    """The adjusted −ln p of each significant column, by position."""
    positions, pruned = state.problem.positions.tolist(), state.pruned
    return {positions[at]: each - pruned.step_up for at, each in pruned.kept.items()}


def _chosen(
    state: State, context: Context, choice: Choice | None
) -> tuple[Array, Array, tuple[Round, ...]]:
    """The kept columns and the others, by position and best first; and the rounds so far."""
    positions, found = state.problem.positions, _by_importance(state, context)
    if not choice:
        return found, positions[state.ranking], state.rounds
    kept, others = (
        positions[choice.ranking[: choice.size]],
        positions[unique(choice.ranking, state.ranking)],
    )
    kept = unique(found, kept) if np.isin(found, kept).all() else kept
    return kept, others, (*state.rounds, _record(found, kept, choice.stage, choice.unexplained))


def _by_importance(state: State, context: Context) -> Array:
    columns = unique(context.keep, by_importance(state.problem, state.model, context.settings))
    return np.asarray(state.problem.positions[columns])


def _record(before: Array, after: Array, stage: str, unexplained: float) -> Round:
    added, removed = (
        tuple(Change(at, stage) for at in some[~np.isin(some, others)].tolist())
        for some, others in ((after, before), (before, after))
    )
    return Round(stage, added, removed, len(after), unexplained)


def _with_regard_to_copies(
    problem: Problem, kept: Array, others: Array, significant: list[int], context: Context
) -> tuple[Array, Array]:
    """A gate that keeps copies brings them along. Otherwise idle copies of `keep` go last."""
    positions = problem.positions
    if context.kind.keeps_copies:
        sets = (problem.copies(problem.find(at), slice(None)).any(axis=0) for at in kept[:, None])
        whole = (np.append(at, positions[each]) for at, each in zip(kept, sets, strict=True))
        return unique(kept[:0], *whole), others
    is_copy = problem.copies(context.keep, slice(None)).any(axis=0)
    copies = np.setdiff1d(positions[is_copy], np.append(positions[context.keep], significant))
    return kept[~np.isin(kept, copies)], unique(others[~np.isin(others, copies)], copies)
