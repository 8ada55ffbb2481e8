"""The evidence for each kept column. It is worked out from those columns, for any selector."""

from .findings import Evidence, Finding, evidence_on
from .p_values import Significance, significance
from .roles import Partners, Role, partners_in
from .source import Source

__all__ = [
    "Evidence", "Finding", "Partners", "Role", "Significance", "Source",
    "evidence_on", "partners_in", "significance",
]  # fmt: skip
