"""Find the columns of a table that matter, alone or in combination."""

from .estimators import GateSelector, NotFittedError

__all__ = ["GateSelector", "NotFittedError"]
