"""What the stages of the search read, and what they hand on."""

from dataclasses import dataclass

import numpy as np

from minigate.autograd import Array

from .budget import GateKind
from .joint import term_tests
from .model import Model, fit
from .problem import Problem, unique
from .pruning import Pruned
from .settings import Settings
from .terms import Term, incidence
from .trace import Round


@dataclass(frozen=True)
class Context:
    """What stays the same throughout a search."""

    k: int | None
    keep: Array
    kind: GateKind
    settings: Settings
    rng: np.random.Generator


@dataclass(frozen=True)
class State:
    problem: Problem
    model: Model  # Of the columns in `keep` and the significant ones.
    pruned: Pruned  # The evidence from the last round.
    promise: Array  # All columns, best first by their last screen.
    alone: Array  # The −ln p of each column in the first screen.
    raced: Array  # The columns of the last race, best first.
    rival: float = 0.0  # The evidence for the best single column that was left out.
    rounds: tuple[Round, ...] = ()
    steps: int = 0  # Of training.

    @property
    def ranking(self) -> Array:
        """The model's columns, and then the others by their last test or screen."""
        return unique(self.model.columns, np.array([*self.pruned.dropped][::-1]), self.promise)


def start(problem: Problem, terms: list[Term], settings: Settings) -> State:
    none, model = np.arange(0), fit(problem, terms, settings)
    return State(problem, model, Pruned(terms, {}, {}), np.arange(problem.columns), none, none)


def secure(state: State, context: Context) -> Array:
    """The columns that no race can displace, since a network may not see what they do.

    Those are `keep` and the significant ones. If k forces a close choice, they are only the clear
    leaders whose gain is not mostly their own slope's, such as factors of a product.
    """
    problem, model, settings = state.problem, state.model, context.settings
    evidence = np.array([state.pruned.kept.get(at, np.inf) for at in model.columns.tolist()])
    is_clear = evidence > settings.clear_lead * state.rival
    if state.rival < settings.threshold(problem.rows) or is_clear.all():
        return unique(context.keep, model.columns)
    tests = term_tests(problem, model, model.terms, settings)
    gains = np.array([tests.joint_gain(each) for each in incidence(model.columns, model.terms)])
    slopes = np.square(problem.values[model.columns] @ problem.responses.T / problem.rows)
    is_hidden = slopes.mean(axis=1) < settings.alone_share * gains
    return unique(context.keep, model.columns[is_clear & is_hidden])
