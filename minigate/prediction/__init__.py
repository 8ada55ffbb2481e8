"""Models that predict from the kept columns, or from several sets. Arrays in, a record out."""

from .lesson import MOST_ROWS
from .predictor import Predictor
from .refit import refit
from .sets import SetPredictor

__all__ = ["MOST_ROWS", "Predictor", "SetPredictor", "refit"]
