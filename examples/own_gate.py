"""A gate of your own: a sigmoid with logistic noise. It works wherever the built-in ones do."""

import numpy as np
from scipy.special import expit

from minigate import GateSelector
from minigate.autograd import Tensor, sigmoid
from minigate.nn import MLP, Gate, train


class SigmoidGate(Gate):
    def __init__(self, columns):
        self.parameter = Tensor(np.full(columns, 1.0), requires_grad=True)

    def noise(self, rng):
        return rng.logistic(size=self.parameter.shape).astype(self.parameter.dtype)

    def sample(self, noise):
        return sigmoid(2 * (self.parameter + noise))

    def inference(self):
        return expit(2 * self.parameter.data) * self.is_open()

    def penalty(self):
        return sigmoid(self.parameter).sum()

    def openness(self):
        return expit(self.parameter.data)


X = np.random.default_rng(0).standard_normal((500, 20))
y = (X[:, 0] + X[:, 1] * X[:, 2]) / np.sqrt(2)
selector = GateSelector(k=3, gate=SigmoidGate, random_state=0).fit(X, y)
result = train(MLP(20, random_state=0), SigmoidGate(20), X, y, lam=0.01, random_state=0)
print(f"GateSelector keeps {selector.get_support(indices=True)}, and train {result.selected}")
