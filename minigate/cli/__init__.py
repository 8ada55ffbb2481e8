"""The `minigate` command: its arguments, and how it ends."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from minigate.nn.tasks import TASKS

from .terminal import install_line, note

_EXTRA = ("pandas", "charset_normalizer")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="minigate", description="Find the columns of a table that matter."
    )
    parser.add_argument("--version", action="version", version=f"minigate {version('minigate')}")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("demo", help="select from a real table, then find a hidden pair")

    about = "choose the columns of a CSV file that tell about a target column"
    select = commands.add_parser("select", help=about, description=about)
    select.add_argument("file", type=Path, metavar="FILE", help="a CSV file with a header line")
    select.add_argument("--target", required=True, metavar="NAME", help="the column to explain")
    select.add_argument(
        "-k",
        type=count_or_share,
        metavar="N",
        help="a count, or a share such as 0.2; default: as many as the evidence supports",
    )
    select.add_argument(
        "--task", choices=TASKS, default="auto", help="default: tell from the target"
    )
    select.add_argument(
        "--event",
        metavar="NAME",
        help="for survival: the column that is 1 for an event and 0 if censored; "
        "the target is then the time",
    )
    select.add_argument(
        "--ignore",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="columns to leave out",
    )
    select.add_argument(
        "--effort", type=float, default=1.0, help="more is slower and more thorough"
    )
    select.add_argument(
        "--jobs", type=int, default=1, metavar="N", help="processes to use; -1 is all cores"
    )
    select.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    select.add_argument("--json", action="store_true", help="print one JSON object")
    return parser


def count_or_share(text: str) -> int | float:
    return float(text) if "." in text else int(text)


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if not all(map(find_spec, _EXTRA)):
        note(f"The command needs the extra 'cli'. Install it with: {install_line()}")
        return 1
    try:
        if options.command == "demo":
            from .demo import demo

            demo()
        else:
            from .select import select

            select(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ValueError, OSError) as error:
        note(f"minigate: error: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
