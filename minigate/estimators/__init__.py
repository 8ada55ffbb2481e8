"""The scikit-learn style classes. Each checks its input, calls one solver and stores the result."""

from .base import NotFittedError
from .descent import GDRegressor, gradient_descent, mse_gradient
from .embedded import LassoSelector, PValueSelector, TreeSelector, lasso_path
from .filters import FilterSelector
from .gate_models import GateClassifier, GateRegressor
from .gate_selector import GateSelector
from .regression import diagnose, ols
from .wrappers import BackwardSelector, ForwardSelector, RFESelector

__all__ = [
    "BackwardSelector", "FilterSelector", "ForwardSelector", "GDRegressor", "GateClassifier",
    "GateRegressor", "GateSelector", "LassoSelector", "NotFittedError", "PValueSelector",
    "RFESelector", "TreeSelector",
    "diagnose", "gradient_descent", "lasso_path", "mse_gradient", "ols",
]  # fmt: skip
