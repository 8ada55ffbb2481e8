"""The ways in which a column can matter. A saved model needs these, and none of the search."""

from typing import Literal

type Role = Literal["alone", "together", "spread", "crowd", "noise", "identifier", "date"]
