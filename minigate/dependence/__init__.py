"""Sees from the table itself how its rows depend on each other. docs/rows.md has the rules."""

from .groups import MANY_LEVELS
from .inference import Given, Inferred, infer

__all__ = ["MANY_LEVELS", "Given", "Inferred", "infer"]
