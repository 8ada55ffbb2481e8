"""The thresholds that decide what the search keeps and how hard it looks, each with its reason.

Evidence is in units of −ln p, gains are shares of the target's variance, and work is counted in
multiplications.
"""

import math
import sys
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Settings:
    # Significance.
    level: float = 0.02  # The chance of a false first column, with `level_rows` or fewer.
    level_rows: int = 50  # Past this the level falls as 1/√rows, as in BIC: power is then cheap.
    step_up: float = 0.5  # The i-th finding has i to this power times the level; at 1, as in FDR.
    term_cost: float = 2.0  # Curves and products pay it, so that slopes get most of the level.
    noise_floor: float = 3e-5  # Beside an exact fit, rounding error would be significant.
    copy_gain: float = 0.01  # A near copy that adds less only averages out noise.
    certain: float = 30.0  # No smaller set can win once every column has this much evidence.
    fdr: float | None = None  # If it is set, q-values decide what is kept.
    candidate_level: float = 0.2  # For q-values, columns are sought at this false discovery rate.

    # The working model.
    rows_per_term: float = 2.5  # With fewer, too little is left to estimate the noise.
    spare_rows: int = 6  # Unless so many are left beside all columns: then none is picked by luck.
    events_per_term: float = 3.0  # With fewer, logistic regression separates; it is then linear.
    newton_steps: int = 4  # Enough for the link, and too few to diverge if the classes separate.
    least_weight: float = 0.2  # Of the target's variance. It damps those steps.
    least_variance: float = 0.02  # The same, in tests: no row's class is taken as certain.

    # The loop.
    stages: tuple[str, ...] = (
        "columns", "forward", "pairs", "differences", "products", "subgroups", "spread",
        "substitutes", "race",
    )  # fmt: skip
    cheap: tuple[str, ...] = ("columns", "forward", "substitutes")  # Run after every change.
    rounds: int = 12  # So many changes, that is. A table that needs more has dense signal.
    least_swap: float = 0.01  # Of what is unexplained. A change that gains less swaps equals.
    progress: float = 0.05  # The same. After less, a costly stage would see nothing new.
    max_rows: int = 30_000  # A taller table is searched on a sample, then screened on all rows.
    tall_pair_work: float = 4.5e10  # That screen tries all pairs up to this: a second or two.
    tall_finds: int = 200  # From it. All their rows are then held in memory.
    tall_rounds: int = 4  # Among those, since each reads all rows.

    # Screens.
    suggestive: float = 0.01  # Twice this share of the columns must have such a p, to look dense.
    nominees: int = 16  # From a screen; and one more for each kept column, so growth is fast.
    curves: int = 7  # For each column. They follow three peaks; finer shapes have their own screen.
    rows_per_curve: int = 20  # With fewer, a curve follows single rows.
    discrete: int = 4  # Up to so many levels, all of a column's contrasts enter products.
    related: float = 0.5  # A correlation at which one column may be mistaken for another.
    relatives: int = 4  # Tried in place of each kept column. Twice as many found no more.
    subgroup_rows: int = 40  # A smaller subgroup shows no slope.
    quick_work: float = 6e8  # For screens that must cost no more than the rest of a round.
    pair_work: float = 1.5e10  # For pairs of columns, times the share that is unexplained.
    product_work: float = 2e9  # The same, for pairs of curves and for each larger product.
    reach: tuple[float, ...] = (
        20,
        2,
        2,
    )  # Products of 3, 4 and 5 are tried if 1 in so many can be.
    glance: float = 0.3  # Multiplies the work once k is reached, as only a strong set would win.
    boost: float = 6.0  # Multiplies it while nothing is explained, as nothing else can help.
    product_rows: int = 1000  # Fewer rows would buy more products, and hide moderate ones.
    pair_rows: int = 400  # The same, for all pairs: enough for one that explains a tenth.

    # Races.
    steps: int = 100  # For each halving of the columns.
    entrants: int = 1000  # The most columns. More would slow each step, and seldom win.
    much_left: float = 0.3  # Unexplained, in a wide table: enough to hide a set of weak slopes.
    rows_per_winner: int = 16  # With fewer, in a wide table, networks learn the rows by heart.
    inputs: int = 400  # Curves fill a network's inputs up to this; more would slow each step.
    gate_travel: float = 10.0  # How far a gate with a typical gradient can move in a whole race.
    head_start: float = 0.5  # For significant columns, as a network is slow to see some effects.
    jitter: float = 3.0  # Noise on the inputs, over √rows. It acts as a ridge penalty.
    least_jitter: float = 0.15  # In a race. It favours columns with a wide margin.

    # Choosing on held-out rows.
    held_out_rows: int = 750  # Folds are added until so many are scored: a gain of 0.02 shows.
    subset_steps: int = 250  # For each fold: enough to tell sets apart, if not to predict well.
    decay: float = 2000.0  # The subset model's weight decay, over the rows.
    clear_lead: float = 3.0  # Times the best rival's evidence. Then there is nothing to choose.
    dense_evidence: float = 4.5  # From a joint test and a held-out gain, to keep a larger set.
    dense_rows: float = 85.0  # That rises by (this / rows)², since fewer rows mislead.
    dense_columns: int = 400  # The largest set. A network's steps slow down past it.
    dense_gain: float = 0.02  # The least that a dense set must explain, or have left to explain.
    size_price: float = 0.02  # The gain that the largest set must be worth, beside an empty one.

    # Several targets, and reconstruction.
    exchanges: int = 30  # Of one column for another. Later ones gain next to nothing.
    least_gain: float = 0.04  # For a column's curves. With no target, nearly all are significant.
    explained: float = 0.9  # The share of the table that is to be explained, if k is not given.
    most_searched: int = 24  # Columns. Any more are added by their slopes, as curves add little.

    # Evidence.
    examined: int = 200  # The best kept columns. Among more, each drop is lost in the noise.
    shaped: int = 32  # Of those, the ones whose curves, products and stand-ins are sought.
    close_drops: float = 0.004  # Within this, the search's order is the better guide to rank.
    named_level: float = 0.05  # Above this q-value, a column that says nothing alone is noise.
    rivals: int = 5  # That a q-value holds against. More cost power, and fewer let proxies pass.
    close_relatives: int = 16  # The most correlated columns, among which those are sought.
    rival_correlation: float = 0.3  # A column that is less alike cannot be mistaken for it.
    swap_cost: float = 0.005  # A stand-in may always cost so much,
    swap_share: float = 0.05  # or this share of the drop.
    examining: tuple[str, ...] = stages[:6]  # For partners. Later stages find no products.
    alone_share: float = 0.15  # A column that gives less of its gain alone needs its partners.
    suppressor: float = 0.3  # The least correlation at which one column cancels another's noise.

    def threshold(self, rows: int) -> float:
        """The evidence above which a column is significant."""
        return math.log(math.sqrt(max(rows / self.level_rows, 1)) / self.level)

    def room(self, rows: float, columns: int) -> float:
        """How many terms the working model may hold."""
        return max(rows / self.rows_per_term, columns * (columns + self.spare_rows <= rows))

    def is_scarce(self, rows: int, columns: int, k: int) -> bool:
        """Whether the rows are too few for hidden layers, or to be held out."""
        return rows < min(columns, self.rows_per_winner * k)

    def for_fdr(self, fdr: float) -> Settings:
        """A search whose bar falls with each finding, as in Benjamini and Hochberg's procedure."""
        stages = tuple(each for each in self.stages if each in (*self.cheap, "pairs"))
        level = max(self.candidate_level, fdr)
        return replace(self, fdr=fdr, stages=stages, level=level, level_rows=sys.maxsize, step_up=1)

    def for_reconstruction(self) -> Settings:
        """Every column is significant, so few stages and rows will do. All are costly to fit."""
        rows, examined = max(self.max_rows // 5, 3000), 2 * self.shaped
        stages = "curves", "columns", "substitutes"
        return replace(self, stages=stages, cheap=stages, max_rows=rows, examined=examined)

    def for_linear_race(self, is_dense: bool) -> Settings:
        """A linear network is cheap, so it takes more columns and slower gates.

        A strong ridge helps it to average over dense signal, and would blur a sparse one.
        """
        return replace(
            self,
            inputs=0,
            entrants=2 * self.entrants,
            steps=round(1.4 * self.steps),
            gate_travel=0.4 * self.gate_travel,
            jitter=2.7 * self.jitter * is_dense,
        )

    def scaled(self, effort: float) -> Settings:
        """The same settings, with more or fewer steps, products, columns and rows."""
        return replace(
            self,
            steps=max(25, round(self.steps * effort)),
            subset_steps=max(100, round(self.subset_steps * effort)),
            entrants=max(200, round(self.entrants * effort)),
            quick_work=self.quick_work * effort,
            pair_work=self.pair_work * effort**2,
            tall_pair_work=self.tall_pair_work * effort**2,
            product_work=self.product_work * effort**2,
            max_rows=max(3000, round(self.max_rows * effort)),
        )
