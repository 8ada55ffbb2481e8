"""What the command prints. Results go to standard output, and notes to standard error."""

import shlex
import sys
from collections.abc import Sequence, Sized

from minigate.table.text import spelled_out


def printable(text: str) -> str:
    """Text that cannot drive the terminal, and that its encoding can show."""
    encoding = sys.stdout.encoding or "utf-8"
    return spelled_out(text).encode(encoding, "backslashreplace").decode(encoding)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def listed(names: Sequence[str], most: int = 10) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more


def print_summary(summary: Sized) -> None:
    for line in str(summary).split("\n") if len(summary) else []:
        print(printable(line))


def install_line() -> str:
    """The command that adds the extra `cli`. pip keeps the minigate that is already there."""
    return f'{shlex.quote(sys.executable)} -m pip install "minigate[cli]"'
