"""A user's memory map, made safe to send to other processes."""

import os

import numpy as np

from minigate.autograd import Array


def safe_to_share(values: Array) -> Array:
    """The same memory, but no longer known for a memory map if joblib would misread it.

    joblib sends a map by its file's name, and silently loses a transposition, a reversal or an
    edit that is not on disk. Any other array it writes to a file of its own.
    """
    root = values
    while isinstance(root.base, np.ndarray):
        root = root.base
    if not isinstance(root, np.memmap):
        return values
    is_on_disk = root.mode != "c" and os.path.exists(root.filename or "")
    is_turned = values.flags.fnc != (root.ndim > 1 and root.flags.f_contiguous)
    # joblib also counts strides in whole cells, which those of a packed record's field are not.
    is_forward = all(step > 0 and not step % values.itemsize for step in values.strides)
    return values if is_on_disk and is_forward and not is_turned else np.asarray(values.data)
