"""The scikit-learn style classes. Each checks its input, calls one solver and stores the result."""

from .base import NotFittedError
from .gate_selector import GateSelector

__all__ = ["GateSelector", "NotFittedError"]
