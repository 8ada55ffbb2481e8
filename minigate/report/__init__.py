"""Pictures of results. They need the extra `plot`."""

from .plots import plot_gates

__all__ = ["plot_gates"]
