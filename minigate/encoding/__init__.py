"""From a mixed table to numbers on one scale, for the search and the predictors."""

from .data import Data, components
from .placement import placed
from .rows import choose_rows, trimmed, without_copies
from .scaling import CURVE_SIZE, describe
from .sparse import chi_squares, promising_columns

__all__ = [
    "CURVE_SIZE", "Data", "chi_squares", "choose_rows", "components", "describe", "placed",
    "promising_columns", "trimmed", "without_copies",
]  # fmt: skip
