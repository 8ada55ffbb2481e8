"""Users' data to arrays. Input is checked here, once."""

from .features import check_columns, column_names, numbered_names, read_features, with_columns
from .splits import read_splits
from .target import Target, read_numbers, read_target

__all__ = [
    "Target",
    "check_columns", "column_names", "numbered_names", "read_features", "read_numbers",
    "read_splits", "read_target", "with_columns",
]  # fmt: skip
