"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def require_writable(path: str | os.PathLike[str]) -> Path:
    """The real path, if a file can be put there."""
    real = Path(path).resolve()
    if real.exists() and not real.is_file():
        raise ValueError(f"cannot write {path}: it is a folder or a device")
    if not real.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {Path(path).parent}")
    return real


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """What is written takes the place of `path` only if the block ends well."""
    real = require_writable(path)
    draft = real.with_name(f".minigate-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if real.exists():
                shutil.copymode(real, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(real)
    finally:
        draft.unlink(missing_ok=True)
