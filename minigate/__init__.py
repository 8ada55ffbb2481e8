"""Find the columns of a table that matter, alone or in combination."""

from importlib import import_module
from typing import TYPE_CHECKING

# Each name is imported at its first use, so that a program pays only for the methods it calls.
_HOMES = {
    "estimators.base": ["NotFittedError"],
    "estimators.descent": ["GDRegressor", "gradient_descent", "mse_gradient"],
    "estimators.embedded": ["LassoSelector", "PValueSelector", "TreeSelector", "lasso_path"],
    "estimators.filters": ["FilterSelector"],
    "estimators.gate_models": ["GateClassifier", "GateRegressor"],
    "estimators.gate_selector": ["GateSelector"],
    "estimators.path": ["score_path"],
    "estimators.regression": ["diagnose", "ols"],
    "estimators.saving": ["load", "save"],
    "estimators.stability": ["StabilitySelector"],
    "estimators.textbook": ["DependentRowsWarning"],
    "estimators.wrappers": ["BackwardSelector", "ForwardSelector", "RFESelector"],
    "stats.descent": ["DivergenceError"],
    "work": ["Progress"],
}
__all__ = [
    "BackwardSelector", "DependentRowsWarning", "DivergenceError", "FilterSelector",
    "ForwardSelector", "GDRegressor", "GateClassifier", "GateRegressor", "GateSelector",
    "LassoSelector", "NotFittedError", "PValueSelector", "Progress", "RFESelector",
    "StabilitySelector", "TreeSelector", "diagnose", "gradient_descent", "lasso_path", "load",
    "mse_gradient", "ols", "save", "score_path",
]  # fmt: skip

if TYPE_CHECKING:
    from .estimators.base import NotFittedError
    from .estimators.descent import GDRegressor, gradient_descent, mse_gradient
    from .estimators.embedded import LassoSelector, PValueSelector, TreeSelector, lasso_path
    from .estimators.filters import FilterSelector
    from .estimators.gate_models import GateClassifier, GateRegressor
    from .estimators.gate_selector import GateSelector
    from .estimators.path import score_path
    from .estimators.regression import diagnose, ols
    from .estimators.saving import load, save
    from .estimators.stability import StabilitySelector
    from .estimators.textbook import DependentRowsWarning
    from .estimators.wrappers import BackwardSelector, ForwardSelector, RFESelector
    from .stats.descent import DivergenceError
    from .work import Progress
else:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f".{home}", __name__), name)
        if name in ("autograd", "nn", "report"):
            return import_module(f".{name}", __name__)
        raise AttributeError(f"module 'minigate' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
