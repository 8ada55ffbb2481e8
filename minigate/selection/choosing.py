"""Held-out rows choose among sets of columns, where significance leaves the choice open."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress, islice

import numpy as np

from minigate.autograd import Array
from minigate.encoding import components
from minigate.nn.tasks import TWO_CLASSES
from minigate.work import Runner, seeds

from .filling import LeastSquares
from .gating import race
from .joint import term_tests
from .model import fit
from .problem import Problem, unique
from .pruning import by_importance
from .screening.columns import dense_signal
from .settings import Settings
from .significance import log_p
from .state import Context, State, secure
from .subsets import MASKS, folds, train, training_weights
from .terms import Term, columns_of, incidence

Fold = tuple[Array, int]  # The rows that are held out, and a seed.


@dataclass(frozen=True)
class Choice:
    ranking: Array  # Best first.
    size: int  # How many of those are kept.
    unexplained: float  # On held-out rows, if any were.
    steps: int = 0
    stage: str = "held-out rows"


def best_k(state: State, context: Context, runner: Runner, k: int) -> Choice | None:
    """The better of the race's k columns and the working model's."""
    problem, settings = state.problem, context.settings
    if len(fixed := secure(state, context)) >= k:
        return None
    rankings = [unique(fixed, each, state.promise) for each in (state.raced, state.ranking)]
    pool = unique(*(each[:k] for each in rankings))
    # Both sets were picked on all rows. Among few rows, that would flatter the model's most.
    if len(pool) == k or settings.is_scarce(problem.rows, problem.columns, k):
        return Choice(rankings[0], k, state.model.unexplained, stage="race")
    sets = np.array([np.isin(pool, each[:k]) for each in rankings])
    task = partial(_by_set, pool, sets, settings)
    by_fold, steps = zip(*runner.map("folds", task, _seeded_folds(problem, context)), strict=True)
    loss = np.hstack(by_fold).mean(axis=1)
    return Choice(rankings[loss.argmin()], k, float(loss.min()), sum(steps))


def by_variance(state: State, context: Context, k: int | None) -> Choice:
    """For several targets, the k columns that explain most; or the fewest that explain enough."""
    problem, settings = state.problem, context.settings
    regression = LeastSquares(problem, state.model)
    ranking, left = list[int](), [1.0]
    for column in _one_by_one(regression, state, context):
        ranking.append(column)
        left.append(regression.unexplained)
        is_enough = len(ranking) == k if k else left[-1] <= 1 - settings.explained
        if is_enough and len(ranking) >= len(context.keep):
            break
    # With too few rows, more columns would only seem to explain enough.
    size = k or max(int(np.argmin(left)), len(context.keep))
    if size < len(ranking):
        return Choice(unique(np.array(ranking), state.ranking), size, left[size], stage="variance")
    for old, new in islice(iter(partial(regression.exchange, ranking), None), settings.exchanges):
        ranking[ranking.index(old)] = new
    unexplained = regression.unexplained
    ranking += islice(iter(regression.add_best, None), min(size, settings.most_searched))
    return Choice(unique(np.array(ranking), state.ranking), size, unexplained, stage="variance")


def _one_by_one(regression: LeastSquares, state: State, context: Context) -> Iterator[int]:
    """Adds the model's columns with their terms, best first; and then the best of the others."""
    problem, model, settings = state.problem, state.model, context.settings
    shapes = [each for each in model.terms if each.kind != "slope"]
    shapes = _weighty_shapes(state, settings) if problem.is_reconstruction else shapes
    fixed, seen = unique(context.keep, columns_of(shapes)), set[int]()
    for column in unique(context.keep, by_importance(problem, model, settings)).tolist():
        seen.add(column)
        own = [each for each in shapes if column in each.columns and {*each.columns} <= seen]
        regression.add(column, own, column in fixed)
        yield column
    yield from iter(regression.add_best, None)


def _weighty_shapes(state: State, settings: Settings) -> list[Term]:
    """A column whose curves and products add little is judged by its slope, as others are."""
    model = state.model
    tests = term_tests(state.problem, model, model.terms, settings)
    bends = incidence(model.columns, model.terms) & ~tests.is_slope
    gains = np.array([tests.joint_gain(each) for each in bends])
    is_kept = bends[gains > settings.least_gain].any(axis=0) | tests.is_fixed
    return [*compress(model.terms, is_kept)]


def best_size(state: State, context: Context, runner: Runner) -> Choice | None:
    """More than the significant columns, if the signal is dense: many others each help a little.

    A joint test must hint at that, and large sets must then predict better on held-out rows.
    """
    problem, model, settings = state.problem, state.model, context.settings
    # With a rare class, about four rows for each of its members hold the evidence.
    peak = np.abs(problem.responses[0]).max() if problem.task == TWO_CLASSES else 0
    rows = problem.rows / max(peak**2 / 4, 1)
    known, caution = model.columns, (settings.dense_rows / rows) ** 2
    needed = settings.dense_evidence + caution
    if len(known) == problem.columns or model.unexplained < settings.dense_gain:
        return None
    base = model
    if 0 < sum(state.pruned.kept.values()) < settings.certain:  # They may be its luckiest columns.
        base = fit(
            problem, [t for t in model.terms if set(t.columns) <= set(context.keep)], settings
        )
    hint = dense_signal(problem, base, known, settings.product_work, context.rng)
    # Held-out rows flatter columns that they helped to screen, and those that share a trend or
    # season with the target. The test must then stand alone.
    is_flattered = problem.is_screened or problem.structure.times is not None
    if hint < (2 * needed if is_flattered else settings.dense_evidence / 2 + caution):
        return None
    most = min(problem.columns, max(settings.dense_columns, 2 * len(known)))
    sizes = np.geomspace(max(len(known), 1), most, 7).round()
    sizes = np.unique(np.append(len(known), sizes).astype(np.intp))
    task = partial(_by_size, known, components(model.fitted.T).T, sizes, context)
    seeded = _seeded_folds(problem, context)
    rankings, by_fold, steps = zip(*runner.map("folds", task, seeded), strict=True)
    error = problem.structure.take(np.concatenate([held for held, _ in seeded])).standard_error
    loss = np.hstack(by_fold)
    large = loss[len(sizes) // 2 :].mean(axis=0)
    gains = loss[0] - large
    t = gains.mean() / (error(gains) + 1e-12)
    if hint + np.sign(t) * log_p(t**2, 1) < needed or large.mean() > 1 - settings.dense_gain:
        return Choice(unique(known, rankings[0]), len(known), float(loss[0].mean()), sum(steps))
    # Keeping too few costs more than keeping too many, so sizes are held against half.
    excess = loss - loss[np.abs(sizes - problem.columns / 2).argmin()]
    best = (excess.mean(axis=1) + error(excess) + settings.size_price * sizes / most).argmin()
    points = np.zeros(problem.columns)
    for ranking in rankings:  # Reciprocal rank fusion.
        points[ranking] += 1 / (10 + np.arange(len(ranking)))
    ranking = unique(known, np.argsort(-points, kind="stable")[: np.count_nonzero(points)])
    size = int(sizes[best])
    if problem.cosines:  # Held-out groups or periods are too few to weed out columns of noise.
        chosen = unique(known, ranking[:size][_tell_alone(problem, settings)[ranking[:size]]])
        ranking, size = unique(chosen, ranking), len(chosen)
    return Choice(ranking, size, float(loss[best].mean()), sum(steps))


def _tell_alone(problem: Problem, settings: Settings) -> Array:
    """For dependent rows, whether each column's slope is significant with no other beside it."""
    squares = np.zeros(problem.columns)
    for model in (fit(part, [], settings) for part in problem.parts):
        assert model.covariance
        columns = problem.spectra / np.sqrt(model.covariance.variances)
        variances = np.square(columns) @ np.square(model.whitened).T + 1e-12
        found = np.square(columns @ model.whitened.T) / variances
        squares = np.maximum(squares, found.max(axis=1))
    tests = problem.tested * len(problem.responses)
    return np.asarray(log_p(squares, 1) > math.log(tests / settings.level))


def _seeded_folds(problem: Problem, context: Context) -> list[Fold]:
    held = folds(problem, context.settings)
    return list(zip(held, seeds(context.rng, len(held)), strict=True))


def _by_set(
    pool: Array, sets: Array, settings: Settings, problem: Problem, fold: Fold
) -> tuple[Array, int]:
    """One fold's held-out losses for each set, and the steps."""
    rng = np.random.default_rng(fold[1])
    masks = sets[rng.integers(len(sets), size=MASKS)]
    model = train(problem, pool, masks, fold[0], settings, rng)
    return np.vstack([model.losses(mask) for mask in sets]), model.steps


def _by_size(
    known: Array, fitted: Array, sizes: Array, context: Context, problem: Problem, fold: Fold
) -> tuple[Array, Array, int]:
    """One fold's ranking, the held-out losses of its first so many columns, and the steps.

    The fold races the columns on its own rows, since a ranking flatters the rows that made it.
    Its network is also given the working model's fit, so it need only learn what that misses.
    """
    held, rng, settings = fold[0], np.random.default_rng(fold[1]), context.settings
    weights = training_weights(problem, held)
    centred = problem.responses - np.average(problem.responses, 1, weights)[:, None]
    alone = np.square(problem.values @ (centred * weights).T).sum(axis=1)
    brisk = replace(settings, steps=settings.steps // 2, entrants=max(settings.entrants, sizes[-1]))
    columns, k = unique(known, np.argsort(-alone)), int(sizes[len(sizes) // 2])
    context = replace(context, settings=brisk, rng=rng)
    raced, steps = race(problem, columns, k, known, weights, True, context)
    ranking, prefixes = unique(known, raced), np.arange(sizes[-1]) < sizes[:, None]
    masks = prefixes[rng.integers(len(sizes), size=MASKS)]
    model = train(problem, ranking[: sizes[-1]], masks, held, settings, rng, fitted)
    return ranking, np.vstack([model.losses(mask) for mask in prefixes]), steps + model.steps
