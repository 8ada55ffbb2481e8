import io

import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal

from minigate.nn import MLP, StochasticGate, train
from minigate.report import plot_gates, plot_learning_rates


def test_a_line_for_each_gate_and_names_stay_text(table):
    run = train(MLP(6, random_state=0), StochasticGate(6), table.X, table.two > 0, random_state=0)
    names, figure = [r"$\oops$", "_b", *"cdef"], Figure()
    ax = plot_gates(run, names, figure.subplots())
    figure.savefig(io.BytesIO())
    assert [text.get_text() for text in ax.get_legend().get_texts()] == names[:2]
    assert_array_equal([line.get_ydata() for line in ax.lines], run.openness.T[[2, 3, 4, 5, 0, 1]])
    with pytest.raises(ValueError, match="2 names for 6 columns"):
        plot_gates(run, ["a", "b"])


def test_a_line_for_each_learning_rate_even_one_that_diverges(table):
    ax = plot_learning_rates(table.X, table.two, [0.01, 0.5, 3], 30, ax=Figure().subplots())
    slow, good, wild = (line.get_ydata() for line in ax.lines)
    assert [line.get_label() for line in ax.lines] == ["0.01", "0.5", "3, diverges"]
    assert good[-1] < slow[-1] < slow[0] < wild[-1]
