"""More kinds of planted problem: skewed, discrete and correlated columns, rare classes, odd shapes.

The defaults were tuned on these and on `problems.py`.
"""

import numpy as np
from problems import Draw, Recipe, first
from scipy.special import expit

Rng = np.random.Generator
INVENTED: dict[str, Recipe] = {}


def invented(recipe: Recipe) -> Recipe:
    INVENTED[recipe.__name__] = recipe
    return recipe


def coin(rng: Rng, logit: np.ndarray) -> np.ndarray:
    return (rng.random(len(logit)) < expit(logit)).astype(int)


def noisy(rng: Rng, signal: np.ndarray, share: float) -> np.ndarray:
    return signal + share * signal.std() * rng.standard_normal(len(signal))


def chain(rng: Rng, n: int, d: int, correlation: float) -> np.ndarray:
    """Normal columns, each correlated with its neighbour."""
    X = rng.standard_normal((n, d))
    for column in range(1, d):
        X[:, column] = correlation * X[:, column - 1] + np.sqrt(1 - correlation**2) * X[:, column]
    return X


@invented
def lognormal_ratio(rng: Rng) -> Draw:
    X = rng.lognormal(0, 1.2, (600, 200))
    a, b, c, e = X[:, :4].T
    return X, noisy(rng, 3 * a / (a + b) + np.log1p(c) * (e > 1), 0.4), first(4)


@invented
def cauchy_columns(rng: Rng) -> Draw:
    X = rng.standard_cauchy((700, 200))
    a, b, c, e = X[:, :4].T
    return X, noisy(rng, np.tanh(a) + np.sign(b * c) + 1.5 * (abs(e) < 1), 0.4), first(4)


@invented
def wild_target(rng: Rng) -> Draw:
    X = rng.standard_normal((600, 300))
    a, b, c, e = X[:, :4].T
    return X, a + b * c + abs(e) * 1.5 + 0.5 * rng.standard_cauchy(600), first(4)


@invented
def prices(rng: Rng) -> Draw:
    X = rng.standard_normal((500, 300))
    return X, np.exp(noisy(rng, X[:, :6] @ [1.2, 1, 0.8, 0.6, 0.5, 0.4], 0.3)), first(6)


@invented
def binary_rules(rng: Rng) -> Draw:
    X = (rng.random((1000, 200)) < 0.4).astype(float)
    a, b, c, e, f, g = X[:, :6].T
    return X, coin(rng, 5 * np.maximum(a * b * (1 - c), e * f * g) - 2.5), first(6)


@invented
def binary_parity4(rng: Rng) -> Draw:
    X = rng.integers(2, size=(2000, 20)).astype(float)
    return X, coin(rng, 6 * (X[:, :4].sum(axis=1) % 2) - 3), first(4)


@invented
def multiplexer(rng: Rng) -> Draw:
    X = rng.integers(2, size=(1000, 100))
    return X.astype(float), X[np.arange(1000), 2 + 2 * X[:, 0] + X[:, 1]], first(6)


@invented
def genotypes(rng: Rng) -> Draw:
    X = rng.binomial(2, 0.5, (1200, 400)).astype(float)
    a, b, c = X[:, :3].T
    return X, coin(rng, 2.5 * ((a == 1) ^ (b == 1)) + 0.8 * c - 2), first(3)


@invented
def coded_levels(rng: Rng) -> Draw:
    X = rng.integers(10, size=(800, 150))
    effects = rng.permuted(np.tile(np.linspace(-1, 1, 10), (4, 1)), axis=1)
    signal = sum(effects[column][X[:, column]] for column in range(4))
    return X.astype(float), noisy(rng, signal, 0.5), first(4)


@invented
def modular_sum(rng: Rng) -> Draw:
    X = rng.integers(5, size=(1000, 60))
    return X.astype(float), (X[:, 0] + X[:, 1]) % 5, first(2)


@invented
def even_board(rng: Rng) -> Draw:
    X = rng.random((1500, 60))
    return X, (np.floor(4 * X[:, :2]).sum(axis=1) % 2).astype(int), first(2)


@invented
def spiral(rng: Rng) -> Draw:
    X = rng.uniform(-1, 1, (1500, 80))
    angle, radius = np.arctan2(X[:, 0], X[:, 1]), np.hypot(X[:, 0], X[:, 1])
    return X, (np.sin(angle + 9 * radius) > 0).astype(int), first(2)


@invented
def ripples(rng: Rng) -> Draw:
    X = rng.random((1000, 200))
    a, b, c = X[:, :3].T
    return X, noisy(rng, np.sin(30 * a) + 3 * ((4 * b) % 1) + np.cos(13 * c), 0.4), first(3)


@invented
def spikes(rng: Rng) -> Draw:
    X = rng.standard_normal((1500, 200))
    a, b, c, e = X[:, :4].T
    signal = 3 * (a > 2) + 3 * (abs(b - 0.5) < 0.06) + 3 * (c < -2) + 0.5 * e
    return X, signal + 0.7 * rng.standard_normal(1500), first(4)


@invented
def close_neighbours(rng: Rng) -> Draw:
    X = chain(rng, 600, 200, 0.9)
    useful = [10, 50, 90, 130, 170]
    a, b, c, e, f = X[:, useful].T
    signal = a + np.sin(2 * b) + c * e + abs(f) * 1.5
    return X, noisy(rng, signal, 0.3), [[column] for column in useful]


@invented
def common_factors(rng: Rng) -> Draw:
    X = rng.standard_normal((500, 300)) + rng.standard_normal((500, 3)) @ rng.normal(size=(3, 300))
    X /= X.std(axis=0)
    return X, noisy(rng, X[:, :6] @ [1, -1, 1, -1, 1, -1], 0.3), first(6)


@invented
def suppressor(rng: Rng) -> Draw:
    X = rng.standard_normal((500, 200))
    X[:, 1] = X[:, 0] + 0.2 * X[:, 1]
    return X, noisy(rng, 5 * (X[:, 1] - X[:, 0]) + X[:, 2] + X[:, 3] ** 2, 0.4), first(4)


@invented
def decoys(rng: Rng) -> Draw:
    X = rng.standard_normal((800, 150))
    X[:, 4:24] = np.tile(X[:, :4], 5) + 0.6 * X[:, 4:24]
    a, b, c, e = X[:, :4].T
    return X, coin(rng, 3 * a - 2 * b + 3 * c * e), first(4)


@invented
def rare_corner(rng: Rng) -> Draw:
    X = rng.standard_normal((3000, 150))
    inside = (X[:, 0] > 0.5) & (X[:, 1] < -0.3) & (abs(X[:, 2]) < 0.4)
    return X, coin(rng, 6 * inside - 5), first(3)


@invented
def eight_classes(rng: Rng) -> Draw:
    X = rng.gamma(2, size=(800, 300))
    a, b, c, e, f = (X[:, :5] > 1.68).T
    y = 4 * a + 2 * (b ^ c) + (e & f)
    return X, np.where(rng.random(800) < 0.1, rng.integers(8, size=800), y), first(5)


@invented
def word_counts(rng: Rng) -> Draw:
    X = rng.poisson(rng.uniform(0.01, 0.3, 1000), (1200, 1000)).astype(float)
    X[:, :8] = rng.poisson(0.15, (1200, 8))
    return X, coin(rng, (X[:, :8] > 0) @ np.tile([2.5, -2.5], 4)), first(8)


@invented
def zero_inflated(rng: Rng) -> Draw:
    X = rng.lognormal(size=(800, 200)) * (rng.random((800, 200)) < 0.3)
    a, b, c, e = X[:, :4].T
    rate = np.exp(0.6 * np.log1p(a) - 0.8 * (b > 0) + 1.5 * (c > 0) * (e > 0) + 1)
    return X, rng.poisson(rate).astype(float), first(4)


@invented
def many_weak(rng: Rng) -> Draw:
    X = rng.standard_normal((1500, 300))
    return X, coin(rng, 0.7 * X[:, :25].sum(axis=1)), first(25)


@invented
def fading(rng: Rng) -> Draw:
    X = rng.standard_normal((600, 300))
    return X, X[:, :8] @ 0.6 ** np.arange(8) + 0.08 * rng.standard_normal(600), first(8)


@invented
def largest_of_five(rng: Rng) -> Draw:
    X = rng.random((500, 300))
    return X, noisy(rng, X[:, :5].max(axis=1), 0.3), first(5)


@invented
def switch(rng: Rng) -> Draw:
    X = rng.standard_normal((900, 200))
    a, b, c, e, f, g = X[:, :6].T
    return X, coin(rng, 3 * np.where(a > 0, b * c, e + f**2 - 1 + np.sin(2 * g))), first(6)


@invented
def triple_and_slope(rng: Rng) -> Draw:
    X = rng.uniform(-1, 1, (1500, 80))
    a, b, c, e, f = X[:, :5].T
    return X, noisy(rng, 4 * a * b * c + e + f, 0.3), first(5)


@invented
def spread(rng: Rng) -> Draw:
    X = rng.standard_normal((1500, 100))
    return X, X[:, 0] + 0.5 * X[:, 1] + np.exp(0.7 * X[:, 2]) * rng.standard_normal(1500), first(3)


@invented
def few_patients(rng: Rng) -> Draw:
    y = np.arange(90) % 3
    X = rng.standard_normal((90, 2000))
    X[:, :6] += 1.8 * (y[:, None] == np.arange(6) % 3)
    return np.exp(X), y, first(6)


@invented
def skewed_products(rng: Rng) -> Draw:
    X = rng.lognormal(0, 0.8, (600, 200))
    a, b, c, e, f = X[:, :5].T
    return X, a * b + 2 * c + 4 * e / (1 + f) + rng.standard_normal(600), first(5)


@invented
def ring(rng: Rng) -> Draw:
    X = rng.standard_normal((1000, 200))
    return X, (abs(np.linalg.norm(X[:, :3], axis=1) - 1.55) < 0.45).astype(int), first(3)


@invented
def five_pairs(rng: Rng) -> Draw:
    X = rng.standard_normal((1200, 200))
    return X, coin(rng, 1.5 * (X[:, :5] * X[:, 5:10]).sum(axis=1)), first(10)


@invented
def random_tree(rng: Rng) -> Draw:
    X = rng.random((1500, 150))
    node = np.zeros(1500, int)
    for _ in range(3):
        node = 2 * node + 1 + (X[np.arange(1500), node] > 0.5)
    return X, coin(rng, 4 * (node % 2) - 2), first(7)


@invented
def slices(rng: Rng) -> Draw:
    X = 2 * rng.standard_normal((800, 20)).repeat(10, axis=1) + rng.standard_normal((800, 200))
    a, b, c, e = X[:, :40:10].T / np.sqrt(5)
    return X, coin(rng, 3 * (a + b * c + (e**2 - 1))), [[0], [10], [20], [30]]


@invented
def many_copies(rng: Rng) -> Draw:
    X, hidden = rng.standard_normal((600, 200)), rng.standard_normal((600, 4))
    X[:, :40] = hidden.repeat(10, axis=1) + 0.1 * X[:, :40]
    a, b, c, e = hidden.T
    groups = np.arange(40).reshape(4, 10).tolist()
    return X, noisy(rng, 4 * a + 0.7 * b + c * e, 0.1), groups


@invented
def cube_clusters(rng: Rng) -> Draw:
    X, corner = rng.standard_normal((1500, 200)), rng.integers(32, size=1500)
    X[:, :5] += 3 * (corner[:, None] >> np.arange(5) & 1)
    return X, rng.permutation(np.arange(32) % 2)[corner], first(5)


@invented
def fraud(rng: Rng) -> Draw:
    X = rng.lognormal(size=(8000, 100))
    a, b, c, e = np.log(X[:, :4]).T
    return X, coin(rng, 1.2 * a + 1.2 * b * c + 2 * (e > 1) - 6.5), first(4)


@invented
def twenty_classes(rng: Rng) -> Draw:
    X = rng.random((1000, 200))
    return (
        X,
        (5 * X[:, 0]).astype(int) + 5 * (2 * (X[:, 1] > 0.5) + ((X[:, 2] > 0.5) ^ (X[:, 3] > 0.5))),
        first(4),
    )


@invented
def tall_and_faint(rng: Rng) -> Draw:
    X = rng.standard_normal((20000, 50))
    a, b, c, e, f = X[:, :5].T
    return X, coin(rng, 2 * a + 0.15 * b + 0.15 * c * e + 0.15 * f**2), first(5)


@invented
def parity5(rng: Rng) -> Draw:
    X = rng.integers(2, size=(2500, 14))
    return X.astype(float), X[:, :5].sum(axis=1) % 2, first(5)


@invented
def noisy_and_graded(rng: Rng) -> Draw:
    """Four weaker columns matter too, but the best three are asked for."""
    X = rng.standard_normal((700, 20))
    X[:, :2] = np.sign(X[:, :2])
    signal = 0.45 * X[:, :3].sum(axis=1) + 0.2 * X[:, 3:7].sum(axis=1)
    return X, signal + 1.4 * rng.standard_normal(700), first(3)


@invented
def noisy_flags(rng: Rng) -> Draw:
    X = rng.standard_normal((600, 20))
    X[:, :3] = X[:, :3] > 0
    return X, coin(rng, 0.9 * X[:, :3].sum(axis=1) + 0.5 * X[:, 3] - 1.35), first(4)


@invented
def wide_pair(rng: Rng) -> Draw:
    X = rng.standard_normal((400, 5000))
    return X, coin(rng, 2 * X[:, 0] + 4 * X[:, 1] * X[:, 2]), first(3)


@invented
def interference(rng: Rng) -> Draw:
    X = rng.random((1500, 50))
    return X, noisy(rng, np.sin(6 * np.pi * (X[:, 0] + X[:, 1])) + X[:, 2], 0.3), first(3)


@invented
def fine_stripes(rng: Rng) -> Draw:
    X = rng.integers(100, size=(2000, 60))
    return (
        X.astype(float),
        coin(rng, 2.5 * (X[:, 0] % 2) + 2.5 * (X[:, 1] % 7 > 4) + X[:, 2] / 30 - 3.5),
        first(3),
    )


@invented
def close_call(rng: Rng) -> Draw:
    X = rng.random((1000, 100))
    near = (abs(X[:, 0] - X[:, 1]) < 0.06) | (abs(X[:, 2] - X[:, 3]) < 0.06)
    return X, near.astype(int), first(4)


@invented
def rare_flags(rng: Rng) -> Draw:
    X = np.hstack([rng.random((2000, 100)) < 0.01, rng.standard_normal((2000, 100))])
    return X, 2.5 * X[:, :3].sum(axis=1) + X[:, 100] + rng.standard_normal(2000), [*first(3), [100]]


@invented
def borehole(rng: Rng) -> Draw:
    X = rng.uniform(1, 3, (400, 200))
    a, b, c, e, f, g = X[:, :6].T
    return X, noisy(rng, a**2 * (b - c + 3) / (e + f / g), 0.05), first(6)


@invented
def two_triples(rng: Rng) -> Draw:
    X = rng.standard_normal((2000, 150))
    return X, noisy(rng, np.sign(X[:, :3].prod(axis=1)) + X[:, 3:6].prod(axis=1), 0.3), first(6)


@invented
def tiny(rng: Rng) -> Draw:
    X = rng.standard_normal((60, 12))
    return X, noisy(rng, X[:, 0] + X[:, 1] * X[:, 2] + X[:, 3] ** 2, 0.15), first(4)
