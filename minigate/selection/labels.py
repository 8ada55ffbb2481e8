"""The identifier and the date that describe the rows, as candidates themselves.

The search takes what they explain for noise that rows share. Yet it does predict more rows of the
same groups or period, so they are tested afterward, with the rows taken as independent.
"""

import math

import numpy as np

from minigate.stats.structure import sums_by

from .problem import BINS, Problem
from .settings import Settings
from .significance import log_p
from .state import State


def without_identifier(problem: Problem) -> Problem:
    """Beside its groups' means, the effects of other columns would be hard to see.

    It stays if it is in `keep` and has a flag for each level. Else the test allows for the groups.
    """
    if (identifier := problem.structure.identifier) is None or identifier in problem.by_level:
        return problem
    return problem.take(np.flatnonzero(problem.positions != identifier))


def telling_labels(state: State, settings: Settings) -> dict[int, float]:
    """The evidence by position, if the model's errors differ by group, or with the date."""
    problem, model, found = state.problem, state.model, {}
    structure, labels = problem.structure, {}
    groups = None if problem.is_fixed_in_groups else structure.groups
    if structure.identifier is not None and groups is not None:
        labels[structure.identifier] = groups
    if structure.clock is not None and structure.clock in problem.positions:
        at = problem.find(np.array([structure.clock]))[0]
        labels[structure.clock] = problem.bins[at] // (BINS // 32)
    for position, codes in labels.items():
        counts = np.bincount(codes)
        chi_square = np.sum(sums_by(codes, model.errors) ** 2 / np.maximum(counts, 1))
        freedom = max(int(np.count_nonzero(counts)) - 1, 1) * len(model.errors)
        gain = (chi_square - freedom) / model.errors.size * model.unexplained
        evidence = log_p(chi_square, freedom) - math.log(problem.tested)
        if evidence > settings.threshold(problem.rows) and gain > settings.dense_gain:
            found[position] = float(evidence)
    return found
