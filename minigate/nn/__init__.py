"""Gates, a network, losses, optimizers and training, all built on `minigate.autograd`."""

from .correlated import CorrelatedGate
from .early_stopping import EarlyStopping
from .gates import Gate, GumbelGate, L1Gate, StochasticGate, StraightThroughGate
from .lambda_search import LambdaSearch, Trial, search_lambda
from .losses import Loss, cross_entropy, logistic_loss, mse
from .network import MLP, dropout
from .optimizers import AdamW, SharedMomentum
from .step import descend, objective
from .survival import cox_loss
from .training import Model, Training, train

__all__ = [
    "MLP", "AdamW", "CorrelatedGate", "EarlyStopping", "Gate", "GumbelGate", "L1Gate",
    "LambdaSearch", "Loss", "Model", "SharedMomentum", "StochasticGate", "StraightThroughGate",
    "Training", "Trial",
    "cox_loss", "cross_entropy", "descend", "dropout", "logistic_loss", "mse", "objective",
    "search_lambda", "train",
]  # fmt: skip
