"""Which of several targets each kept column serves; or, with no target, which other columns."""

import math

import numpy as np

from minigate.autograd import Array

from ..joint import JointTests
from ..problem import Problem
from ..significance import log_p
from ..terms import Design, Term, incidence, slopes_of
from .source import Source

type Served = dict[int, tuple[int, ...]]  # By a column's position in X, the strongest first.

_LEAST_SHARE = 0.25  # Of a column, for another to stand for it: a correlation of a half.


def targets_served(source: Source, significant: set[int]) -> Served:
    """Those to which it adds significantly, beside the other kept columns.

    A column that is `significant` only for all targets together serves the one it helps most.
    """
    problem, tests, found = source.problem, source.tests, dict[int, tuple[int, ...]]()
    assert problem.several
    assert isinstance(tests, JointTests)
    owners = problem.several.owners
    bar = math.log(max(len(source.kept), 1) * len(owners) / source.settings.level)
    uses = incidence(np.arange(problem.columns), source.model.terms)[source.kept]
    for position, own in zip(problem.positions[source.kept].tolist(), uses, strict=True):
        if own.any():
            each = [own, *(np.arange(len(own)) == at for at in np.flatnonzero(own))]
            evidence = np.max([log_p(*tests.by_response(terms)) for terms in each], axis=0)
            count = max(int(np.sum(evidence > bar)), position in significant)
            found[position] = tuple(dict.fromkeys(owners[np.argsort(-evidence)[:count]].tolist()))
    return found


def columns_served(problem: Problem, kept: Array, terms: list[Term]) -> Served:
    """Each dropped column goes to the kept one that by itself explains most of it."""
    best, owners = np.full(problem.columns, _LEAST_SHARE), np.full(problem.columns, -1)
    for slope in slopes_of(kept):
        own = [slope, *(t for t in terms if t.columns == slope.columns and t.kind == "curve")]
        values = np.hstack([block for _, block in Design(problem, own)])
        basis = np.linalg.qr((values - values.mean(axis=1, keepdims=True)).T).Q
        shares = np.square(problem.values @ basis).sum(axis=1) / problem.rows
        best, owners = np.maximum(best, shares), np.where(shares > best, slope.columns[0], owners)
    owners[kept] = -1
    order, positions = np.argsort(-best, kind="stable"), problem.positions
    return {
        int(positions[at]): tuple(positions[order[owners[order] == at]].tolist()) for at in kept
    }
