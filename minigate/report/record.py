"""All that a page shows. `gathering` fills it in, and `page` only renders it."""

from dataclasses import dataclass
from typing import Literal

from minigate.autograd import Array
from minigate.estimators.path import ScorePath
from minigate.estimators.summary import Summary

FEWEST_ROWS = 3  # Behind a mean that is shown, so that no single row is.


@dataclass(frozen=True)
class Rows:
    used: int
    left_out: int  # For having no target or no weight.
    cases: int  # More than `used` if the weights are counts.
    weights: Literal["none", "used", "lost"]  # Lost: the fit had them, and the page has not.
    dependence: str  # As the page took it. Empty for independent rows.
    dependence_in_fit: str
    is_correlated: bool  # Beyond being copies of each other.


@dataclass(frozen=True)
class RareClass:
    label: str
    cases: int
    classes: int  # How many there are in all.
    last_label: str  # Of two classes, the one that a positive correlation points to.


@dataclass(frozen=True)
class Scores:
    path: ScorePath  # Its last size is all columns, unless those are too many.
    key: str  # The scorer's name, or "" for a function.
    positive: str  # Of two classes, the one that a score such as F1 is about.


@dataclass(frozen=True)
class Stability:
    frequencies: tuple[float, ...]  # Of the kept columns, best first.
    threshold: float  # NaN once the selector has been resized.
    bound: float
    is_dense: bool  # Then a proxy for a column that matters is no false pick.


@dataclass(frozen=True)
class Measure:
    """What the charts show of the target."""

    name: str
    overall: float
    is_share: bool


@dataclass(frozen=True)
class Effect:
    column: str
    labels: tuple[str, ...]
    counts: Array  # Of the rows behind each label.
    means: Array  # A row for each measure.
    joined: int  # How many of the first labels lie along a scale.
    measure: Measure  # The first.


@dataclass(frozen=True)
class Interaction:
    columns: tuple[str, str]
    down: tuple[str, ...]
    across: tuple[str, ...]
    counts: Array
    means: Array  # Of the first measure. NaN where the rows are too few.
    measure: Measure


@dataclass(frozen=True)
class Report:
    target: str
    task: str
    selector: str
    call: str  # The command or code that repeats the run.
    columns: int
    forced: int  # How many columns the user had it keep.
    is_k_given: bool
    fdr: float | None
    stability: Stability | None
    summary: Summary
    is_ranked_by_drop: bool
    scores: Scores | str  # Or the reason why there are none.
    rows: Rows
    rare: RareClass | None
    measures: tuple[Measure, ...]  # Those that all charts share. Several targets have none.
    effects: tuple[Effect, ...]
    interactions: tuple[Interaction, ...]
    set_aside: tuple[tuple[str, str], ...]  # Names and reasons.
    alarms: tuple[str, ...]
    notes: tuple[str, ...]
