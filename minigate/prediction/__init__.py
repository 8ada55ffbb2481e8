"""A network that predicts from the kept columns. Arrays in, a record out."""

from .refit import Predictor, refit

__all__ = ["Predictor", "refit"]
