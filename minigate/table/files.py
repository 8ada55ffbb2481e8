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
    # Replacing a file needs no leave from the file itself, and so would ignore its protection.
    for kind, place in ("file", real), ("folder", real.parent):
        if place.exists() and not (os.access(place, os.W_OK) and place.stat().st_mode & 0o222):
            raise ValueError(f"cannot write {path}: the {kind} is read-only")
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
    except OSError as error:  # Such as a full disk. The draft's name would mean nothing.
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
