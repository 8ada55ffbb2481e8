"""The scikit-learn style classes. Each checks its input, calls one solver and stores the result."""

from .base import NotFittedError
from .gate_models import GateClassifier, GateRegressor
from .gate_selector import GateSelector

__all__ = ["GateClassifier", "GateRegressor", "GateSelector", "NotFittedError"]
