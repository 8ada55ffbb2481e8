"""Two of 1000 columns decide the class together. Neither says anything alone."""

import numpy as np

from minigate import GateSelector

X = np.random.default_rng(0).standard_normal((400, 1000))
y = X[:, 17] * X[:, 503] > 0

correlations = np.abs((y - y.mean()) @ X)
print("correlation would keep:", np.sort(np.argsort(-correlations)[:2]).tolist())
selector = GateSelector(random_state=0).fit(X, y)
print("kept:", selector.get_support(indices=True).tolist())
print(selector.summary())
