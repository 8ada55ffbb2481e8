"""Correct digits of `ols` on NIST's least-squares sets: the worst over many orders of the rows."""

import argparse
import os
import warnings
from pathlib import Path

import numpy as np
from statsmodels.regression.linear_model import OLS
from suites import print_table

from minigate import ols

DEGREES = {"Norris": 1, "Pontius": 2, "NoInt1": 1, "NoInt2": 1, "Filip": 10, "Longley": 1}
DEGREES |= {f"Wampler{number}": 5 for number in range(1, 6)}


def load(folder, name):
    """X, y, whether there is an intercept, and the certified coefficients and standard errors."""
    lines = (folder / f"{name}.dat").read_text().splitlines()
    certified = [line.split()[1:] for line in lines[30:60] if line.strip().startswith("B")]
    data = np.loadtxt(lines[60:])
    X = np.hstack([data[:, 1:] ** power for power in range(1, DEGREES[name] + 1)])
    return X, data[:, 0], not name.startswith("NoInt"), np.array(certified, float).T


def with_minigate(X, y, intercept):
    result = ols(X, y, intercept, groups=False)
    return result.coef, result.stderr


def with_statsmodels(X, y, intercept):
    result = OLS(y, np.column_stack([np.ones(len(y)), X]) if intercept else X).fit()
    return result.params, result.bse


def digits(folder, name, solve, orders):
    X, y, intercept, certified = load(folder, name)
    rng = np.random.default_rng(0)
    shuffles = [np.arange(len(y)), *(rng.permutation(len(y)) for _ in range(orders - 1))]
    found = np.array([solve(X[rows], y[rows], intercept) for rows in shuffles])
    errors = np.abs(found - certified) / np.where(certified == 0, 1, np.abs(certified))
    return -np.log10(errors.max(axis=(0, 2)).clip(1e-15, 1)) + 0.0


def main():
    parser, folder = argparse.ArgumentParser(description=__doc__), os.getenv("MINIGATE_NIST")
    parser.add_argument("--folder", type=Path, default=folder, required=not folder)
    warnings.simplefilter("ignore")  # statsmodels finds Filip singular.
    folder, ways = parser.parse_args().folder, (with_minigate, with_statsmodels)
    rows = [
        [name, *("{:.1f} / {:.1f}".format(*digits(folder, name, way, 200)) for way in ways)]
        for name in DEGREES
    ]
    print_table(["coefficients / standard errors", "`ols`", "statsmodels"], rows)


if __name__ == "__main__":
    main()
