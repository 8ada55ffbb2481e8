"""How often half of the rows choose each column, and how often is enough."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minigate.autograd import Array
from minigate.selection import Problem
from minigate.stats.tails import vote_tails

_SAMPLED = 300  # Columns, to estimate how many are not near copies.
_THRESHOLDS = 0.0, 0.9
# Long selections give hundreds of columns a few votes, and the seed would decide among those.
_DENSE_THRESHOLDS = 0.5, 0.75


@dataclass(frozen=True)
class Tally:
    frequencies: Array  # For each column, with its near copies.
    ranking: Array
    kept: int
    threshold: float
    bound: float  # On the expected number of false picks.


def tally(
    problem: Problem,
    selections: Sequence[Array],
    shadows: int,
    unseen: int,
    max_false: float,
    is_dense: bool,
) -> Tally:
    """Each selection lists what one half kept, best first. Shadows are numbered after the columns.

    `unseen` columns could have been chosen too, but are not in the problem.
    """
    columns, halves, field = problem.columns, len(selections), _distinct(problem) + unseen
    leader = np.append(_leaders(problem, selections), columns + np.arange(shadows))
    pooled = [np.array(list(dict.fromkeys(leader[selection])), np.intp) for selection in selections]

    def votes_within(longest: int) -> Array:
        return _count([selection[:longest] for selection in pooled], len(leader))

    def bounds(longest: int) -> Array:
        """A useless column is chosen no more than the average one, nor than a shadow may be."""
        votes = votes_within(longest)
        average = max(votes.sum() / halves, 1) / (field + shadows)
        shadow = (math.sqrt(votes[columns:].sum() + 1) + 1) ** 2 / (halves * shadows)
        return field * vote_tails(min(average, shadow, 1), halves // 2)

    # With selections too long, not even the highest threshold would meet the bound. Cut them.
    lowest, highest = _DENSE_THRESHOLDS if is_dense else _THRESHOLDS
    lengths, most = range(1, max(map(len, pooled)) + 1), int(highest * halves)
    longest = max(1, bisect_left(lengths, True, key=lambda n: bool(bounds(n)[most] > max_false)))
    votes, expected = votes_within(longest)[:columns], np.append(bounds(longest), 0)
    needed = max(1, math.ceil(lowest * halves), int(np.argmax(expected <= max_false)))

    # A near copy that is mostly chosen beside its leader is no mere substitute for it.
    beside = _count([b[np.isin(leader[b], b)] for b in selections], len(leader))[:columns]
    shared = votes[leader[:columns]]
    is_kept = (votes >= needed) | ((shared >= needed) & (beside >= max(needed, halves / 2)))
    # Of columns with equal votes, the one that stood higher on its selections comes first.
    places = np.concatenate([np.arange(1, len(selection) + 1) for selection in selections])
    points = np.bincount(np.concatenate(selections), 1 / places, len(leader))[:columns]
    ranking = np.lexsort([-points, -np.where(is_kept, shared, votes), ~is_kept])
    return Tally(
        shared / halves, ranking, int(is_kept.sum()), needed / halves, float(expected[needed])
    )


def _count(selections: Sequence[Array], columns: int) -> Array:
    return np.bincount(np.concatenate(selections), minlength=columns)


def _leaders(problem: Problem, selections: Sequence[Array]) -> Array:
    """For each column, the near copy with the most votes: as a rule, itself."""
    leader, votes = (
        np.arange(problem.columns),
        _count(selections, problem.columns)[: problem.columns],
    )
    voted = np.argsort(-votes, kind="stable")[: np.count_nonzero(votes)]
    is_led = np.zeros(problem.columns, bool)
    for column in voted:
        if not is_led[column]:
            copies = problem.copies(slice(None), column[None])[:, 0] & ~is_led
            leader[copies], is_led[copies] = column, True
    return leader


def _distinct(problem: Problem) -> float:
    """The number of columns, with each set of near copies counted once."""
    sample = np.unique(np.linspace(0, problem.columns, _SAMPLED, endpoint=False).astype(np.intp))
    sample = sample[: problem.columns]
    copies = problem.copies(slice(None), sample).sum(axis=0)
    return float(problem.columns * np.sum(1 / copies) / max(len(sample), 1))
