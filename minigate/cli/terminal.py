"""What the command prints. Results go to standard output, and notes to standard error."""

import json
import math
import sys
from typing import Any

import numpy as np

from minigate.table.text import spelled_out


def printable(text: str) -> str:
    """Text that cannot drive the terminal, and that its encoding can show."""
    encoding = sys.stdout.encoding or "utf-8"
    return spelled_out(text).encode(encoding, "backslashreplace").decode(encoding)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def show(text: object) -> None:
    """Any line breaks in a user's own text must already be spelled out."""
    for line in str(text).split("\n"):
        print(printable(line))


def show_json(result: dict[str, Any]) -> None:
    print(json.dumps(_plain(result), allow_nan=False))


def _plain(value: Any) -> Any:
    """JSON has no NaN or infinity, so those become null."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(each) for each in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
