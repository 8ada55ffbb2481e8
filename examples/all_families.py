"""Every method on one table, each asked for as many columns as matter."""

import numpy as np
import pandas as pd

import minigate as mg

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.standard_normal((1500, 200))).add_prefix("idle")
line, curve, left, right, hidden, noise, other = rng.standard_normal((7, 1500))
X = X.assign(line=line, copy=line + 0.1 * other, curve=curve, left=left, right=right)
X = X.assign(noisy=hidden + noise, noise=noise)
y = line + curve**2 + 1.5 * left * right + hidden > 1

selectors = {
    name: mg.FilterSelector(k=6, statistic=name)
    for name in ("pearson", "anova", "chi2", "mutual_info")
}
selectors |= {
    "forward": mg.ForwardSelector(k=6),
    "backward": mg.BackwardSelector(k=6),
    "recursive": mg.RFESelector(k=6),
    "p-values": mg.PValueSelector(k=6),
    "lasso": mg.LassoSelector(k=6),
    "trees": mg.TreeSelector(k=6, random_state=0),
    "gates": mg.GateSelector(k=6, random_state=0),
}
for name, selector in selectors.items():
    kept = selector.fit(X, y).get_feature_names_out()
    print(f"{name:12}", *(column for column in kept if not column.startswith("idle")))
