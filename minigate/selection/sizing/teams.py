"""Slopes that are each too weak to prove, and are proven together."""

import numpy as np
from scipy.special import gammaln

from minigate.autograd import Array
from minigate.selection.inputs.problem import Problem, unexplained, unique
from minigate.selection.scanning import scans
from minigate.selection.scanning.surprise import directions, is_tame, surprise
from minigate.stats.ranks import slices

_PARTS = 8
_EXCHANGES = 6


def proven_team(problem: Problem, members: Array, squad: Array, bar: float) -> Array:
    """The columns, drawn from this squad or its challengers, that best add to the members.

    They must fit better than the best of all teams of their size would by chance.
    """
    parts = directions(problem.target, _PARTS)
    # A few rare flags could each fit one odd row.
    parts_of = slices(problem.columns, problem.rows)
    is_fair: Array = np.concatenate([is_tame(problem.values[block]) for block in parts_of])
    is_fair[members] = False
    squad = squad[is_fair[squad]]
    best, best_surprise, size = squad[:0], bar, len(squad)
    record = -np.inf
    for _ in range(_EXCHANGES if size else 0):
        order, surprises = _eliminate(problem, parts, members, squad)
        if surprises[size - 1] <= record:
            break
        record = surprises[size - 1]
        if surprises[:size].max() > best_surprise:
            best, best_surprise = order[: surprises[:size].argmax() + 1], surprises[:size].max()
        known = unique(members, order[: (2 * size + 2) // 3])
        residual = unexplained(parts.T, problem.values[known].T)
        slopes = scans.quick(problem, residual, known, work=0)[0]
        squad = unique(order[:size], np.argsort(-slopes)[: (size + 1) // 2])
        squad = squad[is_fair[squad]]
    return best


def _eliminate(problem: Problem, parts: Array, members: Array, squad: Array) -> tuple[Array, Array]:
    """The squad, best first, by backward elimination; and the surprise of each leading team."""
    both = np.vstack([problem.values[squad], parts]).T
    both = unexplained(both, problem.values[members].T).astype(np.float64)
    values, target = both[:, : len(squad)], both[:, len(squad) :]
    inverse = np.linalg.inv(values.T @ values + 1e-6 * problem.rows * np.eye(len(squad)))
    coefficients = inverse @ (values.T @ target)
    whole = np.square(target).sum(axis=0) + 1e-3 * problem.rows
    errors = [whole - np.sum(coefficients * (values.T @ target), axis=0)]
    left, dropped = np.arange(len(squad)), []
    while len(left):
        losses = coefficients**2 / np.diag(inverse)[:, None]
        at = (losses / errors[-1]).sum(axis=1).argmin()
        errors.append(errors[-1] + losses[at])
        dropped.append(left[at])
        pull, stay = inverse[:, at] / inverse[at, at], np.arange(len(left)) != at
        coefficients = (coefficients - np.outer(pull, coefficients[at]))[stay]
        inverse, left = (inverse - np.outer(pull, inverse[at]))[stay][:, stay], left[stay]

    sizes, field = np.arange(1, len(squad) + 1), problem.tested - len(members)
    # Bartlett's form of the likelihood ratio, which is close to chi-square even with few rows.
    rows = problem.rows - len(members) - (sizes + len(parts) + 3) / 2
    statistic = rows * np.log(whole / errors[-2::-1]).sum(axis=1)
    teams = gammaln(field + 1) - gammaln(sizes + 1) - gammaln(field - sizes + 1)
    return squad[dropped[::-1]], surprise(statistic, sizes * len(parts), 1) - teams
