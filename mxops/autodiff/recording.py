"""One run of a function on traced arguments, which every transform starts from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from mxops.autodiff.backward import Gradients, pull_back
from mxops.autodiff.floats import as_python_float, is_python_float
from mxops.autodiff.operators import in_native_order
from mxops.autodiff.tape import ESCAPED, Tape, Tracer, Value, twin, underlying
from mxops.autodiff.traced import NOT_PLAIN, Traced
from mxops.autodiff.trees import Tree, map_leaves
from mxops.base.arrays import is_scalar
from mxops.base.dtypes import ARITHMETIC, merge_dtypes
from mxops.base.errors import naming
from mxops.base.shapes import merge
from mxops.core.call.operands import read_operand
from mxops.sparse.row_sparse import RowSparse
from mxops.sparse.storage import storage_of
from mxops.tracing.sums import zero_gradient
from mxops.tracing.values import handed_out, read_head


def read_value(leaf: object, name: str) -> Value:
    """An array, a sparse value, or a value that an enclosing transform traces."""
    if not isinstance(leaf, Tracer):
        return in_native_order(read_operand(leaf, name))
    if not leaf._tape.is_recording:
        raise ValueError(ESCAPED)
    return twin(leaf)


def copied(value: Value) -> Value:
    """What a caller may keep and write to."""
    if isinstance(value, Tracer):
        return twin(value)
    return np.array(value) if isinstance(value, np.generic) else handed_out(value)


def read_gradient(head: Value, result: Value, name: str = "the gradient") -> Value:
    """A caller's gradient for `result`. It may be the caller's own memory."""
    is_row_sparse = isinstance(head, RowSparse) and storage_of(underlying(result)) == "row_sparse"
    # A sparse result may be far too large to make dense.
    if not is_row_sparse and not isinstance(head, Tracer):
        return read_head(head, result.shape, result.dtype, name)
    merge(head.shape, result.shape, name)
    merge_dtypes(head.dtype, result.dtype, name)
    return copied(read_value(head, name))


class Recording:
    """The arguments at `positions` are traced. Errors start with `caller`."""

    def __init__(
        self,
        caller: str,
        function: Callable[..., object],
        args: Sequence[object],
        kwargs: dict[str, object],
        positions: Sequence[int],
        has_aux: bool = False,
    ) -> None:
        self._tape = Tape(Traced)
        args = list(args)
        with naming(caller):
            for position in positions:
                args[position] = map_leaves(self._trace, args[position])
        # Containers and values of our own, since the function may change those that it is given.
        self.arguments = tuple([map_leaves(twin, args[position]) for position in positions])
        try:
            result = function(*args, **kwargs)
        except ValueError as error:
            # NumPy hides the refusal of `plain[i] = x` behind a message about sequences.
            if isinstance(error.__cause__, TypeError) and error.__cause__.args == (NOT_PLAIN,):
                raise error.__cause__.with_traceback(error.__traceback__) from None
            raise
        finally:
            self._tape.close()
        with naming(caller):
            if has_aux:
                if not isinstance(result, tuple | list) or len(result) != 2:
                    raise TypeError("with has_aux, the function must return a pair: its result, and anything else")
                result, self.aux = result[0], map_leaves(self._read_aux, result[1])
            self.result = map_leaves(self._read_result, result)

    def _trace(self, leaf: object) -> Value:
        value = read_value(leaf, "an argument")
        ARITHMETIC.require(value.dtype, "an argument")
        # A number stays a scalar, so that `+=` on it changes no other name.
        traced = self._tape.trace(value[()] if value is not leaf and is_scalar(leaf) else value, is_borrowed=True)
        return as_python_float(traced) if is_python_float(leaf) else traced

    def _read_aux(self, leaf: Value) -> Value:
        return copied(leaf._value) if self._tape.owns(leaf) else leaf

    def _read_result(self, leaf: Value) -> Value:
        if self._tape.owns(leaf):
            return leaf
        if is_scalar(leaf) and not isinstance(leaf, int) and self._tape.gave_out_number:
            raise TypeError(
                "the function called .item() and returned a plain number, so its gradient would be lost; "
                "return the traced value itself, or an array if a constant is meant"
            )
        return self._tape.trace(read_value(leaf, "the function's result"))

    def value(self) -> Tree:
        """A copy, because the result may be an argument, or be needed for the gradients."""
        return map_leaves(lambda leaf: copied(leaf._value), self.result)

    def gradients(self, heads: Iterable[tuple[Tracer, Value]], is_last: bool) -> tuple[Tree, ...]:
        """Each traced argument's gradient, from pairs of a result and its gradient. The last call frees the tape."""
        found = Gradients()
        for result, head in heads:
            found.add(result._slot, head, False)
        pull_back(self._tape.records if is_last else self._tape.records.copy(), found)

        def gradient_of(leaf: Traced) -> Value:
            gradient = found.pop(leaf._slot)
            if gradient is None:
                return zero_gradient(leaf.shape, leaf.dtype, storage_of(underlying(leaf)))
            is_ours = isinstance(gradient, RowSparse) or (leaf._slot in found.writable and gradient.flags.c_contiguous)
            return gradient if is_ours else copied(gradient)

        return tuple([map_leaves(gradient_of, argument) for argument in self.arguments])
