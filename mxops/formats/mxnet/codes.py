"""The numbers that MXNet's files use for kinds of record, dtypes and storage."""

import numpy as np

from mxops.base.types import DType

LIST_MAGIC = 0x112
V1_MAGIC = 0xF993FAC8
V2_MAGIC = 0xF993FAC9
V3_MAGIC = 0xF993FACA

CPU = 1

DENSE, ROW_SPARSE, CSR = range(3)
INDEX_ARRAYS = {DENSE: 0, ROW_SPARSE: 1, CSR: 2}

_NAMES_IN_MXNET_1 = ("float32", "float64", "float16", "uint8", "int32", "int8", "int64", "bool")
_LATER_NAMES = ("int16", "uint16", "uint32", "uint64")

DTYPES: dict[int, DType] = dict(enumerate(map(np.dtype, _NAMES_IN_MXNET_1 + _LATER_NAMES)))
BFLOAT16 = 12
# MXNet 1.9 cannot open an array of any other dtype.
WRITABLE_CODES: dict[DType, int] = {np.dtype(name): code for code, name in enumerate(_NAMES_IN_MXNET_1)}
# A variable that declares any other dtype gives its name under this key, which MXNet passes over.
NAMED_DTYPE = "__numpy_dtype__"


def is_params(head: bytes) -> bool:
    """Whether a file with these first bytes is a `.params` file, or what truncation left of one."""
    return bool(head) and LIST_MAGIC.to_bytes(8, "little").startswith(head[:8])
