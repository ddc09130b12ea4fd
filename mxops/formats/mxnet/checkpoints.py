"""Finding a model's graph and weights behind a prefix, in a folder, or in an archive."""

import collections
import contextlib
import errno
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mxops.base.errors import listed, naming
from mxops.base.shapes import Extents
from mxops.formats.archives import members_of
from mxops.formats.files import recognise
from mxops.formats.members import Member, Source, as_member, files_in, files_under, on_disk, path_of
from mxops.formats.mxnet.codes import is_params

_GRAPH = re.compile(r"(?s)(.*?)(?:[-_.]|(?<=/)|^)symbol\.json")
_WEIGHTS = re.compile(r"(?s)(.*?)(?:\.|(?<=/)|^)params")
_EPOCH = re.compile(r"(?s)(.*)-([0-9]{4,20})")
# Each host of a SageMaker job saves its own copy.
_HOST_COPY = re.compile(r"(?s)(.*\bmodel_algo-)([0-9]{1,9})")
_LONGEST_SIGNATURE = 1 << 16


class Checkpoint(NamedTuple):
    """A graph and its weights by epoch, of which either may be absent. `prefix` picks it out from others."""

    prefix: str
    graph: Member | None
    epochs: Mapping[int | None, Member]
    signature: Member | None = None

    @property
    def is_whole(self) -> bool:
        return bool(self.graph and self.epochs)

    def weights(self, epoch: int | None) -> Member:
        """Those of the latest epoch, if none is given."""
        numbers = sorted(number for number in self.epochs if number is not None)
        if not self.epochs:
            raise ValueError(f"{self.prefix}: there is a graph but no .params file; `mxops inspect` describes it")
        if epoch is None:
            return self.epochs[numbers[-1] if numbers else None]
        if epoch not in numbers:
            there = f"its epochs are {listed([str(n) for n in numbers[::-1]])}" if numbers else "its weights have none"
            raise ValueError(f"{self.prefix}: there is no epoch {epoch}; {there}")
        return self.epochs[epoch]

    def input_shapes(self) -> dict[str, Extents]:
        """What SageMaker or the model server noted beside the model, for a batch of any size. It is only a hint."""
        if self.signature is None:
            return {}
        try:
            with self.signature.open() as file:
                noted = json.loads(file.read(_LONGEST_SIGNATURE))
            if isinstance(noted, dict):
                shapes = {entry["data_name"]: entry["data_shape"] for entry in noted["inputs"]}
            else:
                shapes = {entry["name"]: entry["shape"] for entry in noted}
            return {name: (None, *(int(n) if n > 0 else None for n in shape[1:])) for name, shape in shapes.items()}
        except (OSError, ValueError, TypeError, LookupError, ArithmeticError, RecursionError):
            return {}


def _graphs(members: Sequence[Member]) -> dict[str, Member]:
    """By prefix. Contents are looked at only if no name is the usual one."""
    named = {match[1]: member for member in members if (match := _GRAPH.fullmatch(member.name))}
    texts = (member for member in members if member.name.endswith(".json"))
    return named or {member.name.removesuffix(".json"): member for member in texts if b'"nodes"' in member.head}


def _weights(members: Sequence[Member], graphs: Mapping[str, Member]) -> dict[str, dict[int | None, Member]]:
    """By prefix and epoch."""
    named = {match[1]: member for member in members if (match := _WEIGHTS.fullmatch(member.name))}
    found: dict[str, dict[int | None, Member]] = collections.defaultdict(dict)
    for stem, member in (named or {member.name: member for member in members if is_params(member.head)}).items():
        if stem not in graphs and (match := _EPOCH.fullmatch(stem)):
            found[match[1]][int(match[2])] = member
        else:
            found[stem][None] = member
    return found


def _paired(members: Sequence[Member]) -> list[Checkpoint]:
    graphs, by_name = _graphs(members), {member.name: member for member in members}
    weights = _weights(members, graphs)
    if len(graphs) == 1 and weights and graphs.keys().isdisjoint(weights):
        graphs = dict.fromkeys(weights, *graphs.values())
    found = []
    for prefix in sorted({*graphs, *weights}):
        beside = os.path.join(os.path.dirname(prefix), "signature.json")
        signature = by_name.get(f"{prefix}-shapes.json") or by_name.get(beside)
        found.append(
            Checkpoint(prefix.rstrip("/") or os.curdir, graphs.get(prefix), weights.get(prefix, {}), signature)
        )
    return found


def _first_hosts(members: Sequence[Member]) -> list[Member]:
    copies = {
        member.name: (match[1], int(match[2])) for member in members if (match := _HOST_COPY.fullmatch(member.name))
    }
    first = dict(sorted(copies.values(), reverse=True)).items()
    return [member for member in members if member.name not in copies or copies[member.name] in first]


def _whole(found: Sequence[Checkpoint]) -> list[Checkpoint]:
    return [checkpoint for checkpoint in found if checkpoint.is_whole]


def _contents(member: Member, open_files: contextlib.ExitStack) -> list[Member] | None:
    """The weights of MXNet 2 are a zip archive too."""
    return None if member.name.endswith((".params", ".npz")) else members_of(member, open_files)


def is_archive(member: Member) -> bool:
    with contextlib.ExitStack() as open_files:
        return _contents(member, open_files) is not None


def _search(members: Sequence[Member], open_files: contextlib.ExitStack, within: str = "") -> list[Checkpoint]:
    """Archives are opened only if no model lies outside them."""
    members = _first_hosts(members)
    found = [checkpoint for checkpoint in _paired(members) if f"{checkpoint.prefix}/".startswith(within)]
    found = [checkpoint for checkpoint in found if f"{checkpoint.prefix}/" == within] or found
    for member in () if _whole(found) else members:
        if contents := _contents(member, open_files):
            found += _search(contents, open_files, within)
    return found


def _with_file(path: str) -> list[Checkpoint]:
    """The checkpoints in its folder that a graph or a file of weights belongs to."""
    folder, name = os.path.split(path)
    path, found = os.path.join(folder, name), []
    for checkpoint in _paired(files_in(folder)):
        if epochs := {epoch: member for epoch, member in checkpoint.epochs.items() if member.name == path}:
            found.append(checkpoint._replace(epochs=epochs))
        elif checkpoint.graph and checkpoint.graph.name == path:
            found.append(checkpoint)
    return found


def _with_prefix(path: str) -> list[Checkpoint]:
    folder, name = os.path.split(path)
    prefix = os.path.join(folder, name)
    members = files_in(folder) if name and os.path.isdir(folder or os.curdir) else []
    related = [member for member in members if member.name.startswith(prefix)]
    return [checkpoint for checkpoint in _paired(related) if checkpoint.prefix == prefix]


def _in_archive_above(path: str, open_files: contextlib.ExitStack) -> list[Checkpoint]:
    """A path may run on into an archive, to pick one of its models."""
    archive = path
    while (parent := os.path.dirname(archive)) != archive and not os.path.exists(archive):
        archive = parent
    contents = _contents(on_disk(archive), open_files) if os.path.isfile(archive) else None
    return _search(contents or [], open_files, within=path.rstrip("/") + "/")


def _in_file(file: Member, open_files: contextlib.ExitStack, path: str | None) -> list[Checkpoint]:
    if (contents := _contents(file, open_files)) is not None:
        return _search(contents, open_files)
    if found := _with_file(path) if path and os.path.isfile(path) else []:
        return found
    if is_params(file.head) or file.head.startswith(b"PK"):
        return [Checkpoint(file.name, None, {None: file})]
    kind = recognise(file.head)
    raise ValueError(
        f"{file.name}: not a model: " + (f"it is {kind}" if kind else "if it is a graph, give its weights")
    )


def _is_one_file(path: str | None) -> bool:
    return path is None or (os.path.exists(path) and not os.path.isdir(path))


def _all_in(source: Source, open_files: contextlib.ExitStack) -> tuple[str, list[Checkpoint]]:
    """What errors call the source, and what it holds."""
    path = path_of(source)
    if path is None or _is_one_file(path):
        file = as_member(source)
        return file.name, _in_file(file, open_files, path)
    found = _with_prefix(path)
    if os.path.isdir(path) and not _whole(found):
        return path, _whole(_search(files_in(path), open_files)) or _search(list(files_under(path)), open_files)
    if found := found or _in_archive_above(path, open_files):
        return path, found
    raise FileNotFoundError(errno.ENOENT, "No such file, folder or checkpoint prefix", path)


def _the_one(name: str, found: Sequence[Checkpoint]) -> Checkpoint:
    found = _whole(found) or found
    with naming(name):
        if not found:
            raise ValueError("it holds no model: there is no -symbol.json and no .params file")
        if len(found) > 1:
            what = "models" if found[0].is_whole else "graphs or sets of weights, of which none belong together"
            prefixes = listed([checkpoint.prefix for checkpoint in found])
            raise ValueError(f"it holds {len(found)} {what}; name one of {prefixes}")
    return found[0]


@contextlib.contextmanager
def checkpoint_in(source: Source) -> Iterator[Checkpoint]:
    """The one model, or else the one half of a model, that is there."""
    with contextlib.ExitStack() as open_files:
        yield _the_one(*_all_in(source, open_files))


@contextlib.contextmanager
def weights_in(source: Source) -> Iterator[Member]:
    """A file that is no archive is taken for the weights, whatever it is."""
    path = path_of(source)
    with contextlib.ExitStack() as open_files:
        if not _is_one_file(path):
            yield _the_one(*_all_in(source, open_files)).weights(None)
            return
        file = as_member(source)
        contents = _contents(file, open_files)
        yield file if contents is None else _the_one(file.name, _search(contents, open_files)).weights(None)
