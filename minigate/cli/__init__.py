"""The `minigate` command, and how it ends. Nothing heavy is imported before it is needed."""

import os
import shlex
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec

from .arguments import parser

_EXTRA = ("pandas", "charset_normalizer", "pyarrow", "python_calamine", "xlsxwriter")


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    options = parser().parse_args(arguments)
    options.line = shlex.join(["minigate", *arguments])
    from .terminal import note

    if not all(map(find_spec, _EXTRA)):
        # pip keeps the minigate that is already there.
        install = f'{shlex.quote(sys.executable)} -m pip install "minigate[cli]"'
        note(f"The command needs the extra 'cli'. Install it with: {install}")
        return 1
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}.")
            import_module(f".{options.command}", __name__).run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ValueError, OSError) as error:
        note(f"minigate: error: {error}")
        return 1
    except MemoryError:
        note("minigate: error: there is not enough memory for this table; try a part of its rows")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
