"""Find the columns of a table that matter, alone or in combination."""

# Each name is imported at its first use, so that a program pays only for the methods it calls.
lazy from . import autograd as autograd
lazy from . import nn as nn
lazy from . import report as report
lazy from .estimators.base import NotFittedError
lazy from .estimators.descent import GDRegressor, gradient_descent, mse_gradient
lazy from .estimators.embedded import LassoSelector, PValueSelector, TreeSelector, lasso_path
lazy from .estimators.filters import FilterSelector
lazy from .estimators.gate_models import GateClassifier, GateRegressor
lazy from .estimators.gate_selector import GateSelector
lazy from .estimators.path import score_path
lazy from .estimators.regression import diagnose, ols
lazy from .estimators.saving import load, save
lazy from .estimators.stability import StabilitySelector
lazy from .estimators.textbook import DependentRowsWarning
lazy from .estimators.wrappers import BackwardSelector, ForwardSelector, RFESelector
lazy from .stats.descent import DivergenceError
lazy from .work import Progress

__all__ = [
    "BackwardSelector", "DependentRowsWarning", "DivergenceError", "FilterSelector",
    "ForwardSelector", "GDRegressor", "GateClassifier", "GateRegressor", "GateSelector",
    "LassoSelector", "NotFittedError", "PValueSelector", "Progress", "RFESelector",
    "StabilitySelector", "TreeSelector", "diagnose", "gradient_descent", "lasso_path", "load",
    "mse_gradient", "ols", "save", "score_path",
]  # fmt: skip
