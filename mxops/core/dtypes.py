"""Which dtypes an operator takes, and the rule that its data all share one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from mxops.core import attributes
from mxops.kernels.planning import DType

if TYPE_CHECKING:
    from mxops.core.operator import Operator

DTypes: TypeAlias = "list[DType | None]"
DTypeRule: TypeAlias = "Callable[[Operator, Any, DTypes, DTypes], tuple[DTypes, DTypes]]"


@dataclass(frozen=True)
class DTypeSet:
    members: frozenset[DType]
    description: str

    @classmethod
    def of(cls, codes: str, description: str) -> DTypeSet:
        return cls(frozenset(map(np.dtype, codes)), description)

    def require(self, dtype: DType | None, name: str) -> None:
        if dtype is not None and dtype not in self.members:
            raise TypeError(f"{name} has dtype {dtype}, but must be {self.description}; cast it first")


_INTEGER_CODES = np.typecodes["AllInteger"]
FLOATS = DTypeSet.of("efd", "float16, float32 or float64")
ARITHMETIC = DTypeSet.of("efdBbiq", "float16, float32, float64, uint8, int8, int32 or int64")
INDICES = DTypeSet.of("efd" + _INTEGER_CODES, "an integer dtype, float16, float32 or float64")
REALS = DTypeSet.of("?efd" + _INTEGER_CODES, "bool, an integer dtype, float16, float32 or float64")
MOVABLE = DTypeSet.of("?" + np.typecodes["AllFloat"] + _INTEGER_CODES, "a bool or number dtype")


def read_dtype(dtype: Any) -> DType | None:
    """A caller's dtype, or None for an unknown one."""
    try:
        return None if dtype is None else attributes.dtype(dtype)
    except (TypeError, ValueError) as error:
        raise TypeError(f"a dtype {error}") from None


def merge_dtypes(known: DType | None, needed: DType | None, name: str) -> DType | None:
    if known is not None and needed is not None and known != needed:
        raise TypeError(f"{name} has dtype {known}, but {needed} is needed")
    return needed if known is None else known


@dataclass(frozen=True)
class SharedDType:
    """Every input that is not an index has one dtype out of `allowed`, and so have the outputs.

    `output` may give the outputs another dtype, and `default` one to assume when nothing is known.
    """

    allowed: DTypeSet
    output: Callable[[Any], DType | None] | None = None
    default: Callable[[Any], DType] | None = None

    def __call__(self, op: Operator, params: Any, inputs: DTypes, outputs: DTypes) -> tuple[DTypes, DTypes]:
        own = self.output(params) if self.output else None
        self.allowed.require(own, "the output")
        data = []
        for position, (name, dtype) in enumerate(zip(op.inputs_for(params), inputs, strict=True)):
            op.indices.get(position, self.allowed).require(dtype, name)
            if position not in op.indices and dtype is not None:
                data.append((name, dtype))
        if own is None and not data:
            data = [("the output", dtype) for dtype in outputs if dtype is not None]
        for name, dtype in data:
            self.allowed.require(dtype, name)
            if dtype != data[0][1]:
                raise TypeError(
                    f"{data[0][0]} has dtype {data[0][1]} and {name} has {dtype}; "
                    "arrays are never promoted, so cast one"
                )
        shared = data[0][1] if data else self.default(params) if self.default else None
        found = [dtype if position in op.indices else shared for position, dtype in enumerate(inputs)]
        return found, [shared if own is None else own] * len(outputs)
