"""Gates, a network, losses, optimizers and training, all built on `minigate.autograd`."""

lazy from .correlated import CorrelatedGate
lazy from .early_stopping import EarlyStopping
lazy from .gates import Gate, GumbelGate, L1Gate, StochasticGate, StraightThroughGate
lazy from .lambda_search import LambdaSearch, Trial, search_lambda
lazy from .losses import Loss, cross_entropy, logistic_loss, mse
lazy from .network import MLP, dropout
lazy from .optimizers import AdamW, SharedMomentum
lazy from .step import descend, objective
lazy from .survival import cox_loss
lazy from .training import Model, Training, train

__all__ = [
    "MLP", "AdamW", "CorrelatedGate", "EarlyStopping", "Gate", "GumbelGate", "L1Gate",
    "LambdaSearch", "Loss", "Model", "SharedMomentum", "StochasticGate", "StraightThroughGate",
    "Training", "Trial",
    "cox_loss", "cross_entropy", "descend", "dropout", "logistic_loss", "mse", "objective",
    "search_lambda", "train",
]  # fmt: skip
