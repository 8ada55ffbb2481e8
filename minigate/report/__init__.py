"""A page to hand on, and pictures of results. Only the pictures need the extra `plot`."""

from .page import write_html
from .plots import plot_gates, plot_learning_rates, plot_path

__all__ = ["plot_gates", "plot_learning_rates", "plot_path", "write_html"]
