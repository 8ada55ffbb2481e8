"""Pictures of results. They need the extra `plot`."""

from .plots import plot_gates, plot_learning_rates

__all__ = ["plot_gates", "plot_learning_rates"]
