"""Users' data to arrays. Input is checked here, once."""

from .features import as_matrix, column_names, read_features
from .target import Target, read_numbers, read_target

__all__ = ["Target", "as_matrix", "column_names", "read_features", "read_numbers", "read_target"]
