"""Stability selection, from each half's selection to frequencies. See docs/stability.md."""

from .dense import long_selections
from .shadows import shadow_count, shadows
from .votes import tally

__all__ = ["long_selections", "shadow_count", "shadows", "tally"]
