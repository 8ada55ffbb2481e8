"""The file: an .npz of plain arrays, one of which holds the bytes of a JSON tree."""

import json
import math
import os
import zipfile
from typing import IO, Any

import numpy as np

lazy from minigate.autograd import Array
lazy from minigate.table.files import replacing

MAX_BYTES = 500_000_000
_MAX_ARRAYS = 10_000
_TREE = "minigate"


class Refusal(ValueError):
    """The file is sound, but not for this release to read."""


def write_archive(path: str | os.PathLike[str], tree: Any, arrays: list[Array]) -> None:
    """Each array is named by its position."""
    text = json.dumps(tree).encode()
    members: dict[str, Any] = {str(at): array for at, array in enumerate(arrays)}
    members[_TREE] = np.frombuffer(text, np.uint8)
    _require_within_limits(len(arrays), len(text) + sum(each.nbytes + 256 for each in arrays))
    with replacing(path) as file:
        np.savez_compressed(file, **members)


def read_archive(file: IO[bytes]) -> tuple[Any, dict[str, Array]]:
    """The tree, and the arrays by name."""
    archive = zipfile.ZipFile(file)
    members, arrays = archive.infolist(), {}
    _require_within_limits(len(members) - 1, sum(member.file_size for member in members))
    for member in members:
        with archive.open(member) as stream:  # NumPy would trust the shape, and allocate it.
            np.lib.format.read_magic(stream)
            shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
            if stream.tell() + math.prod(shape) * max(dtype.itemsize, 1) != member.file_size:
                raise ValueError("an array does not have its stated size")
            stream.seek(0)
            array = np.lib.format.read_array(stream, allow_pickle=False)
        arrays[member.filename.removesuffix(".npy")] = array
    return json.loads(arrays.pop(_TREE).tobytes()), arrays


def _require_within_limits(arrays: int, size: int) -> None:
    if arrays >= _MAX_ARRAYS or size > MAX_BYTES:
        raise Refusal(
            f"the model is too large, with {size:,} bytes in {arrays:,} arrays; "
            f"the limits are {MAX_BYTES:,} and {_MAX_ARRAYS:,}"
        )
