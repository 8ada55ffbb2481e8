"""Select inside cross-validation, so that the score is honest. Needs scikit-learn."""

from sklearn.datasets import make_friedman1
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVR

from minigate import GateSelector

X, y = make_friedman1(n_samples=500, n_features=200, noise=1, random_state=0)
everything = cross_val_score(SVR(), X, y, cv=3).mean()
five = cross_val_score(make_pipeline(GateSelector(k=5, random_state=0), SVR()), X, y, cv=3).mean()

print(f"R² from all 200 columns: {everything:.2f}; from 5: {five:.2f}")
print("selection helps:", five > everything)
