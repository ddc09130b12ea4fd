"""The `mxops` command. Each subcommand has a module, whose `add_to` adds its parser and sets its `run`."""

import argparse
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from mxops._version import __version__
from mxops.base.errors import REFUSALS
from mxops.cli import convert, export, info, inspect, profile, run
from mxops.formats.terminal import printable

_COMMANDS = (
    inspect,
    run,
    export,
    profile,
    convert,
    info,
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"mxops: error: {printable(message)} (see {self.prog} --help)\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="mxops", description="Work with the models that MXNet saved, without MXNet.")
    parser.add_argument("--version", action="version", version=f"mxops {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in _COMMANDS:
        command.add_to(commands.add_parser)
    return parser


def _show_warning(message: Warning | str, *_origin: object, **_more: object) -> None:
    print(f"mxops: warning: {printable(str(message))}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status is 1 if the job cannot be done, and 2 for a wrong command line."""
    options = _parser().parse_args(arguments)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            options.run(options)
    except (OSError, ImportError, *REFUSALS) as error:
        message = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
        print(f"mxops: error: {printable(message)}", file=sys.stderr)
        return 1
    return 0
