"""A gate of your own: a sigmoid with logistic noise."""

import numpy as np
from scipy.special import expit

from minigate import GateSelector
from minigate.autograd import Tensor, sigmoid
from minigate.nn import Gate


class SigmoidGate(Gate):
    # `GateSelector` moves a parameter by a few units in all, so the sigmoid must be steep.
    steepness = 4

    def __init__(self, columns):
        self.parameter = Tensor(np.full(columns, 0.5), requires_grad=True)

    def noise(self, rng):
        return rng.logistic(size=self.parameter.shape).astype(self.parameter.dtype)

    def sample(self, noise):
        return sigmoid(self.steepness * self.parameter + noise)

    def penalty(self):
        return sigmoid(self.steepness * self.parameter).sum()

    def openness(self):
        return expit(self.steepness * self.parameter.data)

    inference = openness


X = np.random.default_rng(0).standard_normal((500, 50))
selector = GateSelector(k=3, gate=SigmoidGate, random_state=0).fit(X, X[:, 0] + X[:, 1] * X[:, 2])
print("kept:", selector.get_support(indices=True).tolist())
