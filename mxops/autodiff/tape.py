"""Recording calls on traced values, and running them backwards.

A traced value carries its tape, so there is no state for threads to share or for an exception to leave behind.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, NoReturn, cast

import numpy as np

from mxops.autodiff.snapshots import Snapshots
from mxops.base.arrays import stand_in
from mxops.base.errors import naming
from mxops.base.params import Params
from mxops.base.types import Array, DType, Form, Shape
from mxops.core.call.execution import execute
from mxops.core.call.operands import read_inputs
from mxops.core.call.sparse_inputs import to_dense
from mxops.core.definition import Definition
from mxops.core.gradients.entries import backward_of
from mxops.core.inference import infer_outputs
from mxops.core.types import Output, Request, Result
from mxops.kernels.copy.packing import packed
from mxops.ops.math.arithmetic import ADD
from mxops.sparse.csr import holding
from mxops.sparse.row_sparse import RowSparse
from mxops.sparse.storage import Stored, is_sparse, storage_of
from mxops.tracing.overloads import Arithmetic
from mxops.tracing.sums import pairwise_sum

NESTED = "second derivatives are not supported, so values traced by two different calls cannot meet"
ESCAPED = "a traced value was kept after its function returned; return it from the function instead"


class _Record(NamedTuple):
    """One call. Values are known by their slots, so that only the arrays that the gradient reads stay alive."""

    op: Definition
    params: Params
    sources: list[int | None]  # None for an input that needs no gradient
    input_forms: list[Form]
    results: list[tuple[int, Shape, DType]]
    kept: list[Stored]


class Tape:
    """The calls made during one run of a function."""

    def __init__(self) -> None:
        self.is_recording = True
        self.gave_out_number = False
        self._records: list[_Record] = []
        self._slots = itertools.count()
        self._snapshots = Snapshots()

    def trace(self, value: Stored, is_borrowed: bool = False) -> Traced:
        """A value `is_borrowed` if it lies in the caller's memory."""
        return Traced(value, self, next(self._slots), is_borrowed)

    def call(self, op: Definition, params: Params, inputs: Sequence[Traced | Stored]) -> list[Traced | Stored]:
        """Run an operator. Results that no gradient can pass through are plain arrays."""
        if not self.is_recording:
            raise ValueError(f"{op.name}: {ESCAPED}")
        op, values = op.variant_for(params), list(inputs)
        sources: list[int | None] = [None] * len(values)
        are_ready = True
        for position, value in enumerate(inputs):
            if type(value) is Traced:
                if value._tape is not self:
                    raise ValueError(f"{op.name}: {NESTED if value._tape.is_recording else ESCAPED}")
                values[position] = value._value
                if op.passes_gradient(position):
                    sources[position] = value._slot
            elif type(value) is not np.ndarray or not value.dtype.isnative:
                are_ready = False
        if not are_ready:
            with naming(op.name):
                values = list(map(in_native_order, read_inputs(op, params, values)))
        if sources.count(None) == len(sources):
            return execute(op, params, values)
        op = op.recording or op
        outputs = execute(op, params, values)
        forms = [(value.shape, value.dtype) for value in values]
        if op.index_outputs or (op.sparse and type(outputs[0]) is not np.ndarray):
            outputs = _as_inferred(op, params, forms, outputs)
        is_borrowed = op.returns_view and inputs[0]._is_borrowed
        traced, results, kept = [], [], []
        for output, slot in zip(outputs, self._slots, strict=False):
            traced.append(Traced(output, self, slot, is_borrowed))
            results.append((slot, output.shape, output.dtype))
        if op.gradient:
            for position in op.gradient.kept_inputs(len(values)):
                is_ours = type(inputs[position]) is Traced and not inputs[position]._is_borrowed
                kept.append(values[position] if is_ours else self._snapshots.of(values[position]))
            kept += map(outputs.__getitem__, op.gradient.outputs)
        self._records.append(_Record(op, params, sources, forms, results, kept))
        del traced[len(traced) - op.record_size :]
        return (
            [None if at in op.index_outputs else value for at, value in enumerate(traced)]
            if op.index_outputs
            else traced
        )

    def close(self) -> None:
        self.is_recording, self._snapshots = False, Snapshots()

    def pull_back(self, gradients: Gradients, is_last: bool) -> None:
        """Replace the gradients of results with those of the arguments. Their arrays may be written.

        The last pass frees what each call kept as soon as it has been read.
        """
        records = self._records if is_last else self._records.copy()
        while records:
            op, params, sources, forms, results, kept = records.pop()
            heads = [gradients.pop(result[0]) for result in results]
            if heads[0] is None or len(heads) > 1:
                if all(head is None for head in heads):
                    continue
                heads = [np.zeros(*results[at][1:]) if head is None else head for at, head in enumerate(heads)]
            requests: list[Request] = ["null" if slot is None else "write" for slot in sources]
            out: list[Output] | None = None
            if not gradients.dense.keys().isdisjoint(sources):
                out = [None] * len(sources)
                # A value that is several of the inputs can be added to only once in a call.
                for slot, position in {slot: at for at, slot in enumerate(sources) if slot in gradients.dense}.items():
                    out[position], requests[position] = gradients.dense[slot], "add"
            found = execute(backward_of(op), params, heads + kept, out, requests, None, forms)
            for slot, request, gradient in zip(sources, requests, found, strict=True):
                if slot is not None and request == "write":
                    gradients.add(slot, gradient)


def _as_inferred(op: Definition, params: Params, inputs: list[Form], outputs: list[Stored]) -> list[Stored]:
    """A gradient takes a head of the inferred form for each output: also for an index's None, and for float16 CSR."""
    if not op.index_outputs and all(dtype != np.float16 for _, dtype in inputs):
        return outputs
    forms = cast("Iterable[Form]", zip(*infer_outputs(op, params, inputs), strict=True))
    return [
        stand_in(shape, dtype) if value is None else holding(value, dtype) if storage_of(value) == "csr" else value
        for value, (shape, dtype) in zip(outputs, forms, strict=True)
    ]


def _add(first: Stored, second: Stored) -> Stored:
    return execute(ADD.same_shape, (), (first, second))[0]


class Gradients:
    """What has reached each slot so far: a dense total, and sparse terms that are added up when they are needed."""

    def __init__(self) -> None:
        self.dense: dict[int | None, Array] = {}
        self._sparse: dict[int, list[RowSparse]] = {}

    def add(self, slot: int, gradient: Array | RowSparse) -> None:
        if isinstance(gradient, RowSparse):
            self._sparse.setdefault(slot, []).append(gradient)
        else:
            self.dense[slot] = _add(self.dense[slot], gradient) if slot in self.dense else gradient

    def pop(self, slot: int) -> Array | RowSparse | None:
        total = self.dense.pop(slot, None)
        if slot not in self._sparse:
            return total
        rows = pairwise_sum(self._sparse.pop(slot), _add)
        if total is None:
            return rows
        rows.add_to(total)
        return total


def in_native_order(value: Stored) -> Stored:
    return value if value.dtype.isnative else packed(value)


def _comparison(compare: Callable[[Stored, Stored], Result]) -> Callable[[object, object], Result]:
    def plain(operand: object) -> Stored:
        value = operand._value if type(operand) is Traced else operand
        return to_dense(value) if is_sparse(value) else value

    return lambda self, other: compare(plain(self), plain(other))


class Traced(Arithmetic):
    """Stands for an array while `grad` or `vjp` records a function.

    Comparisons, `bool` and `item` give plain values, to steer control flow.
    """

    __slots__ = ("_is_borrowed", "_slot", "_tape", "_value")

    def __init__(self, value: Stored, tape: Tape, slot: int, is_borrowed: bool) -> None:
        self._value, self._tape, self._slot, self._is_borrowed = value, tape, slot, is_borrowed

    def __mxops_call__(
        self, op: Definition, params: Params, inputs: Sequence[Traced | Stored], _name: str | None
    ) -> list[Result]:
        return self._tape.call(op, params, inputs)

    @property
    def shape(self) -> Shape:
        return self._value.shape  # type: ignore[no-any-return]

    @property
    def dtype(self) -> DType:
        return self._value.dtype  # type: ignore[no-any-return]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def item(self) -> float:
        """Return the only element as a Python number, which is a constant."""
        self._tape.gave_out_number = True
        number: float = to_dense(self._value).item()
        return number

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a 0-d value has no length")
        return self.shape[0]

    def __getitem__(self, _key: object) -> NoReturn:
        raise TypeError("a traced value cannot be indexed or iterated over; use mxops.slice, mxops.take or mxops.split")

    def __deepcopy__(self, _memo: object) -> Traced:
        """It cannot change, and a copy of its tape would lead to no argument."""
        return self

    def __bool__(self) -> bool:
        return bool(to_dense(self._value))

    def __repr__(self) -> str:
        return f"Traced({self._value!r})"

    def _refuse(self, *_args: object, **_kwargs: object) -> NoReturn:
        raise TypeError(
            "a traced value cannot be given to NumPy or made a number, since its gradient would be lost; "
            "use mxops functions on it (mxops.stack makes one array of several), or mxops.block_grad to get a constant"
        )

    __array__ = __array_function__ = __float__ = __int__ = __complex__ = _refuse
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)  # type: ignore[assignment]
