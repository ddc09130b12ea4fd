"""`mxops convert`."""

import argparse
from pathlib import Path

from mxops.cli.arguments import AddParser
from mxops.formats.mxnet.params_reading import load_params
from mxops.formats.npz import save_npz
from mxops.formats.terminal import printable


def _convert(options: argparse.Namespace) -> None:
    arrays = load_params(options.source)
    target = options.target or options.source.with_suffix(".npz")
    # A shell pattern that matches two checkpoints must not lose the second.
    if target.exists() and (options.target is None or target.suffix != ".npz"):
        raise ValueError(f"{target} exists, and is replaced only if it is an .npz file named as the second argument")
    if target.exists() and target.samefile(options.source):
        raise ValueError(f"{target} is the file being converted")
    save_npz(target, arrays)
    print(printable(f"wrote {target}"))


def add_to(add_parser: AddParser) -> None:
    parser = add_parser("convert", help="write a .params file as .npz, with sparse arrays made dense")
    parser.add_argument("source", type=Path, metavar="PARAMS")
    parser.add_argument("target", type=Path, metavar="NPZ", nargs="?", help="default: PARAMS with the suffix .npz")
    parser.set_defaults(run=_convert)
