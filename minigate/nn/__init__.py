"""Gates, a network, losses and optimizers, all built on `minigate.autograd`."""

from .gates import Gate, StochasticGate
from .losses import Loss, cross_entropy, logistic_loss, mse
from .network import MLP
from .optimizers import AdamW, SharedMomentum
from .training import objective

__all__ = [
    "MLP",
    "AdamW",
    "Gate",
    "Loss",
    "SharedMomentum",
    "StochasticGate",
    "cross_entropy",
    "logistic_loss",
    "mse",
    "objective",
]
