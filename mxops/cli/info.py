"""`mxops info`."""

from mxops._config import show_config
from mxops.cli.arguments import AddParser


def add_to(add_parser: AddParser) -> None:
    parser = add_parser("info", help="print the versions, the instruction set and the thread count")
    parser.set_defaults(run=lambda _options: show_config())
