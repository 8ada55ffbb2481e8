"""Each function draws on the axes it is given, or on new ones, and returns them."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
lazy from matplotlib import pyplot
lazy from matplotlib.axes import Axes

from minigate.estimators.descent import GDRegressor
from minigate.estimators.path import ScorePath
from minigate.nn import Training
from minigate.stats.descent import DivergenceError
from minigate.table import numbered_names

_MOST_NAMED = 10  # As many as there are default colours.
_MOST_CLOSED = 500  # More grey lines would show nothing more.


def plot_gates(
    training: Training, names: Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """Each gate's openness over the epochs: selected columns in colour, the others in grey."""
    if not isinstance(training, Training):
        raise ValueError("plot_gates takes what train returns, or a search's best.training")
    columns = training.openness.shape[1]
    labels = numbered_names(columns) if names is None else list(names)
    if len(labels) != columns:
        raise ValueError(f"there are {len(labels)} names for {columns} columns")
    ax, epochs = ax or _new_axes(), np.arange(1, len(training.openness) + 1)
    closed = np.setdiff1d(np.arange(columns), training.selected)
    closed = closed[:: 1 + len(closed) // _MOST_CLOSED]
    ax.plot(epochs, training.openness[:, closed], color="0.75", linewidth=0.6)
    lines = ax.plot(epochs, training.openness[:, training.selected])
    if 0 < len(lines) <= _MOST_NAMED:
        legend = ax.legend(lines, ["-"] * len(lines), loc="center right", fontsize="small")
        for text, column in zip(legend.get_texts(), training.selected, strict=True):
            text.set(text=str(labels[column]), parse_math=False)  # A name with $ stays text.
    if training.best_epoch < len(epochs):
        ax.axvline(training.best_epoch, color="black", linestyle=":")
    ax.set(xlabel="epoch", ylabel="openness", ylim=(-0.02, 1.02))
    return ax


def plot_path(path: ScorePath, ax: Axes | None = None) -> Axes:
    """The held-out score against the number of columns, within one standard error."""
    if not isinstance(path, ScorePath):
        raise ValueError("plot_path takes what score_path returns")
    ax, sizes, scores, errors = ax or _new_axes(), path.sizes, path.scores, path.errors
    ax.fill_between(sizes, scores - errors, scores + errors, alpha=0.2, linewidth=0)
    ax.plot(sizes, scores, marker="o", markersize=4)
    ax.axhline(scores[0], color="0.5", linestyle=":", label="no columns")
    chosen = np.median(path.chosen_sizes), path.chosen_scores.mean()
    ax.plot(*chosen, "*", markersize=12, label="the selector's own size")
    ax.set_xscale("symlog", linthresh=2, linscale=0.5)
    ax.set_xticks(sizes, map(str, sizes))
    ax.set_xticks([], minor=True)
    ax.set(xlabel="columns", ylabel=f"held-out {path.metric}")
    ax.legend()
    return ax


def plot_learning_rates(
    X: Any,
    y: Any,
    rates: Sequence[float | None],
    epochs: int = 100,
    scaling: str | None = "zscore",
    ax: Axes | None = None,
) -> Axes:
    """The cost of `GDRegressor` against the epoch, for each learning rate. Some may diverge."""
    histories = {}
    for rate in np.atleast_1d(np.array(rates, object)):
        name = "default" if rate is None else f"{rate:g}"
        model = GDRegressor(learning_rate=rate, stop="epochs", max_epochs=epochs, scaling=scaling)
        try:
            histories[name] = model.fit(X, y).cost_history_
        except DivergenceError as error:
            histories[f"{name}, diverges"] = error.cost_history
    ax = ax or _new_axes()
    for label, history in histories.items():
        ax.plot(np.arange(1, len(history) + 1), history, label=label)
    ax.set(xlabel="epoch", ylabel="cost", yscale="log")
    # A cost that diverges would squeeze the others into one line.
    first = [history[0] for history in histories.values() if len(history)]
    ax.set_ylim(top=min(ax.get_ylim()[1], 100 * max(first, default=np.inf)))
    ax.set_ylim(bottom=min((h.min() for h in histories.values() if len(h)), default=1) / 2 or None)
    ax.legend(title="learning rate")
    return ax


def _new_axes() -> Axes:
    if not find_spec("matplotlib"):
        raise ImportError("plots need matplotlib, which the extra 'plot' installs")
    return pyplot.subplots(layout="constrained")[1]
