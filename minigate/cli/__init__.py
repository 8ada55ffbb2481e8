"""The `minigate` command, and how it ends. Nothing heavy is imported before it is needed."""

import os
import shlex
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
lazy import subprocess
lazy from concurrent.futures import BrokenExecutor

from .arguments import parse

_EXTRA = ("charset_normalizer", "pyarrow", "python_calamine", "xlsxwriter")


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    options = parse(arguments)
    options.line = shlex.join(["minigate", *arguments])
    from .terminal import note

    if not all(map(find_spec, _EXTRA)):
        # pip keeps the minigate that is already there.
        quote = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
        install = f'{quote([sys.executable])} -m pip install "minigate[cli]"'
        note(f"The command needs the extra 'cli'. Install it with: {install}")
        return 1
    # As an exception, the signal lets a half-written file be removed.
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}.")
            import_module(f".{options.command}", __name__).run(options)
        sys.stdout.flush()
        return 0
    except KeyboardInterrupt:
        return 130
    except SystemExit:
        note("minigate: stopped by SIGTERM")
        return 128 + signal.SIGTERM
    except MemoryError:
        fault = "there is not enough memory for this table; try a part of its rows"
    except BrokenExecutor:
        fault = "a worker process was killed, perhaps for lack of memory; try fewer --jobs"
    except (ValueError, OverflowError, OSError) as error:
        # A reader such as `head` has had enough.
        fault = "" if isinstance(error, BrokenPipeError) else str(error)
    finally:
        signal.signal(signal.SIGTERM, before)
    try:
        sys.stdout.flush()
    except OSError:  # Python would complain again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if fault:
        note(f"minigate: error: {fault}")
    return 1
