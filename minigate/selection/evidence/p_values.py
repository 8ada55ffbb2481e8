"""p-values and q-values. docs/evidence.md has the null hypotheses and the assumptions."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from minigate.autograd import Array

from ..pruning import prune
from ..significance import Tests
from ..terms import incidence
from .source import Source


class Significance(NamedTuple):
    p_value: float = 1.0
    q_value: float = 1.0
    is_significant: bool = False  # Beside the other significant columns, if not beside all kept.


def significance(source: Source, known: Mapping[int, float]) -> dict[int, Significance]:
    """By position in X. `known` is the adjusted −ln p of columns that other tests have settled."""
    problem, model, settings = source.problem, source.model, source.settings
    kept, positions = source.kept, problem.positions[source.kept].tolist()
    is_free = ~np.isin(kept, source.keep)
    uses, found = (
        incidence(np.arange(problem.columns), model.terms)[kept],
        dict[int, Significance](),
    )
    beside_all = np.array([_evidence(source.tests, own) for own in uses])
    # A selection of noise fits its own rows well, so columns are also tested with only those
    # beside them that backward elimination leaves.
    lenient = settings.for_fdr(settings.fdr)
    pruned = prune(problem, model, model.terms, source.keep, len(kept), lenient)
    beside_few = np.array([pruned.kept.get(at, -np.inf) - pruned.step_up for at in kept.tolist()])
    choices, picks = math.log(problem.tested), math.log(max(int(is_free.sum()), 1))
    ceiling = -math.log(lenient.level) - picks
    for at, column in enumerate(kept.tolist()):
        if column in pruned.dropped:
            beside_few[at] = min(pruned.dropped[column], ceiling)
    beside_few, beside_all = (
        np.where(is_free, beside_few, beside_all),
        beside_all - choices * is_free,
    )
    for at, position in enumerate(positions):
        if position in known:
            beside_few[at] = beside_all[at] = max(beside_all[at], known[position])

    # Each was among the best few of many columns, and its p-value is conditional on that.
    allowance = is_free * (picks - settings.shape_cost)
    few, both = (_p(each + allowance) for each in (beside_few, np.minimum(beside_few, beside_all)))
    contested = both.copy()
    for at in np.flatnonzero(is_free & (both < 1)).tolist():
        if positions[at] not in known:
            contested[at] = max(both[at], _against_rivals(source, int(kept[at])))
    for family in is_free, ~is_free:
        level = max(settings.named_level, settings.fdr or 0)
        figures = both[family], q_values(contested[family]), q_values(few[family]) <= level
        records = map(Significance, *(each.tolist() for each in figures), strict=True)
        found |= dict(zip(problem.positions[kept[family]].tolist(), records, strict=True))
    return found


def q_values(p_values: Array) -> Array:
    """Benjamini and Hochberg's."""
    order, found = np.argsort(p_values), np.empty(len(p_values))
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    found[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return np.maximum(found, p_values)  # Against rounding.


def _p(evidence: Array) -> Array:
    return np.asarray(np.exp(-np.maximum(evidence, 0)))


def _evidence(tests: Tests, own: Array) -> float:
    """For a column's terms together, or for the best by itself. Each pays its costs."""
    if not own.any():
        return -math.inf
    best = float(tests.evidence()[own].max())
    return max(best, tests.joint(own)) if own.sum() > 1 else best


def _against_rivals(source: Source, column: int) -> float:
    """The p-value that it adds nothing to the dropped columns that could best take its place.

    It may have won that place by luck, so this is multiplied by the number that competed.
    """
    problem, model, rivals = source.problem, source.model, source.rivals(column)
    rivals = rivals[~problem.copies(np.array([column]), rivals)[0]][: source.settings.rivals]
    spare = problem.effective_size - len(model.terms) - source.settings.spare_rows
    extra = [each for rival in rivals.tolist() for each in source.swapped(column, rival)]
    if not extra:
        return 0.0
    terms = model.terms + extra[: max(int(spare / 2), 1)]
    own = np.array([column in each.columns for each in terms])
    evidence = _evidence(Tests(problem, model, terms, source.settings), own)
    return float(_p(np.array(evidence - math.log(len(rivals) + 1))))
