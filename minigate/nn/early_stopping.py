"""Remembers the best state of training, and says when to stop."""

from collections.abc import Sequence

from minigate.autograd import Tensor

from .checks import require_count


class Snapshot:
    """A copy of some tensors' values."""

    def __init__(self, tensors: Sequence[Tensor]):
        self.saved = [(tensor, tensor.data.copy()) for tensor in tensors]

    def restore(self) -> None:
        for tensor, values in self.saved:
            tensor.data = values.copy()


class EarlyStopping:
    """Call `update` after each epoch, and `restore` at the end.

    Scores often peak while every gate is still open. So no state counts before `min_epochs`,
    and of two with the same score, the one with fewer open gates is better.
    """

    def __init__(self, tensors: Sequence[Tensor], patience: int = 50, min_epochs: int = 100):
        self.tensors = tensors
        self.patience = require_count("patience", patience)
        self.min_epochs = require_count("min_epochs", min_epochs, least=0)
        self.epoch = self.best_epoch = 0
        self._best: tuple[tuple[float, int], Snapshot] | None = None

    def update(self, score: float, open_gates: int = 0) -> bool:
        """Hear an epoch's score, where higher is better. Returns whether to stop."""
        self.epoch += 1
        merit = (score, -open_gates)
        if self.epoch < self.min_epochs:
            self.best_epoch = self.epoch
        elif self._best is None or merit > self._best[0]:
            self._best, self.best_epoch = (merit, Snapshot(self.tensors)), self.epoch
        return self.epoch - self.best_epoch >= self.patience

    def restore(self) -> None:
        """Go back to the state of `best_epoch`."""
        if self._best:
            self._best[1].restore()
