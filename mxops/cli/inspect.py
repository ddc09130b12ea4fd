"""`mxops inspect`."""

import argparse
from pathlib import Path

from mxops.base.errors import naming
from mxops.cli.arguments import AddParser
from mxops.formats.files import HEAD_BYTES, recognise
from mxops.formats.mxnet.params_reading import is_params, load_params
from mxops.formats.mxnet.symbol_reading import load_symbol
from mxops.formats.summary import describe_arrays, describe_graph
from mxops.formats.terminal import printable
from mxops.model import weights_for


def _holds_params(path: Path) -> bool:
    with path.open("rb") as file:
        if not file.seekable():
            raise ValueError(f"{path}: a pipe cannot be inspected; save it to a file first")
        head = file.read(HEAD_BYTES)
    if not is_params(head) and (kind := recognise(head)):
        raise ValueError(f"{path}: neither a symbol file nor a .params file: it is {kind}")
    return is_params(head)


def _describe(path: Path) -> list[str]:
    if _holds_params(path):
        return [str(path), *describe_arrays(load_params(path))]
    symbol = load_symbol(path)
    with naming(str(path)):
        return [str(path), *describe_graph(symbol, None)]


def _describe_model(symbol_path: Path, params_path: Path) -> list[str]:
    symbol, stored = load_symbol(symbol_path), load_params(params_path)
    with naming(str(params_path)):
        weights = weights_for(symbol, stored)
    with naming(str(symbol_path)):
        return [f"{symbol_path} with {params_path}", *describe_graph(symbol, weights)]


def _inspect(options: argparse.Namespace) -> None:
    if sorted(map(_holds_params, options.files)) == [False, True]:
        reports = [_describe_model(*sorted(options.files, key=_holds_params))]
    else:
        reports = [_describe(path) for path in options.files]
    print("\n\n".join("\n".join(map(printable, lines)) for lines in reports))


def add_to(add_parser: AddParser) -> None:
    parser = add_parser("inspect", help="print a model's inputs, outputs, parameters and operators")
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a symbol file, a .params file, or both")
    parser.set_defaults(run=_inspect)
