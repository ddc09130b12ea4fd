"""Reading `.params` files of every generation. docs/formats.md gives the layout."""

import importlib
import io
from types import SimpleNamespace
from typing import cast

import numpy as np

from mxops.base.errors import brief, naming
from mxops.base.types import Array, Shape
from mxops.formats.arrays import SparseArray, StoredArray, StoredArrays
from mxops.formats.files import HEAD_BYTES, recognise
from mxops.formats.members import Member, Source
from mxops.formats.mxnet import codes
from mxops.formats.mxnet.binary import BinaryReader
from mxops.formats.mxnet.checkpoints import weights_in
from mxops.formats.mxnet.npz_reading import is_zip, read_npz
from mxops.sparse.csr import read_csr, to_scipy
from mxops.sparse.row_sparse import RowSparse

_SMALLEST_RECORD = 4


def load_params(path: Source) -> StoredArrays:
    """Read a file of arrays that any MXNet saved. Those of MXNet 2 are NumPy's `.npz`.

    Dense values are NumPy arrays (bfloat16 as float32), row-sparse ones `RowSparse`, and CSR ones SciPy's `csr_array`.
    A placeholder without a value is None.

    Parameters
    ----------
    path : str, path or binary file
        The file. Of an archive, a folder or a prefix, as `load_model` takes them, the latest weights are read.

    Returns
    -------
    dict or list
        A dict with the names as stored, or a list if the file has none.

    Raises
    ------
    ValueError
        If the file is damaged or foreign.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     mxops.save_params(f"{folder}/m-0000.params", {"arg:bias": np.ones(2)})
    ...     mxops.load_params(f"{folder}/m-0000.params")
    {'arg:bias': array([1., 1.])}
    """
    with weights_in(path) as member:
        return read_params(member)


def read_params(member: Member) -> StoredArrays:
    with member.open() as file, naming(member.name):
        head = file.read(HEAD_BYTES)
        if is_zip(head):
            return read_npz(file)
        _check_kind(head)
        reader = BinaryReader(cast(io.BufferedIOBase, file))
        reader.take(16, "the header")
        arrays = _read_arrays(reader)
        names = _read_names(reader, len(arrays))
        if reader.remaining:
            raise ValueError(f"the file is damaged: {reader.remaining} bytes follow its last entry")
    return dict(zip(names, arrays, strict=True)) if names else arrays


def _check_kind(head: bytes) -> None:
    if codes.is_params(head):
        return
    kind = "JSON, like a symbol file; are the two paths swapped?" if b"{" in head[:6] else None
    found = recognise(head) or kind
    raise ValueError("not a .params file: " + (f"it is {found}" if found else f"it starts with {head[:8]!r}"))


def _read_arrays(reader: BinaryReader) -> "list[StoredArray | None]":
    count = reader.integer("Q", "the number of arrays")
    reader.require(count * _SMALLEST_RECORD, f"{count} arrays")
    arrays = []
    for position in range(count):
        with naming(f"array {position}"):
            arrays.append(_read_record(reader))
    return arrays


def _read_names(reader: BinaryReader, arrays: int) -> list[str]:
    count = reader.integer("Q", "the number of names")
    if count not in (0, arrays):
        raise ValueError(f"the file is damaged: it has {count} names for {arrays} arrays")
    names: dict[str, None] = {}
    for position in range(count):
        stored = reader.take(reader.integer("Q", "a name's length"), "a name")
        try:
            name = stored.decode()
        except UnicodeDecodeError:
            raise ValueError(f"the file is damaged: name {position} is not UTF-8") from None
        if name in names:
            raise ValueError(f"two arrays are called {brief(name)}")
        names[name] = None
    return list(names)


def _read_shape(reader: BinaryReader) -> Shape:
    return reader.extents(reader.integer("i", "a shape"), "q")


def _read_record(reader: BinaryReader) -> "StoredArray | None":
    magic = reader.integer("I", "an array's header")
    if magic in (codes.V2_MAGIC, codes.V3_MAGIC):
        storage = reader.integer("i", "a storage code")
        if storage not in codes.INDEX_ARRAYS:
            raise ValueError(f"the file is damaged: there is no storage code {storage}")
        if storage != codes.DENSE:
            return _read_sparse(reader, storage)
    # The oldest records have no magic number, and start with the rank.
    is_legacy = magic not in (codes.V1_MAGIC, codes.V2_MAGIC, codes.V3_MAGIC)
    rank = magic if is_legacy else reader.integer("i", "a shape")
    if rank == (-1 if magic == codes.V3_MAGIC else 0):
        return None
    shape = reader.extents(rank, "I" if is_legacy else "q")
    reader.take(8, "a device")
    return _read_values(reader, shape, reader.integer("i", "a dtype code"))


def _read_values(reader: BinaryReader, shape: Shape, dtype_code: int) -> Array:
    if dtype_code == codes.BFLOAT16:
        return reader.bfloat16_array(shape)
    if dtype_code not in codes.DTYPES:
        raise ValueError(f"the file is damaged: there is no dtype code {dtype_code}")
    return reader.array(shape, codes.DTYPES[dtype_code])


def _read_sparse(reader: BinaryReader, storage: int) -> SparseArray | None:
    stored_shape, shape = _read_shape(reader), _read_shape(reader)
    if not shape:
        return None
    reader.take(8, "a device")
    dtype_code = reader.integer("i", "a dtype code")
    layouts = [(reader.integer("i", "a dtype code"), _read_shape(reader)) for _ in range(codes.INDEX_ARRAYS[storage])]
    # An array that was still being computed when MXNet saved it has a stale count here. Its indices have the true one.
    _, counted = layouts[-1]
    data = _read_values(reader, (*counted[:1], *stored_shape[1:]), dtype_code)
    indices = [_read_values(reader, index_shape, code) for code, index_shape in layouts]
    try:
        return (_row_sparse if storage == codes.ROW_SPARSE else _csr_array)(data, indices, shape)
    except (ValueError, TypeError, IndexError, MemoryError) as error:
        raise ValueError(f"not a usable sparse array: {error}") from None


def _row_sparse(data: Array, indices: list[Array], shape: Shape) -> SparseArray:
    """MXNet saves rows in the order in which it was given them."""
    (rows,) = indices
    if rows.ndim == 1 and rows.shape == data.shape[:1] and np.any(rows[1:] < rows[:-1]):
        order = np.argsort(rows)
        data, rows = data[order], rows[order]
    return RowSparse(data, rows, shape)


def _csr_array(data: Array, indices: list[Array], shape: Shape) -> SparseArray:
    try:
        scipy_sparse = importlib.import_module("scipy.sparse")
    except ImportError:
        raise ImportError("the file holds a CSR array, which needs SciPy: pip install scipy") from None
    pointers, columns = indices
    if data.dtype == "float16":
        data = data.astype("float32")  # SciPy has no float16
    if len(shape) == 2 and not (data.size or pointers.size or columns.size):
        return cast(SparseArray, scipy_sparse.csr_array(shape, dtype=data.dtype))
    stored = SimpleNamespace(format="csr", shape=shape, data=data, indices=columns, indptr=pointers)
    return cast(SparseArray, to_scipy(read_csr(stored, "csr")))
