"""Users' data to arrays. Input is checked here, once."""

lazy from .features import (
    Table,
    as_rows,
    column_names,
    numbered_names,
    read_again,
    read_features,
    read_table,
    with_columns,
)
lazy from .frames import take_columns
lazy from .job import Job, count_to_keep, read_complete, read_job
lazy from .rows import require_aligned
lazy from .target import Target, read_numbers, read_target

__all__ = [
    "Job", "Table", "Target",
    "as_rows", "column_names", "count_to_keep", "numbered_names", "read_again",
    "read_complete", "read_features", "read_job", "read_numbers", "read_table", "read_target",
    "require_aligned", "take_columns", "with_columns",
]  # fmt: skip
