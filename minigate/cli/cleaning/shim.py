import numpy as np

from minigate.table import Table
from minigate.table.cells import Reading, _coded, _why_not_a_category
from minigate.table.features import _gappy


def learn_labels(texts, codes, insist):
    counts = np.bincount(codes, minlength=len(texts))
    labels = tuple(sorted({text for text, count in zip(texts, counts, strict=True) if count}))
    values = _coded(texts, codes, labels)
    if not insist and (reason := _why_not_a_category(labels, values.astype(np.intp))):
        values = np.where(values >= (labels[0] == ""), values, np.nan)
        return Reading("set aside", reason=reason), values * (reason != "free text")
    return Reading("category", labels), values


class Learned:
    def __init__(self, values):
        self.values, self.readings, self.identifiers = values, {}, {}

    def add(self, at, reading, values):
        if reading != Reading():
            self.readings[at] = reading
        if reading.kind == "set aside":
            if 0 < np.nanmax(values, initial=0) < 0.99 * len(values):
                self.identifiers[at] = values
            values = 0
        self.values[:, at] = values

    def table(self, names):
        return Table(
            self.values,
            names,
            dict(sorted(self.readings.items())),
            _gappy(None, self.values, None),
            self.identifiers,
        )
