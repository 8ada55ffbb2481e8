"""The search: screen or race, add, and prune, until no stage changes the kept columns."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .model import fit
from .pruning import prune
from .stages import STAGES
from .state import Context, State
from .terms import Term, averages, slopes_of
from .trace import Change, Round


def search(state: State, context: Context, report: Callable[[], object] = object) -> State:
    """Each round runs the first stage that is due, and then calls `report`.

    All stages are due at the start. The cheap ones are due again whenever the kept columns
    improve, and the costly ones only once more of the target has been explained.
    """
    settings, seen = context.settings, {frozenset(state.model.columns.tolist())}
    due_below = dict.fromkeys(settings.stages, np.inf)  # The unexplained share, for each stage.
    lowest = state.model.unexplained
    while due := [name for name, share in due_below.items() if state.model.unexplained < share]:
        before, left = state, state.model.unexplained
        due_below[due[0]] = 0 if due[0] in settings.cheap else left * (1 - settings.progress)
        state = add_and_prune(*STAGES[due[0]](state, context), context)
        state = _accepted(before, state, seen, context)
        kept = frozenset(state.model.columns.tolist())
        if due[0] == "columns":
            state = replace(state, rival=[0.0, *state.pruned.dropped.values()][-1])
        state = replace(state, rounds=(*before.rounds, _record(due[0], before, state, context)))
        has_shrunk = len(kept) < len(before.model.columns) and due[0] != "forward"
        if state.problem.several:  # Some column is always on the verge, so only a new best counts.
            is_new = len(kept) > max(map(len, seen)) or state.model.unexplained < lowest
            lowest = min(lowest, state.model.unexplained * (1 - settings.least_swap))
        else:
            is_better = state.model.unexplained < left * (1 - settings.least_swap)
            is_new = kept not in seen and (is_better or len(kept) != len(before.model.columns))
        if is_new and len(seen) < settings.rounds:
            due_below |= {name: np.inf for name in due_below if name in settings.cheap}
        elif has_shrunk and not state.problem.several:
            # The columns that left may have pushed out a good one.
            due_below |= {name: np.inf for name in due_below if name in ("columns", "forward")}
        seen.add(kept)
        report()
    return state


def _accepted(before: State, after: State, seen: set[frozenset[int]], context: Context) -> State:
    """The state after a round, unless that round is better undone."""
    if after.problem is not before.problem and frozenset(after.model.columns.tolist()) in seen:
        return before  # Another response is worth its cost only if it brings in a column.
    is_full = len(before.model.columns) == context.k
    if after.problem.several and is_full and after.model.unexplained > before.model.unexplained:
        # Nominees mask the curves of kept columns, and k may then turn the nominees away.
        return replace(before, promise=after.promise)
    return after


def add_and_prune(state: State, nominees: list[Term], context: Context) -> State:
    """Add the nominees and their columns' slopes, as far as the rows allow; keep what pays."""
    problem, model, settings = state.problem, state.model, context.settings
    terms = list(model.terms)
    sloped = {t.columns[0] for t in terms if t.kind == "slope" and not t.is_averaged}
    rows = problem.effective_size
    rows *= problem.structure.held_out_efficiency if problem.is_fixed_in_groups else 1
    used = sum(term.freedom for term in terms if not term.is_fixed)
    room = max(settings.room(rows, problem.tested) - used, 1)
    for nominee in [*nominees, *slopes_of(model.columns)]:
        new = [Term((at,)) for at in nominee.columns if at not in sloped]
        new += [nominee] * (nominee.kind != "slope")
        if (cost := sum(term.freedom for term in new)) <= room:
            terms, room, sloped = terms + new, room - cost, sloped.union(nominee.columns)
    terms += averages(problem, terms[len(model.terms) :])
    most = problem.columns if context.k is None else max(context.k - len(context.keep), 0)
    pruned = prune(problem, model, terms, context.keep, most, settings)
    if pruned.terms != model.terms:
        model = fit(problem, pruned.terms, settings)
    before, state = state.model, replace(state, model=model, pruned=pruned)
    is_worse = model.unexplained > before.unexplained * (1 + settings.least_swap)
    # Nominees may have masked a term, and one that separates two classes looks weak while it is in.
    if is_worse and len(model.columns) < most:
        return add_and_prune(state, [t for t in before.terms if t not in model.terms], context)
    return state


def _record(stage: str, before: State, after: State, context: Context) -> Round:
    model, pruned, positions = after.model, after.pruned, after.problem.positions.tolist()
    added, removed = [], []
    for column in sorted(pruned.kept, key=lambda at: -pruned.kept[at]):
        if column not in before.model.columns:
            kinds = sorted({term.kind for term in model.terms if column in term.columns})
            added.append(Change(positions[column], ", ".join(kinds), pruned.kept[column]))
    for column in np.setdiff1d(before.model.columns, model.columns).tolist():
        log_p = pruned.dropped.get(column)
        # With no figure, it was replaced, or its terms left singly.
        is_weak = stage != "substitutes"
        if log_p is not None:
            is_weak = log_p < context.settings.threshold(after.problem.rows)
        reason = "not significant" if is_weak else "others say more"
        removed.append(Change(positions[column], reason, log_p))
    return Round(stage, tuple(added), tuple(removed), len(model.columns), model.unexplained)
