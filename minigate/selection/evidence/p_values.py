"""p-values and q-values. docs/evidence.md has the null hypotheses and the assumptions."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from minigate.autograd import Array

from ..joint import term_tests
from ..model import Model, fit
from ..pruning import prune, qualifying
from ..terms import Term
from .source import Source


class Significance(NamedTuple):
    p_value: float = 1.0
    q_value: float = 1.0
    is_significant: bool = False  # Beside the surest columns, if not beside all that are kept.


class _PValues(NamedTuple):
    """Each is at least the one before."""

    beside_surest: float
    beside_kept: float
    beside_rivals: float


def significance(
    source: Source, known: Mapping[int, float], level: float
) -> dict[int, Significance]:
    """By position in X. `known` is the adjusted −ln p of columns that other tests have settled.

    `level` is the false discovery rate for `is_significant`.
    """
    positions, is_free = source.problem.positions, ~np.isin(source.kept, source.keep)
    # Each was among the best few of many columns, and its p-value is conditional on that.
    choices, picks = math.log(source.problem.tested), math.log(max(int(is_free.sum()), 1))
    surest = _beside_the_surest(source)

    def p_values(column: int) -> _PValues:
        if positions[column] in known:
            return _PValues(*[_p(known[positions[column]] + picks)] * 3)
        if column in source.keep:
            return _PValues(*[_p(_evidence(source, source.model, column, []))] * 3)
        if (first := _p(surest.get(column, -math.inf) + picks)) == 1:
            return _PValues(1.0, 1.0, 1.0)
        model = _under_the_null(source, column)
        second = max(first, _p(_evidence(source, model, column, []) - choices + picks))
        return _PValues(first, second, max(second, _against_rivals(source, model, column)))

    found = dict[int, Significance]()
    for family in source.kept[is_free].tolist(), source.kept[~is_free].tolist():
        tests = [*map(p_values, family)]
        strict = q_values(np.array([each.beside_rivals for each in tests])).tolist()
        lenient = q_values(np.array([each.beside_surest for each in tests])).tolist()
        for column, each, q_value, least in zip(family, tests, strict, lenient, strict=True):
            found[int(positions[column])] = Significance(each.beside_kept, q_value, least <= level)
    return found


def q_values(p_values: Array) -> Array:
    """Benjamini and Hochberg's."""
    order, found = np.argsort(p_values), np.empty(len(p_values))
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    found[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return np.maximum(found, p_values)  # Against rounding.


def _p(evidence: float) -> float:
    return math.exp(-max(evidence, 0))


def _beside_the_surest(source: Source) -> dict[int, float]:
    """Each column's adjusted −ln p, beside only those that pass the search's own strict test.

    Columns that were picked by luck lower the estimate of the noise, and so flatter each other.
    For that reason too, a set that passes gives each of its columns the evidence of its weakest.
    """
    problem, terms, settings = source.problem, source.model.terms, source.settings
    among = {*(source.kept if source.strict is None else source.strict), *source.keep}
    some = [each for each in terms if {*each.columns} <= among]
    model = source.model if some == terms else fit(problem, some, settings)
    search = problem, model, some, source.keep, len(source.kept), settings
    surest, found = prune(*search), dict[int, float]()
    for pruned, *_ in qualifying(*search):
        if len(pruned.kept) <= len(surest.kept):
            weakest = min(pruned.kept.values(), default=0) - pruned.step_up
            found |= {at: max(weakest, found.get(at, -math.inf)) for at in pruned.kept}
    model, settled = fit(problem, surest.terms, settings), {*surest.kept, *source.keep.tolist()}
    for column in set(source.model.columns.tolist()) - settled:
        own = [each for each in terms if column in each.columns]
        # The search's own tail, whose margin allows for tests that are only approximate.
        evidence = _evidence(source, model, column, [], is_exact=False)
        found[column] = evidence - math.log(problem.tested)
        if any({*each.columns} - settled - {column} for each in own):  # Its partner was picked too.
            found[column] = min(found[column], surest.dropped.get(column, -math.inf))
    return found


def _under_the_null(source: Source, column: int) -> Model:
    """A logistic or Cox model is fitted without the column, as Wald's test would overstate."""
    if source.model.variances is None:
        return source.model
    others = [each for each in source.model.terms if column not in each.columns]
    return fit(source.problem, others, source.settings)


def _evidence(
    source: Source, model: Model, column: int, more: list[Term], is_exact: bool = True
) -> float:
    """For a column's terms together, or for the best by itself, beside the model's and `more`."""
    own = [each for each in source.model.terms if column in each.columns]
    terms = [*dict.fromkeys([*own, *model.terms, *more])]
    if not own:
        return -math.inf
    tests = term_tests(source.problem, model, terms, source.settings, is_exact)
    best = float(tests.evidence()[: len(own)].max())
    return max(best, tests.joint(np.arange(len(terms)) < len(own))) if own[1:] else best


def _against_rivals(source: Source, model: Model, column: int) -> float:
    """The p-value that it adds nothing to the dropped columns that could best take its place.

    It may have won that place by luck, so this is multiplied by the number that competed.
    """
    problem, settings, rivals = source.problem, source.settings, source.rivals(column)
    rivals = rivals[~problem.copies(np.array([column]), rivals)[0]][: settings.rivals]
    if not len(rivals):
        return 0.0
    spare = problem.effective_size - len(source.model.terms) - settings.spare_rows
    more = [each for rival in rivals.tolist() for each in source.swapped(column, rival)]
    evidence = _evidence(source, model, column, more[: max(int(spare / 2), 1)])
    return _p(evidence - math.log(len(rivals) + 1))
