"""Choosing columns with gates. Arrays in, a record out. docs/method.md explains the parts."""

from .plan import Bars, Course, Plan
from .search import Selection, select

__all__ = ["Bars", "Course", "Plan", "Selection", "select"]
