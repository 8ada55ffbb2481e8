"""The problems, in suites, all behind one interface; and what the benchmark scripts share."""

import argparse
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import packaged
import problems
from invented import INVENTED
from unseen import UNSEEN

from minigate import GateSelector

FIRST_PLANTED_SEED = 2000  # Tuning used seeds below 200, and on real tables seeds from 10.


@dataclass(frozen=True)
class Case:
    X: np.ndarray
    y: np.ndarray
    k: int
    score: Callable[[np.ndarray], float]


def _planted(recipe, repeat):
    table = problems.plant(recipe, FIRST_PLANTED_SEED + repeat)
    return Case(table.X, table.y, len(table.groups), table.f1)


def _real(k, load_split, repeat):
    split = load_split(repeat)
    return Case(split.X_train, split.y_train, k, split.accuracy)


def _packaged(k, load, repeat):
    return _real(k, partial(problems.split, *load()), repeat)


def planted_suites():
    """Suite name → problem name → a function from a repeat's number to its Case."""
    tiers = {
        "standard": problems.STANDARD,
        "hard": problems.HARD,
        "extreme": problems.EXTREME,
        "rough": problems.ROUGH,
        "invented": INVENTED,
        "unseen planted": UNSEEN,
    }
    return {
        tier: {name: partial(_planted, r) for name, r in recipes.items() if name != "noise"}
        for tier, recipes in tiers.items()
    }


def real_suites(folder):
    six = {
        name: partial(_real, k, partial(problems.load, name, folder=folder))
        for name, k in problems.REAL.items()
    }
    more = {"tuning tables": packaged.TUNED_ON, "unseen real": packaged.UNSEEN}
    return {"six real": six} | {
        suite: {name: partial(_packaged, k, cache(load)) for name, (k, load) in tables.items()}
        for suite, tables in more.items()
    }


def minigate(X, y, k, seed):
    return GateSelector(k=k, random_state=seed).fit(X, y).get_support(indices=True)


def parser_with_tables(description):
    parser, folder = argparse.ArgumentParser(description=description), os.getenv("MINIGATE_TABLES")
    parser.add_argument(
        "--tables", type=Path, default=folder, required=not folder, help="the .mat files' folder"
    )
    return parser


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
