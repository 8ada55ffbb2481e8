"""Choosing columns with gates. Arrays in, a record out. Start at search.py, or docs/method.md."""

lazy from .constraints import Constraints
lazy from .evidence import Evidence, evidence_on
lazy from .problem import Problem, prepare
lazy from .role import Role
lazy from .selection import Selection, select
lazy from .settings import Settings
lazy from .trace import Change, Round

__all__ = [
    "Change", "Constraints", "Evidence", "Problem", "Role", "Round", "Selection", "Settings",
    "evidence_on", "prepare", "select",
]  # fmt: skip
