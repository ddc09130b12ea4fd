"""Sparse storage: telling it from dense, and an operator's rule for it."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from mxops.core.row_sparse import RowSparse

Storage: TypeAlias = Literal["default", "row_sparse", "csr"]


@dataclass(frozen=True)
class SparseRule:
    """`storages(params, input storages)` gives the outputs' storages, or None where the dense plan serves.

    `plan(params, *input views, *output views or None)` gives a callable from the inputs to the list of outputs.
    """

    storages: Callable[[Any, Sequence[Storage]], Sequence[Storage] | None]
    plan: Callable[..., Callable[..., list[Any]]]


def refuse_sparse(value: object, name: str) -> None:
    scipy_sparse = sys.modules.get("scipy.sparse")
    if isinstance(value, RowSparse) or (scipy_sparse and scipy_sparse.issparse(value)):
        storage = getattr(value, "format", "row_sparse")
        raise TypeError(f"{name} has {storage} storage, which is not supported as an input; call .toarray()")
