"""The evidence for each kept column. It is worked out from those columns, for any selector."""

from .findings import Elsewhere, Evidence, Finding, evidence_on
from .p_values import significance
from .roles import partners_in
from .serves import columns_served
from .source import Source

__all__ = [
    "Elsewhere", "Evidence", "Finding", "Source",
    "columns_served", "evidence_on", "partners_in", "significance",
]  # fmt: skip
