"""Stability selection: how often half of the rows choose each column, and how often is enough."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minigate.autograd import Array
from minigate.nn.correlated import NEAR_COPY
from minigate.stats.tails import vote_tails

from .problem import Problem

_FIRST_SHARE = 0.2  # Of the bound.
_SAMPLED = 300  # Columns, to estimate how many are not near copies.


@dataclass(frozen=True)
class Tally:
    """Near copies share their votes. The one that got the most speaks for them."""

    frequencies: Array  # For each column.
    ranking: Array  # Those that speak for a set come first.
    kept: int
    threshold: float
    bound: float  # On the expected number of false picks.


def tally(problem: Problem, ballots: Sequence[Array], max_false: float) -> Tally:
    """Each ballot lists what one half-sample kept, best first. They come in complementary pairs."""
    field, own_votes = _distinct(problem), _votes(ballots, problem.columns)
    speaker = _speakers(problem, own_votes)
    ballots = [np.array(list(dict.fromkeys(speaker[ballot])), np.intp) for ballot in ballots]

    # The bound takes every vote for one that a useless column might have had. So the columns that
    # pass a far stricter bound are set aside first, and the rest are counted without them.
    votes, needed, strict = _count(ballots, problem.columns, field, _FIRST_SHARE * max_false)
    is_sure, rest = votes >= needed, field - np.count_nonzero(votes >= needed)
    shorter = [ballot[~is_sure[ballot]] for ballot in ballots]
    votes, then_needed, bound = _count(shorter, problem.columns, max(rest, 1), max_false - strict)
    votes[is_sure] = _votes(ballots, problem.columns)[is_sure]
    is_kept = is_sure | (votes >= then_needed)
    # Of columns with equal votes, the one that stood higher on its ballots comes first.
    places = np.concatenate([np.arange(1, len(ballot) + 1) for ballot in ballots])
    points = np.bincount(np.concatenate(ballots), 1 / places, problem.columns)
    return Tally(
        frequencies=votes[speaker] / len(ballots),
        ranking=np.lexsort([-points, -votes, ~is_kept]),
        kept=int(is_kept.sum()),
        threshold=min(needed, then_needed) / len(ballots),
        bound=strict + bound,
    )


def _count(
    ballots: Sequence[Array], columns: int, field: float, max_false: float
) -> tuple[Array, int, float]:
    """Each column's votes, how many are needed, and the bound on false picks at that number."""
    pairs = len(ballots) // 2

    def bounds(longest: int) -> Array:
        mean = sum(len(ballot[:longest]) for ballot in ballots) / len(ballots)
        # At least one vote for each ballot, or on pure noise a single vote would be enough.
        return field * vote_tails(min(max(mean, 1) / field, 1), pairs)

    # With ballots too long, not even nine votes in ten would meet the bound. Cut them short.
    lengths, most_votes = range(1, max(map(len, ballots)) + 1), int(1.8 * pairs)
    longest = max(
        1, bisect_left(lengths, True, key=lambda n: bool(bounds(n)[most_votes] > max_false))
    )
    expected = np.append(bounds(longest), 0)
    needed = max(1, int(np.argmax(expected <= max_false)))
    votes = _votes([ballot[:longest] for ballot in ballots], columns)
    return votes, needed, float(expected[needed])


def _votes(ballots: Sequence[Array], columns: int) -> Array:
    return np.bincount(np.concatenate(ballots), minlength=columns)


def _speakers(problem: Problem, votes: Array) -> Array:
    """For each column, the near copy with the most votes: as a rule, itself."""
    speaker = np.arange(problem.columns)
    voted = np.argsort(-votes, kind="stable")[: np.count_nonzero(votes)]
    for column in problem.without_copies(voted, len(voted))[::-1]:
        speaker[problem.overlaps(slice(None), column[None])[:, 0] > NEAR_COPY] = column
    return speaker


def _distinct(problem: Problem) -> float:
    """The number of columns, with each set of near copies counted once."""
    sample = np.unique(np.linspace(0, problem.columns - 1, _SAMPLED).astype(np.intp))
    copies = (problem.overlaps(slice(None), sample) > NEAR_COPY).sum(axis=0)
    return float(problem.columns * np.mean(1 / copies))
