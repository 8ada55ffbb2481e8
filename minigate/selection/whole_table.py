"""A tall table is searched on a sample. Effects too faint for it are then sought in all rows."""

from dataclasses import replace

import numpy as np

from minigate.autograd import Array
from minigate.encoding import Data, components, without_copies

from .problem import encode
from .screening.tall import all_rows
from .search import search
from .state import Context, State, start


def on_all_rows(data: Data, sampled: State, context: Context) -> tuple[State, Context] | None:
    """If the whole table shows more than its sample did, search those few columns on all rows."""
    (rows, weights), sample = without_copies(data), sampled.problem
    stages = "columns", "pairs", "substitutes"
    settings = replace(
        context.settings,
        stages=stages,
        rounds=context.settings.tall_rounds,
        quick_work=0,
        product_work=0,
    )

    def started(positions: Array) -> State:
        problem = encode(data, np.sort(positions), rows, weights, np.array(sample.by_level))
        terms = [term.moved(sample, problem) for term in sampled.model.terms]
        return start(problem, terms, settings)

    known = sample.positions[sampled.model.columns]
    model = started(known).model
    leading = components(model.residuals.T, 3) if model.covariance else model.leading
    residuals = np.zeros((len(leading), len(data.y)), np.float32)
    residuals[:, rows] = leading
    found = all_rows(data, residuals, known, settings)
    found[known] = 0
    if sample.structure.identifier is not None:
        found[sample.structure.identifier] = 0
    if not (count := np.sum(found > settings.threshold(len(rows)))):
        return None
    state = started(np.append(known, np.argsort(-found)[: min(count, settings.tall_finds)]))
    keep = state.problem.find(sample.positions[context.keep])
    context = replace(context, keep=keep, settings=settings)
    return search(state, context), context
