"""The arguments that several commands share: a model, and the shapes of its inputs."""

import argparse
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias, TypeVar

from mxops.base.errors import brief, listed
from mxops.base.shapes import Extents
from mxops.model import Model, load_model

T = TypeVar("T")

# Takes a command's name and `help`, and gives its parser.
AddParser: TypeAlias = Callable[..., argparse.ArgumentParser]

_FREE_EXTENTS = ("n", "none", "?", "-1")


def add_model(parser: argparse.ArgumentParser) -> None:
    """The arguments that `open_model` reads."""
    parser.add_argument("model", metavar="MODEL", help="an archive, a folder, a checkpoint's prefix, or a symbol file")
    parser.add_argument("--params", metavar="FILE", help="the weights, if MODEL is a symbol file")
    add_choices(parser)


def add_choices(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--epoch", type=int, metavar="N", help="default: the latest")
    parser.add_argument(
        "--outputs",
        type=lambda text: text.split(","),
        action="extend",
        metavar="NAME,...",
        help="inner outputs, such as fc1_output, to give in place of the model's own",
    )


def open_model(options: argparse.Namespace) -> Model:
    return load_model(options.model, options.params, epoch=options.epoch, outputs=options.outputs)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"must be 1 or more, not {brief(text)}")
    return int(text)


def _named_shape(text: str) -> tuple[str | None, Extents]:
    name, _, listing = text.rpartition("=")
    extents = listing.strip("()[] ").replace(",", " ").lower().split()
    if not all(extent.isdecimal() or extent in _FREE_EXTENTS for extent in extents):
        raise argparse.ArgumentTypeError(f"{brief(text)} is not a shape such as data=N,3,224,224")
    return name or None, tuple(int(extent) if extent.isdecimal() else None for extent in extents)


def add_shapes(parser: argparse.ArgumentParser) -> None:
    """`options.shapes`, which `by_input` turns into a dict. A free extent is None."""
    parser.add_argument(
        "--shape",
        dest="shapes",
        type=_named_shape,
        action="append",
        default=[],
        metavar="[NAME=]EXTENTS",
        help="an input's shape, such as data=N,3,224,224, where N is any extent; repeat it for each input",
    )


def by_input(given: Sequence[tuple[str | None, T]], input_names: Sequence[str]) -> dict[str, T]:
    """Values without a name go to the inputs that no other names, in order."""
    unclaimed = iter([name for name in input_names if name not in dict(given)])
    found: dict[str, T] = {}
    for stated, value in given:
        name = stated or next(unclaimed, None)
        if name is None or name not in input_names:
            fault = f"there is no input {brief(name)}" if name else "too many inputs are given"
            raise ValueError(f"{fault}; the model takes {listed(input_names) or 'none'}")
        if name in found:
            raise ValueError(f"the input {brief(name)} is given twice")
        found[name] = value
    return found


def checked_target(target: Path | None, default: Path, sources: Sequence[str | Path]) -> Path:
    """Checked first, so that no long run is lost."""
    path = target or default
    if path.exists() and (target is None or path.suffix != default.suffix):
        raise ValueError(f"{path} exists, and is replaced only if it is an {default.suffix} file named with -o")
    if path.exists() and any(os.path.exists(source) and path.samefile(source) for source in sources):
        raise ValueError(f"{path} is one of the files being read")
    if not os.access(path.resolve().parent, os.W_OK):
        raise ValueError(f"{path}: its folder does not exist, or cannot be written")
    return path
