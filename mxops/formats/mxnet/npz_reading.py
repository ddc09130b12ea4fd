"""Reading the `.params` files of MXNet 2. They are `.npz`: a zip archive with a `.npy` file for each array."""

import io
import os
import zipfile
import zlib
from collections.abc import Sequence
from typing import IO, cast

import numpy as np

from mxops.base.errors import brief, naming, shortened
from mxops.base.types import Array
from mxops.formats.arrays import StoredArrays
from mxops.formats.mxnet.binary import BinaryReader
from mxops.graph.limits import MAX_RANK, require_at_most

_SUFFIX = ".npy"
_HEADER_READERS = {(1, 0): np.lib.format.read_array_header_1_0, (2, 0): np.lib.format.read_array_header_2_0}
_LONGEST_HEADER = 1 << 13
_BFLOAT16 = np.dtype([("bfloat16", "<u2")])
# MXNet compresses nothing, and real weights shrink little. A small file may still be all zeros.
_MOST_GROWTH = 16
_FREE_BYTES = 1 << 28
_ENCRYPTED = 1


def is_zip(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def read_npz(file: IO[bytes]) -> StoredArrays:
    """Arrays with the names that stand for none, `arr_0` onwards, come as a list."""
    size = file.seek(0, os.SEEK_END)
    arrays: dict[str, Array] = {}
    try:
        with zipfile.ZipFile(file) as archive:
            _check_members(archive.infolist(), size)
            for member in archive.infolist():
                name = member.filename.removesuffix(_SUFFIX)
                if name in arrays:
                    raise ValueError(f"two arrays are called {brief(name)}")
                with naming(f"array {brief(name)}"), archive.open(member) as stream:
                    arrays[name] = _read_npy(stream, member.file_size)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise ValueError(f"the zip archive is truncated or damaged: {shortened(str(error))}") from None
    is_list = list(arrays) == [f"arr_{position}" for position in range(len(arrays))]
    return list(arrays.values()) if is_list else dict(arrays)


def _check_members(members: Sequence[zipfile.ZipInfo], size: int) -> None:
    for member in members:
        if not member.filename.endswith(_SUFFIX):
            raise ValueError(f"not a .params file: it is a zip archive that holds {brief(member.filename)}")
        if member.flag_bits & _ENCRYPTED or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{brief(member.filename)} is encrypted, or not compressed as NumPy does it")
        is_longer = member.compress_type == zipfile.ZIP_STORED and member.file_size > member.compress_size
        if is_longer or not 0 <= member.header_offset <= size - member.compress_size:
            raise zipfile.BadZipFile(f"{brief(member.filename)} lies outside it")
    unpacked = sum(member.file_size for member in members)
    require_at_most(_FREE_BYTES + _MOST_GROWTH * size, unpacked, "bytes when unpacked", "the zip archive")


def _read_npy(stream: IO[bytes], size: int) -> Array:
    head = io.BytesIO(stream.read(_LONGEST_HEADER))
    try:
        shape, is_transposed, dtype = _HEADER_READERS[np.lib.format.read_magic(head)](head)
    except Exception:  # NumPy lets through whatever Python's parser raises
        raise ValueError("the file is damaged: it has no .npy header") from None
    if dtype.kind not in "biufc" and dtype != _BFLOAT16:
        raise ValueError(f"its dtype is {shortened(str(dtype))}, but only numbers are read, and never a pickle")
    if len(shape) > MAX_RANK or any(type(extent) is not int or extent < 0 for extent in shape):
        raise ValueError(f"the file is damaged: there is no shape {brief(shape)}")
    stream.seek(0)
    reader = BinaryReader(cast(io.BufferedIOBase, stream), size)
    reader.take(head.tell(), "the header")
    stored = shape[::-1] if is_transposed else shape
    values = reader.bfloat16_array(stored) if dtype == _BFLOAT16 else reader.array(stored, dtype.newbyteorder("="))
    if reader.remaining:
        raise ValueError(f"the file is damaged: {reader.remaining} bytes follow its values")
    if dtype.str.startswith(">"):
        values.byteswap(inplace=True)
    return values.T.copy() if is_transposed else values
