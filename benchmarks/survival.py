"""Planted survival problems: F1 with k given, beside a Cox score test of each column alone."""

import time

import numpy as np
from suites import FIRST_PLANTED_SEED, print_table

from minigate import GateSelector
from minigate.nn.survival import martingale_residuals

ROWS, COLUMNS, USEFUL = 1000, 200, 5


def interaction(a, b, c, d, e):
    return 0.7 * a - 0.7 * b + 0.5 * c + 0.8 * d * e


def faint(*columns):
    return interaction(*columns) / 2


def curved(a, b, c, d, e):
    return 0.4 * a**2 + np.sin(2 * b) + (c > 0.5) + np.sign(d * e) * 0.6


def draw(seed, log_hazard=interaction, censored=0.3, distinct_times=None, led_by_columns=False):
    """Weibull times, of which a share is censored. The useful columns are the first five."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((ROWS, COLUMNS))
    ends = (rng.exponential(size=ROWS) / np.exp(log_hazard(*X.T[:USEFUL]))) ** (1 / 1.5)
    leaves = rng.exponential(size=ROWS) * np.exp(led_by_columns * (X[:, -1] + X[:, -2]))
    leaves *= np.quantile(ends / leaves, 1 - censored)
    times = np.minimum(ends, leaves)
    if distinct_times:
        times = np.digitize(times, np.quantile(times, np.linspace(0, 1, distinct_times + 1)[:-1]))
    return X, np.column_stack([times, ends <= leaves])


PROBLEMS = {
    "three lines and a product, 30% censored": {},
    "the same at half the strength": {"log_hazard": faint},
    "curves, a step and a product": {"log_hazard": curved},
    "80% censored": {"censored": 0.8},
    "only 6 different times": {"distinct_times": 6},
    "two other columns drive the censoring": {"censored": 0.5, "led_by_columns": True},
}


def measure(seed, settings):
    X, y = draw(seed, **settings)
    start = time.process_time()
    kept = GateSelector(k=USEFUL, task="survival", random_state=seed).fit(X, y).get_support()
    seconds = time.process_time() - start
    alone = np.argsort(-np.abs(martingale_residuals(np.zeros(ROWS), y) @ X))[:USEFUL]
    return kept[:USEFUL].mean(), seconds, np.mean(alone < USEFUL)


def main():
    seeds, rows = range(FIRST_PLANTED_SEED, FIRST_PLANTED_SEED + 10), []
    for name, settings in PROBLEMS.items():
        means = np.mean([measure(seed, settings) for seed in seeds], axis=0)
        rows.append([name, *(f"{mean:.2f}" for mean in means)])
    print_table(["log hazard", "F1", "seconds", "F1 of the score test"], rows)


if __name__ == "__main__":
    main()
