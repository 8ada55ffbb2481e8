"""Correlations and p-values answer different questions. `diagnose` reads them together."""

import numpy as np
import pandas as pd

from minigate import diagnose

rng = np.random.default_rng(1)
area, upkeep, rater, rounding, door, luck = rng.standard_normal((6, 300))
houses = pd.DataFrame(
    {
        "square metres": area,
        "square feet": area + 0.03 * rounding,  # The same thing, measured twice.
        "rating": upkeep + rater,
        "rater's kindness": rater,  # It says nothing of the price, but corrects the rating.
        "door number": door,
    }
)
print(diagnose(houses, area + upkeep + luck))
