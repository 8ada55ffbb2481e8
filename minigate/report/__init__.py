"""A page to hand on, and pictures of results. Only the pictures need the extra `plot`."""

from .plots import plot_gates, plot_learning_rates, plot_path
from .writing import write_html

__all__ = ["plot_gates", "plot_learning_rates", "plot_path", "write_html"]
