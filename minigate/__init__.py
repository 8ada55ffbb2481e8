"""Find the columns of a table that matter, alone or in combination."""

from .estimators import (
    BackwardSelector,
    FilterSelector,
    ForwardSelector,
    GateClassifier,
    GateRegressor,
    GateSelector,
    GDRegressor,
    LassoSelector,
    NotFittedError,
    PValueSelector,
    RFESelector,
    TreeSelector,
    diagnose,
    gradient_descent,
    lasso_path,
    mse_gradient,
    ols,
)
from .stats.descent import DivergenceError

__all__ = [
    "BackwardSelector", "DivergenceError", "FilterSelector", "ForwardSelector", "GDRegressor",
    "GateClassifier", "GateRegressor", "GateSelector", "LassoSelector", "NotFittedError",
    "PValueSelector", "RFESelector", "TreeSelector",
    "diagnose", "gradient_descent", "lasso_path", "mse_gradient", "ols",
]  # fmt: skip
