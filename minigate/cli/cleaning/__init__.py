"""From a record of cells to a table and its target. Whatever is left out gets a note."""

from .loading import Cleaned, load

__all__ = ["Cleaned", "load"]
