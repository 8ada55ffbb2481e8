"""Choosing columns with gates. Arrays in, a record out. docs/method.md explains the parts."""

from .inputs.preparation import Data
from .plan import Bars, Course, Plan
from .search import Selection, select
from .wishes import Wishes

__all__ = ["Bars", "Course", "Data", "Plan", "Selection", "Wishes", "select"]
