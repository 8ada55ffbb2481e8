"""A column may owe its proof to luck, or to resembling others. Here it is tested beside them."""

import math
from dataclasses import replace

import numpy as np

from minigate.autograd import Array
from minigate.selection.inputs.problem import Problem, unexplained
from minigate.selection.racing.finish import Finish
from minigate.selection.scanning import scans

RELATED = 0.5  # A correlation at which one column may be mistaken for another.
_DEPENDENT = 0.1  # The share of a column that the others explain, beyond chance.
_MOST_RELATIVES = 8
_WORK = 1e8
_EXACT = 0.005  # The share of the target that is left.
_CLEARLY_LESS = 0.75


def needless(finish: Finish, members: Array, suspects: Array, credits: Array, bar: float) -> Array:
    """The suspects that add nothing to the other members. They go one by one, the weakest first.

    `credits` are added to the surprises of slopes.
    """
    problem, left = finish.problem, members
    while len(suspects):
        slopes = scans.joint_slopes(problem, left, wary=False) + credits[left]
        suspects = np.intersect1d(suspects, left[slopes <= bar])
        cases = np.array([_case(finish, left[left != each], each, credits) for each in suspects])
        if cases.min(initial=np.inf) > bar:
            break
        left = left[left != suspects[cases.argmin()]]
        suspects = suspects[cases <= bar]
    return np.setdiff1d(members, left)


def dependent(problem: Problem, members: Array) -> Array:
    """The members for which the others could, in part, stand in."""
    values = problem.values[members].astype(np.float64)
    inverse = np.linalg.inv(values @ values.T / problem.rows + 1e-6 * np.eye(len(members)))
    return np.asarray(members[1 - 1 / np.diag(inverse) > _DEPENDENT + len(members) / problem.rows])


def hangers_on(problem: Problem, members: Array) -> Array:
    """If the first members all but fit the target: later ones that resemble others and add little.

    With next to no noise, the slightest misfit of a network would prove such columns.
    """

    def left(columns: Array) -> float:
        return problem.share_of_target(problem.additive_residual(columns))

    if len(members) < 2 or left(members) > _EXACT:
        return members[:0]
    count = next(n for n in range(1, len(members) + 1) if left(members[:n]) <= _EXACT)
    needed, suspects = members[:count], dependent(problem, members)
    for column in members[count:]:
        if column not in suspects or left(np.append(needed, column)) < _CLEARLY_LESS * left(needed):
            needed = np.append(needed, column)
    return np.setdiff1d(members, needed)


def exchanged(finish: Finish, members: Array, suspects: Array) -> Array:
    """The members, with each suspect replaced by a relative that adds clearly more to the rest."""
    problem, members = finish.problem, members.copy()
    for column, likeness in zip(suspects, problem.overlaps(suspects, slice(None)), strict=True):
        likeness[members] = 0
        relatives = np.argsort(-likeness)[: min(np.sum(likeness > RELATED), _MOST_RELATIVES)]
        if len(relatives):
            others, rivals = members[members != column], np.append(column, relatives)
            surprises = _beside(finish, others, problem.take(np.append(others, rivals))).max(axis=0)
            surprises[0] += 1
            members[members == column] = rivals[surprises.argmax()]
    return members


def _case(finish: Finish, others: Array, column: int, credits: Array) -> float:
    """The surprise of what is new in this column, as if all columns had been scanned."""
    few = finish.problem.take(np.append(others, column))
    novelty = unexplained(few.values[-1:].T, few.values[:-1].T).T
    few = replace(few, values=np.vstack([few.values[:-1], novelty / (novelty.std() + 1e-6)]))
    slope, shape, pair = _beside(finish, others, few)[:, 0]
    unscanned = math.log(finish.problem.tested / few.columns)
    return float(max(slope + credits[column], shape, pair - unscanned) - unscanned)


def _beside(finish: Finish, others: Array, few: Problem) -> Array:
    """The surprises of the columns that follow `others` in `few`, against what those leave."""
    residual = unexplained(finish.residual(others), few.values[: len(others)].T)
    return scans.quick(few, residual, np.arange(len(others)), _WORK)[:, len(others) :]
