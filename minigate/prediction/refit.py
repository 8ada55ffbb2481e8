"""Trains a predictor on the kept columns: a few members, each stopped by held-out rows of its own.

Half of them correct a ridge regression, and so are never far behind it. The others are plain
networks, whose errors differ, and which are left out if they would spoil the mean.
"""

import math

import numpy as np

from minigate.autograd import Array
from minigate.encoding import Data
from minigate.nn import MLP

from .corrections import Corrected, Schedule, Trainer
from .encoding import Encoder, Inputs
from .lesson import MOST_ROWS, Lesson
from .linear import Linear, ridges
from .predictor import Predictor

_FOLDS = 3
_SCHEDULE = Schedule(steps=800, steps_per_check=20, patience=8, progress=0)
_MOST_CHECKED = 2000  # Rows.
_TOLERANCE = 1.02  # Of the held-out loss. The folds are too small to show a lesser harm.


def refit(data: Data, rng: np.random.Generator, effort: float = 1) -> Predictor:
    """Learn to predict the target from all columns."""
    lesson = Lesson.learn(data, max(3000, round(MOST_ROWS * effort)), rng)
    X, ending = lesson.X, (lesson.baseline, lesson.task, lesson.target_scale)
    if not X.shape[1]:
        return Predictor(lesson.number, Encoder.learn(X, 0), (), *ending)
    layout, (choices,) = Inputs.learn(X, [np.arange(X.shape[1])])
    inputs, schedule = (
        layout(X),
        _SCHEDULE._replace(steps=max(200, round(_SCHEDULE.steps * effort))),
    )
    outputs = len(lesson.baseline)
    nothing = Linear(
        np.arange(0), np.zeros((0, outputs), np.float32), np.zeros(outputs, np.float32)
    )

    def trained(linear: Linear, seen: Array, held: Array) -> tuple[Corrected, Array, float]:
        model = Corrected(linear, np.ones(len(seen), np.float32))
        checked = np.flatnonzero(held)[:_MOST_CHECKED]
        trainer = Trainer([model], inputs, seen, lesson, held, checked, rng)
        trainer.run(schedule, np.arange(1))
        model.network = model.network or trainer.network  # Then it is not trusted at all.
        return model, seen, trainer.least[0]

    members, losses, views = [], np.zeros(2), choices
    for fold in np.unique(lesson.folds)[: math.ceil(_FOLDS * min(effort, 1))]:
        held = lesson.folds == fold
        # Curves help with sharp effects and blur smooth ones, so the first fold tries both ways.
        plain = min((trained(nothing, each, held) for each in views), key=lambda each: each[2])
        views = [plain[1]]
        linear = ridges(inputs, [choices], lesson, held)[0]
        members += [trained(linear, plain[1], held), plain]
        first, second = (model(inputs[:, held], seen) for model, seen, _ in members[-2:])
        target = lesson.target[held].astype(np.float32)
        losses += [lesson.held_out_loss(each, target) for each in (first, (first + second) / 2)]
    members = members if losses[1] < _TOLERANCE * losses[0] else members[::2]
    if not any(len(x) > len(choices[0]) for m, seen, _ in members for x in (seen, m.linear.inputs)):
        layout = layout.without_curves()
    networks, slopes = zip(*(_spread_out(m, seen, layout) for m, seen, _ in members), strict=True)
    intercepts = np.array([[model.linear.intercept] for model, *_ in members])
    linears = np.array(slopes), intercepts
    return Predictor(lesson.number, layout.encode, networks, *ending, *linears, lesson.least)


def _spread_out(model: Corrected, seen: Array, layout: Inputs) -> tuple[MLP, Array]:
    """The network and the slopes, with zeros for those of the encoder's inputs that they lack."""
    network = model.network
    assert network
    width, places, outputs = layout.encode.width, layout.places, len(model.linear.intercept)
    first = np.zeros((width + outputs, network.biases[0].size), np.float32)
    first[np.append(places[seen], width + np.arange(outputs))] = network.weights[0].data
    network.weights[0].data = first
    for last in network.weights[-1], network.biases[-1]:
        last.data = last.data * model.trust
    slopes = np.zeros((width, outputs), np.float32)
    slopes[places[model.linear.inputs]] = model.linear.slopes
    return network, slopes
