"""Stability selection, from each half's selection to frequencies. See docs/stability.md."""

from .shadows import shadow_count, shadows
from .votes import tally

__all__ = ["shadow_count", "shadows", "tally"]
