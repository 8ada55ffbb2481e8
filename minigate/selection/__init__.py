"""Choosing columns with gates. Arrays in, a record out. Start at search.py, or docs/method.md."""

from .constraints import Constraints
from .evidence import Evidence, Role, evidence_on
from .problem import Problem, prepare
from .selection import Selection, select
from .settings import Settings
from .trace import Change, Round

__all__ = [
    "Change", "Constraints", "Evidence", "Problem", "Role", "Round", "Selection", "Settings",
    "evidence_on", "prepare", "select",
]  # fmt: skip
