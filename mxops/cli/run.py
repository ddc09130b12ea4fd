"""`mxops run`."""

import argparse
import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from mxops.base.arrays import read_array
from mxops.base.errors import brief, listed, naming
from mxops.base.types import Array
from mxops.cli.arguments import AddParser, add_model, by_input, checked_target, open_model, positive
from mxops.cli.batches import in_batches
from mxops.formats.npz import save_npz
from mxops.formats.terminal import in_columns, printable

_DEFAULT_TARGET = Path("outputs.npz")


def _parts(text: str) -> tuple[str | None, str, str | None]:
    """NAME, FILE and KEY in `[NAME=]FILE[:KEY]`. A file's own name may have those signs."""
    name, has_name, rest = text.partition("=")
    for stated, place in [(None, text), *([(name, rest)] if has_name else [])]:
        if os.path.exists(place):
            return stated, place, None
        stem, has_key, key = place.partition(".npz:")
        if has_key and os.path.exists(f"{stem}.npz"):
            return stated, f"{stem}.npz", key
    return stated, place, None


def _keys(stored: Sequence[str], name: str | None, key: str | None, inputs: Sequence[str]) -> dict[str | None, str]:
    """Which arrays of an `.npz` are meant, by the input that each is for."""
    if key is not None:
        if key not in stored:
            raise ValueError(f"it has no array {brief(key)}, but {listed(stored)}")
        return {name: key}
    if matching := [wanted for wanted in ([name] if name else inputs) if wanted in stored]:
        return {wanted: wanted for wanted in matching}
    if len(stored) != 1:
        raise ValueError(
            f"none of its arrays ({listed(stored)}) is called like an input ({listed(inputs)}); pick one: FILE.npz:KEY"
        )
    return {name: stored[0]}


def _arrays_in(
    path: str, name: str | None, key: str | None, inputs: Sequence[str]
) -> Iterator[tuple[str | None, Array]]:
    with open(path, "rb") as file, naming(path):
        magic = file.read(6)
        file.seek(0)
        try:
            if magic == b"\x93NUMPY":
                yield name, np.load(path, mmap_mode="r")  # it may be larger than memory
            elif magic.startswith(b"PK"):
                with np.load(file) as stored:
                    for input_name, chosen in _keys(list(stored), name, key, inputs).items():
                        yield input_name, read_array(stored[chosen], chosen)
            else:
                raise ValueError("not an .npy or .npz file; write one with numpy.save")
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise ValueError(f"the file is truncated or damaged: {error}") from None


def _run(options: argparse.Namespace) -> None:
    sources = [_parts(text) for text in options.inputs]
    target = checked_target(
        options.output, _DEFAULT_TARGET, [options.params or options.model, *(path for _, path, _ in sources)]
    )
    model = open_model(options)
    names, output_names = model.input_names, model.symbol.list_outputs()
    inputs = by_input([pair for name, path, key in sources for pair in _arrays_in(path, name, key, names)], names)
    outputs = in_batches(model.freeze(), inputs, options.batch_size)
    # Old graphs may give two nodes one name.
    keys = [name if output_names.count(name) == 1 else f"{name}_{at}" for at, name in enumerate(output_names)]
    save_npz(target, dict(zip(keys, outputs, strict=True)))
    rows = [[key, str(output.shape), str(output.dtype)] for key, output in zip(keys, outputs, strict=True)]
    print(printable(f"wrote {target}"), *(f"  {line}" for line in in_columns(rows)), sep="\n")


def add_to(add_parser: AddParser) -> None:
    parser = add_parser("run", help="predict from .npy or .npz files, and write the outputs as .npz")
    add_model(parser)
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="[NAME=]FILE.npy, an .npz whose arrays are called like the inputs, or [NAME=]FILE.npz:KEY; "
        "without names, in the order that inspect shows",
    )
    parser.add_argument("-o", "--output", type=Path, metavar="NPZ", help=f"default: {_DEFAULT_TARGET}")
    parser.add_argument(
        "--batch-size", type=positive, default=32, metavar="ROWS", help="along the first axis; default: %(default)s"
    )
    parser.set_defaults(run=_run)
