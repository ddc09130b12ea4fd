"""Reading tar and zip archives in place. Nothing is written, no link is followed, and a small file asks for little."""

import contextlib
import functools
import importlib
import os
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, BinaryIO, cast

from mxops.base.errors import naming
from mxops.formats.members import MAX_MEMBERS, MAX_UNPACKED_BYTES, OPENING_BYTES, Member, in_memory
from mxops.graph.limits import LimitError

MAX_DEPTH = 3
# Trained weights hardly shrink, so an archive that grows more than this is no model. A small one may be all zeros.
MAX_GROWTH = 100
FREE_BYTES = 1 << 28
# Of a zip archive's directory, and of one header in a tar archive.
MAX_INDEX_BYTES = 1 << 22

_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_COMPRESSORS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ\0": "lzma"}
_ENCRYPTED = 1
_LINK = "it is a link or a device, and only an archive's plain files are read"


@dataclass
class _Allowance:
    """What an archive may hold, together with those inside it."""

    most_bytes: int
    bytes: int = 0
    members: int = 0

    def spend(self, size: int, members: int = 1) -> None:
        self.bytes += size
        self.members += members
        if self.members > MAX_MEMBERS:
            raise LimitError(f"it has more than {MAX_MEMBERS} members, the most that is supported")
        if self.bytes > self.most_bytes:
            raise LimitError(f"it unpacks to more than {self.most_bytes} bytes, the most for an archive of its size")


@dataclass(kw_only=True)
class _Packed(Member):
    depth: int
    allowance: _Allowance


class _SmallReads:
    """tarfile and zipfile read an index at once, however long it claims to be. Members are read in chunks."""

    def __init__(self, file: IO[bytes]) -> None:
        self._read, self.seek, self.tell, self.seekable = file.read, file.seek, file.tell, lambda: True

    def read(self, size: int = -1) -> bytes:
        if size > MAX_INDEX_BYTES:
            raise LimitError(f"its list of members has more than {MAX_INDEX_BYTES} bytes, the most that is supported")
        return self._read(size if size >= 0 else MAX_INDEX_BYTES)


@contextlib.contextmanager
def _reading(name: str) -> Iterator[None]:
    with naming(name):
        try:
            yield
        except (LimitError, ImportError, MemoryError):
            raise
        except Exception as error:  # each decompressor has exceptions of its own
            raise ValueError(f"the zip, tar or gzip archive is truncated or damaged: {error}") from None


def _is_tar(head: bytes) -> bool:
    return head[257:262] == b"ustar"


def _compressor(head: bytes) -> str | None:
    return next((module for magic, module in _COMPRESSORS.items() if head.startswith(magic)), None)


class _Listing:
    """The members of one archive. Of several with one name the last counts, as it would on unpacking."""

    def __init__(self, archive: Member, size: int) -> None:
        self._name = archive.name
        if isinstance(archive, _Packed):
            self._depth, self.allowance = archive.depth + 1, archive.allowance
        else:
            most = min(max(FREE_BYTES, MAX_GROWTH * size), MAX_UNPACKED_BYTES)
            self._depth, self.allowance = 1, _Allowance(most)
        if self._depth > MAX_DEPTH:
            raise LimitError(f"archives are nested more than {MAX_DEPTH} deep, the most that is supported")
        self._members: dict[str, Member] = {}

    @property
    def members(self) -> list[Member]:
        """Editors keep copies in hidden folders, which count only if they hold everything, as a packed cache does."""
        shown = [member for name, member in self._members.items() if "/." not in name[len(self._name) :]]
        return shown or list(self._members.values())

    def add(self, path: str, stream: Callable[[], IO[bytes] | None], refusal: str | None) -> None:
        parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".", "..")]
        # macOS adds a hidden twin for each file.
        if not parts or parts[-1].startswith(".") or "__MACOSX" in parts:
            return
        name = "/".join([self._name, *parts])

        def whole() -> BinaryIO:
            if refusal:
                raise ValueError(f"{name}: {refusal}")
            # Readers seek, and each step back in a compressed stream would start it again.
            with _reading(name), cast(IO[bytes], stream()) as file:
                return in_memory(file.read)

        head = b""
        if not refusal:
            with cast(IO[bytes], stream()) as file:
                head = file.read(OPENING_BYTES)
        # They stay in the archive's order, which is the cheap one to read them in.
        self._members.pop(name, None)
        self._members[name] = _Packed(name, whole, head, depth=self._depth, allowance=self.allowance)


def _list_zip(archive: zipfile.ZipFile, listing: _Listing) -> None:
    for entry in archive.infolist():
        listing.allowance.spend(entry.file_size)
        refusal = None
        if stat.S_ISLNK(entry.external_attr >> 16):
            refusal = _LINK
        # zipfile sets no bound on what a few bytes of the other methods expand to.
        elif entry.flag_bits & _ENCRYPTED or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            refusal = "it is encrypted, or compressed by another method than deflate; unpack the archive first"
        if not entry.is_dir():
            listing.add(entry.filename, functools.partial(archive.open, entry), refusal)


def _list_tar(stream: IO[bytes], listing: _Listing) -> None:
    archive = tarfile.TarFile(fileobj=stream)
    for entry in archive:
        # A sparse member is larger than the room that it takes.
        listing.allowance.spend(max(entry.size, abs(archive.offset - entry.offset)))
        if not entry.isdir():
            listing.add(entry.name, functools.partial(archive.extractfile, entry), None if entry.isreg() else _LINK)
    # tarfile takes a damaged header for the end, and stops before the checksum of a compressed stream.
    if stream.tell() != archive.offset + tarfile.BLOCKSIZE:
        raise EOFError("it has no end marker")
    while padding := stream.read(tarfile.RECORDSIZE):
        listing.allowance.spend(len(padding), members=0)
        if any(padding):
            raise tarfile.ReadError("a member's header cannot be read")


def members_of(archive: Member, open_files: contextlib.ExitStack) -> list[Member] | None:
    """None if it is no archive, or is an `.npz`. The members can be read until `open_files` is closed."""
    is_zip, compressor = archive.head.startswith(_ZIP_MAGIC), _compressor(archive.head)
    if not (is_zip or compressor or _is_tar(archive.head)):
        return None
    file = open_files.enter_context(archive.open())
    with _reading(archive.name):
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        if compressor:
            file = open_files.enter_context(importlib.import_module(compressor).open(file))
            if not _is_tar(file.read(OPENING_BYTES)):
                return None
            file.seek(0)
        stream = cast(IO[bytes], _SmallReads(file))
        zipped = zipfile.ZipFile(stream) if is_zip else None
        if zipped and all(name.endswith(".npy") for name in zipped.namelist()):
            return None
        listing = _Listing(archive, size)
        if zipped:
            _list_zip(zipped, listing)
        else:
            _list_tar(stream, listing)
    return listing.members
