"""Add an operation, check its gradient, and train with it. Huber's loss resists outliers."""

import numpy as np

from minigate.autograd import gradcheck, op
from minigate.nn import MLP, StochasticGate, train


@op()
def huber(error):
    slope = error.clip(-1, 1)
    return slope * (error - slope / 2), (lambda g: g * slope,)


def huber_loss(outputs, target):
    return huber(outputs - target).mean()


rng = np.random.default_rng(0)
print("the gradient is right:", gradcheck(huber, 3 * rng.standard_normal((4, 5))))

X = rng.standard_normal((500, 10))
y = X[:, 0] - X[:, 1]
y[:10] += 100
for name, loss in (("squared error", None), ("Huber loss", huber_loss)):
    result = train(MLP(10, random_state=0), StochasticGate(10), X, y, loss=loss, random_state=0)
    print(f"the {name} keeps {result.selected}")
