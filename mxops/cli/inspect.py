"""`mxops inspect`."""

import argparse
import os
import shlex
from collections.abc import Sequence

from mxops.base.errors import naming
from mxops.cli.arguments import AddParser, add_choices, add_shapes, by_input
from mxops.formats.files import recognise
from mxops.formats.members import on_disk
from mxops.formats.mxnet.assembly import cut, declare_shapes, weights_for
from mxops.formats.mxnet.checkpoints import Checkpoint, checkpoint_in, is_archive
from mxops.formats.mxnet.codes import is_params
from mxops.formats.mxnet.params_reading import read_params
from mxops.formats.mxnet.symbol_reading import read_symbol
from mxops.formats.summary import describe_arrays, describe_call, describe_graph
from mxops.formats.terminal import printable
from mxops.graph.inputs import variables_of


def _holds_params(path: str) -> bool | None:
    """None for a folder, a prefix or an archive."""
    if os.path.isdir(path) or not os.path.exists(path):
        return None
    with open(path, "rb") as file:
        if not file.seekable():
            raise ValueError(f"{path}: a pipe cannot be inspected; save it to a file first")
    member = on_disk(path)
    if is_archive(member):
        return None
    if is_params(member.head) or member.head.startswith(b"PK"):
        return True
    if kind := recognise(member.head):
        raise ValueError(f"{path}: neither a symbol file nor a .params file: it is {kind}")
    return False


def _loading(sources: Sequence[str], options: argparse.Namespace) -> str:
    chosen = {"epoch": options.epoch, "outputs": options.outputs}
    keywords = [f"{key}={value!r}" for key, value in chosen.items() if value is not None]
    return f"mxops.load_model({', '.join([*map(repr, sources), *keywords])})"


def _running(sources: Sequence[str], options: argparse.Namespace) -> str:
    chosen = {"params": "".join(sources[1:]), "epoch": options.epoch, "outputs": ",".join(options.outputs or ())}
    flags = [f"--{key}={value}" for key, value in chosen.items() if value not in (None, "")]
    return shlex.join(["mxops", "run", sources[0], *flags])


def _describe(found: Checkpoint, sources: Sequence[str], options: argparse.Namespace) -> list[str]:
    params = found.weights(options.epoch) if found.epochs else None
    if found.graph is None:
        assert params is not None
        return [params.name, *describe_arrays(read_params(params))]
    whole, weights = read_symbol(found.graph), None
    if params:
        stored = read_params(params)
        with naming(params.name):
            weights = weights_for(whole, stored)
    with naming(found.graph.name):
        declare_shapes(whole, found.input_shapes())
        symbol = cut(whole, options.outputs)
        variables = dict.fromkeys(variables_of(symbol))
        weights = weights and {name: value for name, value in weights.items() if name in variables}
        shapes = by_input(options.shapes, [name for name in variables if name not in (weights or {})])
        lines = describe_graph(symbol, weights, shapes)
        if params is None or weights is None:
            return [found.graph.name, *lines]
        call = describe_call(symbol, weights, shapes, _loading(sources, options), _running(sources, options))
    return [f"{found.graph.name} with {params.name}", *lines, *call]


def _describe_one(path: str, holds_params: bool | None, options: argparse.Namespace) -> list[str]:
    if holds_params is None:
        with checkpoint_in(path) as found:
            return _describe(found, [path], options)
    file = on_disk(path)
    return _describe(Checkpoint(path, None, {None: file}) if holds_params else Checkpoint(path, file, {}), [], options)


def _inspect(options: argparse.Namespace) -> None:
    kinds = [_holds_params(path) for path in options.files]
    if kinds in ([False, True], [True, False]):
        graph, params = options.files[::-1] if kinds[0] else options.files
        reports = [_describe(Checkpoint(graph, on_disk(graph), {None: on_disk(params)}), [graph, params], options)]
    else:
        reports = [_describe_one(path, kind, options) for path, kind in zip(options.files, kinds, strict=True)]
    print("\n\n".join("\n".join(map(printable, lines)) for lines in reports))


def add_to(add_parser: AddParser) -> None:
    parser = add_parser("inspect", help="print a model's inputs, outputs, parameters and operators, and how to call it")
    parser.add_argument(
        "files",
        nargs="+",
        metavar="MODEL",
        help="an archive, a folder or a checkpoint's prefix; or a symbol file, a .params file, or both",
    )
    add_choices(parser)
    add_shapes(parser)
    parser.set_defaults(run=_inspect)
