"""Too small a rate is slow, and too large a one diverges. Given a file name, also draw them."""

import sys

import numpy as np

from minigate import DivergenceError, GDRegressor

rng = np.random.default_rng(0)
X = rng.standard_normal((200, 3))
y = X @ [3, -2, 1] + rng.standard_normal(200)

rates = 0.003, 0.03, 0.3, 2
for rate in rates:
    try:
        print(f"rate {rate}: {GDRegressor(learning_rate=rate).fit(X, y).n_iter_} epochs")
    except DivergenceError as error:
        print(f"rate {rate}: {error}")

if len(sys.argv) > 1:
    from matplotlib.figure import Figure

    from minigate.report import plot_learning_rates

    figure = Figure(figsize=(6, 3.2), layout="constrained")
    plot_learning_rates(X, y, rates, ax=figure.subplots())
    figure.savefig(sys.argv[1], dpi=90)
