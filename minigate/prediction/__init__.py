"""Models that predict from the kept columns, or from several sets. Arrays in, a record out."""

lazy from .lesson import MOST_ROWS
lazy from .predictor import Predictor
lazy from .refit import refit
lazy from .sets import SetPredictor

__all__ = ["MOST_ROWS", "Predictor", "SetPredictor", "refit"]
