"""A file to read, whether it is on disk, in an archive, or open already."""

import contextlib
import functools
import io
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import BinaryIO, TypeAlias

from mxops.formats.files import FilePath
from mxops.graph.limits import LimitError

Source: TypeAlias = FilePath | BinaryIO

MAX_UNPACKED_BYTES = 1 << 34
MAX_MEMBERS = 10_000
# Enough for a tar header, and for the first key of a graph.
OPENING_BYTES = 512

_CHUNK_BYTES = 1 << 20


@dataclass
class Member:
    """Its `name` is a path that runs on through archives. What `open` gives can seek, and is at its start."""

    name: str
    open: Callable[[], contextlib.AbstractContextManager[BinaryIO]]
    known_head: bytes | None = None

    @functools.cached_property
    def head(self) -> bytes:
        if self.known_head is not None:
            return self.known_head
        try:
            with self.open() as file:
                return file.read(OPENING_BYTES)
        except OSError:
            return b""  # it may be nothing that is wanted, and otherwise opening it will tell


def in_memory(read: Callable[[int], bytes]) -> BinaryIO:
    """All that `read` gives. Memory is taken as the bytes arrive, since a stated size may be a lie."""
    copy = io.BytesIO()
    while chunk := read(_CHUNK_BYTES):
        copy.write(chunk)
        if copy.tell() > MAX_UNPACKED_BYTES:
            raise LimitError(f"the stream has more than {MAX_UNPACKED_BYTES} bytes, the most that is supported")
    copy.seek(0)
    return copy


def on_disk(path: str) -> Member:
    return Member(path, lambda: open(path, "rb"))


def _already_open(name: str, file: BinaryIO) -> Member:
    if not isinstance(file.read(0), bytes):
        raise TypeError(f"{name} is open as text; open it with the mode 'rb'")
    # A response from a server may have nothing but `read`.
    if can_seek := hasattr(file, "seekable") and file.seekable():
        file.seek(0)
    whole = file if can_seek and isinstance(file, io.BufferedIOBase) else in_memory(file.read)

    def rewound() -> contextlib.AbstractContextManager[BinaryIO]:
        whole.seek(0)
        return contextlib.nullcontext(whole)

    return Member(name, rewound)


def path_of(source: Source) -> str | None:
    """None for an open file."""
    if isinstance(source, bytes) and b"\0" in source:
        raise TypeError("these bytes are no path; to read them as a file, wrap them in io.BytesIO")
    if isinstance(source, str | bytes | os.PathLike):
        return os.fsdecode(source)
    if not hasattr(source, "read"):
        raise TypeError(f"a path or an open binary file is needed, not {type(source).__name__}")
    return None


def as_member(source: Source) -> Member:
    """A file that the caller opened is left open."""
    path = path_of(source)
    if path is None:
        name = getattr(source, "name", None)
        return _already_open(name if isinstance(name, str) else "<file>", source)  # type: ignore[arg-type]
    with open(path, "rb") as file:
        return on_disk(path) if file.seekable() else _already_open(path, file)


def files_in(folder: str) -> list[Member]:
    """A link to nothing is one, so that an older epoch is never read in its place."""
    with os.scandir(folder or os.curdir) as entries:
        names = sorted(entry.name for entry in entries if entry.is_file() or not os.path.exists(entry))
    return [on_disk(os.path.join(folder, name)) for name in names if not name.startswith(".")]


def files_under(folder: str) -> Iterator[Member]:
    """Hidden folders and links to folders are passed over."""
    count = 0
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        count += len(folders) + len(files)
        if count > MAX_MEMBERS:
            raise LimitError(f"{folder}: no model lies in it, and its subfolders have more than {MAX_MEMBERS} entries")
        yield from files_in(parent)
