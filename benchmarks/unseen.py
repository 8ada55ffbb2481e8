"""Planted problems of further kinds, written after the defaults were fixed. Never tune on them."""

import numpy as np
from invented import Rng, chain, coin, noisy
from problems import Draw, Recipe, first


def stairs(rng: Rng) -> Draw:
    X = rng.gamma(0.7, size=(700, 250))
    steps = np.digitize(X[:, :4], [0.1, 0.5, 1.2])
    return X, noisy(rng, steps @ [1, -1, 0.7, 0.5], 0.5), first(4)


def two_moons(rng: Rng) -> Draw:
    X, y = rng.standard_normal((600, 300)), rng.integers(2, size=600)
    angle = np.pi * rng.random(600)
    arc = np.column_stack([np.cos(angle) - 0.5, np.sin(angle) - 0.25])
    X[:, :2] = 0.15 * X[:, :2] + (1 - 2 * y)[:, None] * arc
    return X, y, first(2)


def clock(rng: Rng) -> Draw:
    X = rng.laplace(size=(900, 200))
    hour = (np.arctan2(X[:, 0], X[:, 1]) + np.pi) // (np.pi / 6)
    return X, (hour % 3).astype(int), first(2)


def majority(rng: Rng) -> Draw:
    X = rng.integers(2, size=(800, 300))
    y = (X[:, :9].sum(axis=1) > 4) ^ (rng.random(800) < 0.05)
    return X.astype(float), y.astype(int), first(9)


def survey(rng: Rng) -> Draw:
    X = np.digitize(chain(rng, 1000, 120, 0.6), [-1.3, -0.5, 0.5, 1.3]).astype(float)
    useful = [5, 30, 55, 80, 105]
    a, b, c, e, f = X[:, useful].T
    y = coin(rng, 0.9 * (a - b) + 2 * (abs(c - 2) > 1) + 2 * (e > f) - 1)
    return X, y, [[column] for column in useful]


def claims(rng: Rng) -> Draw:
    X = rng.pareto(2.5, (2500, 120))
    a, b, c, e = X[:, :4].T
    happens = coin(rng, 2 * (a > 0.5) + 1.5 * np.minimum(b, 2) - 3 * (c < 0.15) - 2)
    return X, happens * (0.3 + e) * rng.lognormal(0, 0.4, 2500), first(4)


def nearest_town(rng: Rng) -> Draw:
    X, towns = rng.random((1000, 150)), rng.random((12, 3))
    return X, np.linalg.norm(X[:, None, :3] - towns, axis=2).argmin(axis=1) % 4, first(3)


def peaks(rng: Rng) -> Draw:
    X = rng.uniform(-2, 2, (1000, 200))
    heights = np.exp(-2 * ((X[:, :2] - 0.5) ** 2).sum(axis=1)) - np.exp(
        -(X[:, 2:4] ** 2).sum(axis=1)
    )
    return X, noisy(rng, heights, 0.3), first(4)


def matching_codes(rng: Rng) -> Draw:
    X = rng.integers(4, size=(1200, 100))
    y = (X[:, 0] == X[:, 1]) | ((X[:, 2] == 3) & (X[:, 3] < 2))
    return X.astype(float), y.astype(int), first(4)


def mixed_units(rng: Rng) -> Draw:
    n = 800
    X = np.hstack(
        [
            rng.lognormal(10, 1, (n, 60)),
            rng.poisson(1, (n, 60)),
            rng.beta(0.5, 0.5, (n, 60)),
            rng.random((n, 60)) < 0.1,
        ]
    )
    useful = [0, 1, 60, 120, 180]
    income, debt, visits, share, flag = X[:, useful].T
    signal = np.tanh(np.log(debt / income)) + np.sqrt(visits) * share * 2 + 1.2 * flag
    return X, noisy(rng, signal, 0.4), [[column] for column in useful]


def robot_arm(rng: Rng) -> Draw:
    X = rng.uniform(-1.5, 1.5, (1000, 150))
    angles = X[:, :4].cumsum(axis=1)
    return X, noisy(rng, np.cos(angles).sum(axis=1), 0.2), first(4)


def middle_value(rng: Rng) -> Draw:
    X = rng.standard_t(3, (250, 800))
    return X, noisy(rng, np.median(X[:, :3], axis=1) + 0.7 * np.sign(X[:, 3]), 0.3), first(4)


UNSEEN: dict[str, Recipe] = {
    recipe.__name__: recipe
    for recipe in (
        stairs, two_moons, clock, majority, survey, claims,
        nearest_town, peaks, matching_codes, mixed_units, robot_arm, middle_value,
    )
}  # fmt: skip
