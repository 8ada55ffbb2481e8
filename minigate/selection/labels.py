"""The identifier and the date that describe the rows, as candidates themselves.

The search takes what they explain for noise that rows share. Yet it does predict more rows of the
same groups or period, so they are tested afterward, with the rows taken as independent.
"""

import math

import numpy as np

from minigate.stats.structure import sums_by

from .problem import BINS
from .settings import Settings
from .significance import log_p
from .state import State


def telling_labels(state: State, settings: Settings) -> list[int]:
    """Their positions, if the working model's errors differ by group, or with the date."""
    problem, model, found = state.problem, state.model, []
    structure = problem.structure
    for position in structure.identifier, structure.clock:
        if position is None or position not in problem.positions:
            continue
        codes = problem.bins[problem.find(np.array([position]))[0]] // (BINS // 32)
        codes = (
            codes if position == structure.clock or structure.groups is None else structure.groups
        )
        counts = np.bincount(codes)
        chi_square = np.sum(sums_by(codes, model.errors) ** 2 / np.maximum(counts, 1))
        freedom = max(int(np.count_nonzero(counts)) - 1, 1) * len(model.errors)
        gain = (chi_square - freedom) / model.errors.size * model.unexplained
        evidence = log_p(chi_square, freedom) - math.log(problem.tested)
        if evidence > settings.threshold(problem.rows) and gain > settings.dense_gain:
            found.append(position)
    return found
