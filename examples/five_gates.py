"""Train each of the five gates on one table. Given a file name, also draw them closing."""

import sys

import numpy as np

from minigate import nn

X = np.random.default_rng(0).standard_normal((1000, 20))
y = X[:, 0] + X[:, 1] * X[:, 2] > 0

results = {}
for kind in (
    nn.StochasticGate,
    nn.StraightThroughGate,
    nn.GumbelGate,
    nn.CorrelatedGate,
    nn.L1Gate,
):
    model, gate = nn.MLP(20, outputs=2, random_state=0), kind(20)
    result = results[kind.__name__] = nn.train(model, gate, X[:750], y[:750], random_state=0)
    accuracy = np.mean(model(X[750:], gate.inference()).data.argmax(axis=1) == y[750:])
    print(f"{kind.__name__:20} keeps {result.selected}; held-out accuracy {accuracy:.2f}")

if len(sys.argv) > 1:
    from matplotlib.figure import Figure

    from minigate.report import plot_gates

    figure = Figure(figsize=(12, 2.8), layout="constrained")
    for ax, (name, result) in zip(figure.subplots(1, 5, sharey=True), results.items(), strict=True):
        plot_gates(result, ax=ax).set_title(name)
        ax.label_outer()
    figure.savefig(sys.argv[1], dpi=90)
