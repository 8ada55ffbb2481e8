"""Pictures of results. They need the extra `plot`."""

from .plots import plot_gates, plot_learning_rates, plot_path

__all__ = ["plot_gates", "plot_learning_rates", "plot_path"]
