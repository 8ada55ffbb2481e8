"""The stages of the search. Each returns the state, and terms for the test of significance."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import chain, zip_longest

import numpy as np

from minigate.autograd import Array
from minigate.encoding import components

from .gating import race
from .joint import term_tests
from .model import fit
from .problem import unique
from .screening.columns import curves, differences, shapes, slopes
from .screening.products import Factors, subgroups
from .screening.substitutes import substituted
from .state import Context, State, secure
from .terms import Term, slopes_of

type Nominated = tuple[State, list[Term]]


def _columns(state: State, context: Context) -> Nominated:
    """Every column's slope and shape, and its products with the kept columns."""
    problem, model, settings = state.problem, state.model, context.settings
    kept, residuals = model.columns, model.leading
    count = settings.nominees + len(kept)
    by_slope, (by_shape, shaped) = slopes(problem, model), shapes(problem, residuals, count // 2)
    scores = np.maximum(by_slope, by_shape)
    promise = np.argsort(-scores, kind="stable")
    bent = curves(problem, residuals, unique(kept, promise[: settings.nominees // 2]), settings)
    found = [slopes_of(np.argsort(-by_slope, kind="stable")[:count]), shaped, bent]
    if len(kept) and (work := settings.quick_work / len(residuals)):
        affordable = int(work / settings.product_rows / settings.discrete / len(kept))
        columns = unique(kept, promise)[: max(affordable, count)]
        factors = Factors(problem, columns, np.where(np.isin(columns, kept), settings.discrete, 1))
        for residual in residuals:
            terms = factors.best(residual, 2, work, settings.product_rows, lead=len(kept))
            found.append(terms[: max(count // 2 // len(residuals), 1)])
    alone = state.alone if len(state.alone) else scores
    return replace(state, promise=promise, alone=alone), _interleaved(found)


def _forward(state: State, context: Context) -> Nominated:
    """The most promising column alone. Among nominees like it, pruning may have lost it."""
    is_new = ~np.isin(state.promise, state.model.columns)
    return state, slopes_of(state.promise[is_new][:1])


def _curves(state: State, context: Context) -> Nominated:
    """Those of the kept columns, with no other nominee to mask them."""
    return state, curves(
        state.problem, state.model.residuals, state.model.columns, context.settings
    )


def _pairs(state: State, context: Context) -> Nominated:
    """Products of any two columns, with as many curves of each as the work allows."""
    problem, settings = state.problem, context.settings
    columns, sizes, share = _allowance(state, context)
    rows = min(problem.rows, settings.product_rows)
    size = int(math.sqrt(2 * settings.product_work * share / rows) / len(columns))
    size = min(size, settings.curves + 1, 1 + problem.rows // settings.rows_per_curve // 2)
    factors, work = Factors(problem, columns, np.maximum(sizes, size)), settings.pair_work * share
    found = [factors.best(each, 2, work, settings.pair_rows) for each in state.model.leading]
    return state, _interleaved([each[: settings.nominees] for each in found])


def _differences(state: State, context: Context) -> Nominated:
    """Columns that are alike, and matter by the little that is left between them."""
    problem, model, settings = state.problem, state.model, context.settings
    found = [slopes_of(differences(problem, model.leading, state.ranking, settings))]
    room = settings.room(problem.rows, problem.tested)
    if problem.columns <= min(room, (settings.quick_work / problem.rows) ** 0.5):
        # Least squares on all columns sees that for three or more, too.
        gains = term_tests(problem, model, slopes_of(np.arange(problem.columns)), settings).gains()
        is_short = room == problem.columns  # Then no slope may show until all are in.
        found.append(slopes_of(np.argsort(-gains)[: None if is_short else settings.nominees]))
    return state, _interleaved(found)


def _products(state: State, context: Context) -> Nominated:
    """Products of three, four and five columns, if a fair part of them can be tried."""
    settings, (columns, sizes, share) = context.settings, _allowance(state, context)
    work, rows = settings.product_work * share, min(state.problem.rows, settings.product_rows)
    reach = dict(enumerate(settings.reach, 3))
    orders = [n for n in reach if math.comb(int(sizes.sum()), n) * rows <= reach[n] * work]
    if not orders:
        return state, []
    factors, count = Factors(state.problem, columns, sizes), settings.nominees // 4
    found = [factors.best(each, n, work, rows) for each in state.model.leading for n in orders]
    return state, _interleaved([each[:count] for each in found])


def _subgroups(state: State, context: Context) -> Nominated:
    """Slopes that hold in one subgroup of the rows only."""
    problem, (columns, _, share) = state.problem, _allowance(state, context)
    count = 2 + int(math.sqrt(context.settings.quick_work * share / problem.rows))
    residuals = state.model.leading if problem.several else state.model.residuals[:1]
    found = [subgroups(problem, each, columns[:count], context.settings) for each in residuals]
    return state, _interleaved(found)


def _spread(state: State, context: Context) -> Nominated:
    """A column may set how widely a number scatters, and leave its mean alone."""
    problem, model = state.problem, state.model
    is_one_number = problem.task.name == "regression" and len(model.responses) == 1
    if not is_one_number or problem.several or len(model.columns) == context.k:
        return state, []
    scatter = components(np.abs(model.responses - model.fitted).T)
    problem = replace(problem, responses=np.vstack([problem.responses, scatter]), has_spread=True)
    state = replace(state, problem=problem, model=fit(problem, model.terms, context.settings))
    return state, slopes_of(np.argsort(-slopes(problem, state.model))[:2])


def _substitutes(state: State, context: Context) -> Nominated:
    """A kept column may be only a proxy for one that is like it."""
    free = np.setdiff1d(state.model.columns, context.keep)
    terms = substituted(state.problem, state.model, free, context.settings)
    if terms is not state.model.terms:
        state = replace(state, model=fit(state.problem, terms, context.settings))
    return state, []


def _race(state: State, context: Context) -> Nominated:
    """The gates weigh many columns at once, and so find sets that no one of their members shows."""
    problem, model, settings = state.problem, state.model, context.settings
    k = context.k or len(model.columns) + min(1 + problem.rows // 6, settings.nominees)
    is_open = context.k and not problem.several and len(secure(state, context)) < k
    is_hidden = problem.columns > problem.rows and model.unexplained > settings.much_left
    others = np.argsort(-state.alone, kind="stable")[: None if is_open or is_hidden else 0]
    columns, chance = unique(state.ranking[: 2 * k], others), settings.suggestive
    is_dense = np.sum(state.alone > -math.log(chance)) > 2 * (chance * problem.tested + k)
    raced, steps = race(
        problem, columns, k, model.columns, problem.weights, bool(is_dense), context
    )
    bent = curves(problem, model.leading, np.setdiff1d(raced[:k], model.columns), settings)
    nominees = slopes_of(raced[: 3 * k // 2]) + bent
    return replace(state, raced=raced, steps=state.steps + steps), nominees


def _allowance(state: State, context: Context) -> tuple[Array, Array, float]:
    """For products: the columns by promise, the contrasts of each, and a multiple of the work."""
    model, settings = state.model, context.settings
    columns = unique(model.columns, state.promise)
    levels = np.count_nonzero(state.problem.counts, axis=1)[columns]
    sizes = np.where(levels <= settings.discrete, np.maximum(levels - 1, 1), 1)
    share = model.unexplained if state.pruned.kept else settings.boost
    share *= settings.glance if len(model.columns) == context.k else 1
    return columns, sizes, share / max(len(model.leading), 1)


def _interleaved(lists: list[list[Term]]) -> list[Term]:
    """The best of each list first, since a short table has room for few."""
    return [term for term in chain.from_iterable(zip_longest(*lists)) if term]


STAGES: dict[str, Callable[[State, Context], Nominated]] = {
    "columns": _columns,
    "forward": _forward,
    "curves": _curves,
    "pairs": _pairs,
    "differences": _differences,
    "products": _products,
    "subgroups": _subgroups,
    "spread": _spread,
    "substitutes": _substitutes,
    "race": _race,
}
