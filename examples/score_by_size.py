"""How many of a digit's 64 pixels are needed? Give a file name to save the picture."""

import sys

from sklearn.datasets import load_digits
from sklearn.svm import SVC

from minigate import GateSelector, score_path
from minigate.report import plot_path

X, y = load_digits(return_X_y=True)
selector = GateSelector(effort=0.3, random_state=0)
path = score_path(selector, X, y, estimator=SVC(), scoring="accuracy", cv=3)
print(path)
if len(sys.argv) > 1:
    plot_path(path).figure.savefig(sys.argv[1], dpi=90)
