"""Choosing columns with gates. Arrays in, a record out. docs/method.md explains the parts."""

from .plan import Course, Plan
from .search import Selection, select

__all__ = ["Course", "Plan", "Selection", "select"]
