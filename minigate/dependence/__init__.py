"""Sees from the table itself how its rows depend on each other. docs/rows.md has the rules."""

from .inference import Inferred, infer

__all__ = ["Inferred", "infer"]
