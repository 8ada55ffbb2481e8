"""How much work the search does, and on what networks."""

import math
from dataclasses import dataclass, replace

from .scanning.evidence import PROVEN

_ROWS_FOR_CURVES = 25  # For each kept column. With fewer, curves learn the rows by heart.
_ROWS_AT_FULL_DECAY = 300  # Weight decay falls as 1 / rows.


@dataclass(frozen=True)
class Course:
    """The settings of one race."""

    steps: int
    hidden: tuple[int, ...]
    decay: float
    gate_travel: float  # How far a gate with a typical gradient can move in the whole race.
    columns: int = 1000  # The most that enter a heat, taken in order of promise.
    curves: int = 0  # Extra inputs for each column, all behind its one gate.
    jitter: float = 0.0  # Noise on the inputs, which favours columns with a wide margin.

    def suited_to(self, rows: int, k: int, noise_share: float) -> "Course":
        """Without jitter, a network learns noise by heart, and keeps columns that help it to."""
        return replace(
            self,
            curves=self.curves if rows >= _ROWS_FOR_CURVES * k else 0,
            decay=self.decay * min(2, _ROWS_AT_FULL_DECAY / rows),
            jitter=float(min(0.5, 12 / rows**0.5) * noise_share**0.5),
        )


@dataclass(frozen=True)
class Bars:
    """When k is unknown: the surprise that a column needs (see surprise.py)."""

    first: float = 5.5
    next: float = 3.0  # Once a table is known to hold signal, one more column is no great claim.
    retrial: float = PROVEN
    dug_up: float = 6.5  # Digging takes several scans, and its finds are not retried.
    rounds: int = 6  # The most times that columns are admitted.
    allows_crowds: bool = True  # Whether unproven columns may be kept, if they predict better.


@dataclass(frozen=True)
class Plan:
    """A heat races many columns; a final races a few nominees."""

    final: Course = Course(300, (64, 32), decay=1.0, gate_travel=20.0, curves=7)
    linear_heat: Course = Course(1000, (), decay=1.0, gate_travel=4.0, columns=2000)
    broad_heat: Course = Course(1000, (64,), decay=2.5, gate_travel=10.0)
    deep_heat: Course = Course(800, (64, 32), decay=0.3, gate_travel=20.0)
    ordering: Course = Course(600, (64,), decay=2.5, gate_travel=10.0)
    bars: Bars = Bars()
    heats: int = 1  # Run side by side, with one more race among their winners.
    rounds: int = 5  # The most finals in a row.
    quick_work: float = 1e9  # Multiplications for the scan of pairs that follows each race.
    deep_work: float = 6e9  # Multiplications for each scan of products when digging.
    max_rows: int = 30_000
    refit_steps: int = 800  # The most for each network that predicts from the winners.

    def scaled(self, effort: float) -> "Plan":
        """The same plan, with more or fewer steps, scanned products, columns and rows."""

        def stretched(course: Course) -> Course:
            steps, columns = round(course.steps * effort), round(course.columns * effort)
            return replace(course, steps=max(100, steps), columns=max(200, columns))

        return replace(
            self,
            final=stretched(self.final),
            linear_heat=stretched(self.linear_heat),
            broad_heat=stretched(self.broad_heat),
            deep_heat=stretched(self.deep_heat),
            ordering=stretched(self.ordering),
            heats=math.ceil(math.sqrt(effort)),
            quick_work=self.quick_work * effort,
            deep_work=self.deep_work * effort**2,
            max_rows=max(3000, round(self.max_rows * effort)),
            refit_steps=max(200, round(self.refit_steps * effort)),
        )
