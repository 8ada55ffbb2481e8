"""Runs of neighbouring inputs that stand or fall together, such as the levels of a category."""

from collections.abc import Iterator

import numpy as np

from minigate.autograd import Array


class Blocks:
    """`sizes` gives the number of inputs in each block, which is at least one."""

    def __init__(self, sizes: Array):
        self.sizes, self.starts = sizes, sizes.cumsum() - sizes
        self.are_single = len(sizes) == sizes.sum()

    @classmethod
    def single(cls, count: int) -> Blocks:
        return cls(np.ones(count, np.intp))

    def __len__(self) -> int:
        return len(self.sizes)

    def take(self, chosen: Array) -> Blocks:
        """These blocks, laid side by side."""
        return Blocks(self.sizes[chosen])

    def inputs(self, chosen: Array) -> Array:
        """The positions of the inputs of these blocks, in their order."""
        if self.are_single:
            return chosen
        taken = self.take(chosen)
        shifts = (self.starts[chosen] - taken.starts).repeat(taken.sizes)
        return np.asarray(np.arange(len(shifts)) + shifts)

    def totals(self, values: Array) -> Array:
        """Sums over each block, along the last axis."""
        return values if self.are_single else np.add.reduceat(values, self.starts, axis=-1)

    def wide(self) -> Iterator[slice]:
        """The inputs of each block that has several."""
        for at in () if self.are_single else np.flatnonzero(self.sizes > 1):
            yield slice(self.starts[at], self.starts[at] + self.sizes[at])

    def wide_by_size(self) -> Iterator[Array]:
        """The same inputs in one matrix for each size, with a row for each block."""
        for size in () if self.are_single else np.unique(self.sizes[self.sizes > 1]):
            yield self.starts[self.sizes == size, None] + np.arange(size)
