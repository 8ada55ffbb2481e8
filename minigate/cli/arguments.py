"""The commands and their options. Each command is the function `run` of the module of its name."""

import codecs
import re
import unicodedata
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

# Name: the class, and its settings.
METHODS: dict[str, tuple[str, dict[str, str]]] = {
    "gates": ("GateSelector", {}),
    **{
        gate: ("GateSelector", {"gate": gate})
        for gate in ("stg", "ste", "gumbel", "correlated", "l1")
    },
    "stability": ("StabilitySelector", {}),
    **{
        statistic: ("FilterSelector", {"statistic": statistic})
        for statistic in ("pearson", "anova", "chi2", "mutual_info")
    },
    "forward": ("ForwardSelector", {}),
    "backward": ("BackwardSelector", {}),
    "rfe": ("RFESelector", {}),
    "pvalue": ("PValueSelector", {}),
    "lasso": ("LassoSelector", {}),
    "trees": ("TreeSelector", {}),
}


def tidy(name: str) -> str:
    """As someone would type it."""
    name = unicodedata.normalize("NFC", name).strip()
    return name if name.isprintable() else re.sub(r"\s*[\r\n\xa0]\s*", " ", name)


def encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError as error:
        raise ArgumentTypeError(str(error)) from None
    return codecs.lookup(name).name.replace("-", "_")


_NAME: dict[str, Any] = {"type": tidy, "metavar": "NAME"}


def parse(arguments: Sequence[str] | None) -> Namespace:
    """`target` is the first of `targets`, and is empty if there is none."""
    options = (top := parser()).parse_args(arguments)
    if options.command == "demo":
        return options
    if options.file is None and len(options.targets) < 2:
        top.error("the following arguments are required: FILE")
    options.file = options.file or options.targets.pop()  # As in `--target y FILE`.
    options.targets = [*dict.fromkeys(map(tidy, options.targets))]
    options.target = [*options.targets, ""][0]
    options.about = ", ".join(options.targets) or "the whole table"
    return options


def parser() -> ArgumentParser:
    top = ArgumentParser(prog="minigate", description="Find the columns of a table that matter.")
    top.add_argument("--version", action="version", version=f"minigate {version('minigate')}")
    commands = top.add_subparsers(dest="command", required=True)
    commands.add_parser("demo", help="select from a real table, then find a hidden pair")

    def command(name: str, about: str) -> ArgumentParser:
        return _reading(commands.add_parser(name, help=about, description=about), name != "regress")

    select = _selecting(command("select", "choose the columns that tell about a target column"))
    add = select.add_argument
    add("--method", choices=METHODS, default="gates", metavar="NAME", help=", ".join(METHODS))
    add("--output", type=Path, metavar="FILE", help="write the kept columns and the target")
    add("--trace", action="store_true", default=None, help="for gates: show each round")
    add("--report", type=Path, metavar="FILE", help="write a page in HTML")

    compare = _selecting(command("compare", "run the methods side by side, with held-out scores"))
    compare.add_argument(
        "--methods", nargs="+", choices=METHODS, metavar="NAME", help="default: one of each kind"
    )
    regress = command("regress", "fit a linear regression, and read each column's part in it")
    regress.set_defaults(event=None, task="auto")
    return top


def _reading(command: ArgumentParser, selects: bool) -> ArgumentParser:
    command.set_defaults(output=None)
    add = command.add_argument
    about = "text such as CSV or ARFF, gzip, Excel or Parquet; - is stdin"
    add("file", nargs="?", metavar="FILE", help=about)
    either = command.add_mutually_exclusive_group(required=True).add_argument
    about = "the column to explain" + "; for gates, one or several" * selects
    several: dict[str, Any] = {"dest": "targets", "action": "extend", "default": []}
    either("--target", nargs="+" if selects else 1, **several, metavar="NAME", help=about)
    if selects:
        about = "for gates: keep the columns that predict the others"
        either("--no-target", action="store_true", help=about)
    add("--json", action="store_true", help="print one JSON object")
    add = command.add_argument_group(
        "how rows depend on each other (default: tell from the table)"
    ).add_argument
    add("--groups", **_NAME, help="the column with each row's subject, customer or site")
    add("--time", **_NAME, help="the column with each row's date, or its place in time")
    add("--independent", action="store_true", help="no groups, or with --groups no order in time")
    add = command.add_argument_group("how the file is read").add_argument
    for name, value, about in (
        ("--ignore", "NAME", "columns to leave out"),
        ("--keep", "NAME", "columns to keep, even if they look like identifiers"),
        ("--missing", "CODE", "values that stand for a missing one, such as -200"),
        ("--not-missing", "WORD", "words that are labels here, such as NA for North America"),
    ):
        add(name, nargs="+", action="extend", default=[], type=tidy, metavar=value, help=about)
    add("--decimal", choices=("point", "comma"), help="default: tell from the numbers")
    orders = "day-first", "month-first", "year-first"
    add("--dates", choices=orders, help="default: tell from the dates")
    add("--encoding", type=encoding, metavar="NAME", help="default: UTF-8, UTF-16 or Windows-1252")
    add("--sheet", metavar="NAME", help="default: the first visible one with the target's values")
    add("--no-header", action="store_true", help="the first line is data; columns are 1, 2, 3")
    add("--transpose", action="store_true", help="variables are in rows, and samples in columns")
    add("--join", metavar="FILE", help="add this file's columns, matching rows by identifier")
    add("--join-on", nargs="+", **_NAME, help="the identifier, or its name in each file")
    return command


def _selecting(command: ArgumentParser) -> ArgumentParser:
    add = command.add_argument
    add("-k", type=count_or_share, metavar="N", help="a count or share; default: the method's own")
    tasks = "auto", "classification", "regression", "survival"
    add("--task", choices=tasks, default="auto", help="default: tell from the target")
    add("--event", **_NAME, help="for survival: 1 or 0 for an event at the target's time")
    add("--effort", type=float, help="for gates: more is slower and more thorough; default: 1")
    about = "for gates: keep what this false discovery rate allows, such as 0.1"
    add("--fdr", type=float, metavar="RATE", help=about)
    about = "for --no-target without -k: the share of the table to explain; default: 0.9"
    add("--explained", type=float, metavar="SHARE", help=about)
    about = "the held-out score of a report or a comparison; default: roc_auc for classes, else r2"
    add("--metric", metavar="NAME", help=about)
    add("--jobs", type=int, default=1, metavar="N", help="processes to use; -1 is all cores")
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    return command


def count_or_share(text: str) -> int | float:
    return float(text) if "." in text else int(text)
