"""Find the columns of a table that matter, alone or in combination."""

from .estimators import GateClassifier, GateRegressor, GateSelector, NotFittedError

__all__ = ["GateClassifier", "GateRegressor", "GateSelector", "NotFittedError"]
