"""From a mixed table to numbers on one scale, for the search and the predictors."""

lazy from .data import Data, components, principal_scores
lazy from .placement import placed
lazy from .rows import choose_rows, trimmed, without_copies
lazy from .scaling import CURVE_SIZE, describe
lazy from .sparse import chi_squares, promising_columns
lazy from .targets import Coding, gap_patterns, scaled

__all__ = [
    "CURVE_SIZE", "Coding", "Data", "chi_squares", "choose_rows", "components", "describe",
    "gap_patterns", "placed", "principal_scores", "promising_columns", "scaled", "trimmed",
    "without_copies",
]  # fmt: skip
