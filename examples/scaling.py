"""Sizes run from 500 to 5000 and bedrooms from 1 to 5. Unscaled, no one rate suits both."""

import numpy as np

from minigate import GDRegressor

rng = np.random.default_rng(0)
size, bedrooms = rng.uniform(500, 5000, 200), rng.integers(1, 6, 200)
price = 100 * size + 20_000 * bedrooms + rng.normal(50_000, 1000, 200)

for scaling in (None, "minmax", "zscore"):
    model = GDRegressor(scaling=scaling, stop="epochs").fit(
        np.column_stack([size, bedrooms]), price
    )
    per_bedroom = round(model.coef_[1], -3)
    print(f"{scaling!s:7} rate {model.learning_rate_:.1e}; a bedroom adds {per_bedroom:,.0f}")
