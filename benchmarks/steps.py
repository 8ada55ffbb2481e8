"""The time of a training step: `train` beside the same network in PyTorch with fused Adam."""

import math
import time

import numpy as np
import torch
from suites import print_table

from minigate.nn import MLP, StochasticGate, train

# Rows, columns and steps. Every step takes all rows.
SIZES = [(128, 30, 1000), (128, 500, 600), (256, 5000, 100), (2000, 500, 100)]
LAM, SIGMA, REPEATS = 0.01, 0.5, 5


def with_minigate(X, y, steps):
    model, gate = MLP(X.shape[1], (64, 32), 2, random_state=0), StochasticGate(X.shape[1])
    return train(model, gate, X, y, lam=LAM, epochs=steps, random_state=0).loss[-1]


def with_pytorch(X, y, steps, gate_weights=False):
    """stg and SToG gate the inputs. Gating the first layer's weights, as we do, is cheaper."""
    torch.manual_seed(0)
    X, y, nn = torch.from_numpy(X), torch.from_numpy(y), torch.nn
    first = nn.Linear(X.shape[1], 64)
    rest = nn.Sequential(nn.ReLU(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 2))
    mu = torch.full(X.shape[1:], 0.5, requires_grad=True)
    groups = [{"params": [*first.parameters(), *rest.parameters()]}, {"params": [mu], "lr": 0.01}]
    optimizer = torch.optim.Adam(groups, lr=0.001, fused=True)
    for _ in range(steps):
        optimizer.zero_grad()
        z = (mu + SIGMA * torch.randn_like(mu)).clamp(0, 1)
        if gate_weights:
            hidden = nn.functional.linear(X, first.weight * z, first.bias)
        else:
            hidden = first(X * z)
        penalty = torch.special.ndtr(mu / SIGMA).sum()
        loss = nn.functional.cross_entropy(rest(hidden), y) + LAM * penalty
        loss.backward()
        optimizer.step()
    return loss.item()


def main():
    ways = [with_minigate, with_pytorch, lambda *job: with_pytorch(*job, gate_weights=True)]
    rng, rows, ratios = np.random.default_rng(0), [], []
    for n, d, steps in SIZES:
        X = rng.standard_normal((n, d), np.float32)
        y = (X[:, 0] + X[:, 1] * X[:, 2] > 0).astype(np.int64)
        seconds = np.empty((REPEATS, len(ways)))
        for repeat, way in np.ndindex(seconds.shape):
            start = time.process_time()
            assert math.isfinite(ways[way](X, y, steps))
            seconds[repeat, way] = time.process_time() - start
        ours, *theirs = np.median(seconds, axis=0) / steps * 1e6
        ratios.append(np.array(theirs) / ours)
        rows.append([f"{n} × {d}", f"{ours:.0f}", *(f"{t:.0f} ({t / ours:.2f}×)" for t in theirs)])
    rows.append(["geometric mean", "", *(f"{r:.2f}×" for r in np.exp(np.log(ratios).mean(axis=0)))])
    print_table(["µs for a step", "`train`", "PyTorch", "PyTorch, gating the weights"], rows)


if __name__ == "__main__":
    main()
