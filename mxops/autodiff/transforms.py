"""`grad`, `value_and_grad` and `vjp`."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from mxops.autodiff.tape import ESCAPED, NESTED, Gradients, Tape, Traced, in_native_order
from mxops.autodiff.trees import Tree, map_leaves, paired_leaves
from mxops.base import attributes
from mxops.base.arrays import is_scalar
from mxops.base.dtypes import ARITHMETIC, merge_dtypes
from mxops.base.errors import naming
from mxops.base.shapes import merge
from mxops.base.types import Array
from mxops.core.call.operands import read_operand
from mxops.core.types import Result
from mxops.sparse.row_sparse import RowSparse
from mxops.sparse.storage import storage_of
from mxops.tracing.sums import zero_gradient
from mxops.tracing.values import handed_out, read_head


class _Recording:
    """One run of `function`, with the arguments at `positions` traced. Errors start with `caller`."""

    def __init__(
        self,
        caller: str,
        function: Callable[..., object],
        args: Sequence[object],
        kwargs: dict[str, object],
        positions: Sequence[int],
    ) -> None:
        self._tape = Tape()
        args = list(args)
        with naming(caller):
            for position in positions:
                args[position] = map_leaves(self._trace, args[position])
        # Containers of our own, since the function may change those that it is given.
        self._arguments = map_leaves(lambda leaf: leaf, tuple(args[position] for position in positions))
        try:
            result = function(*args, **kwargs)
        finally:
            self._tape.close()
        with naming(caller):
            self.result = map_leaves(self._read_result, result)

    def _trace(self, leaf: object) -> Traced:
        if type(leaf) is Traced:
            raise ValueError(NESTED if leaf._tape.is_recording else ESCAPED)
        value = in_native_order(read_operand(leaf, "an argument"))
        ARITHMETIC.require(value.dtype, "an argument")
        return self._tape.trace(value, is_borrowed=True)

    def _read_result(self, leaf: object) -> Traced:
        if is_scalar(leaf) and not isinstance(leaf, int) and self._tape.gave_out_number:
            raise TypeError(
                "the function called .item() and returned a plain number, so its gradient would be lost; "
                "return the traced value itself, or an array if a constant is meant"
            )
        if type(leaf) is not Traced:
            return self._tape.trace(in_native_order(read_operand(leaf, "the function's result")))
        if leaf._tape is not self._tape:
            raise ValueError(NESTED if leaf._tape.is_recording else ESCAPED)
        return leaf

    def value(self) -> Tree:
        """A copy, because the result may be an argument, or be needed for the gradients."""
        return map_leaves(lambda leaf: handed_out(leaf._value), self.result)

    def gradients(self, heads: Iterable[tuple[Traced, Array | RowSparse]], is_last: bool) -> tuple[Tree, ...]:
        """The gradient of each traced argument. `heads` pairs results with new arrays that hold their gradients."""
        found = Gradients()
        for result, head in heads:
            found.add(result._slot, head)
        self._tape.pull_back(found, is_last)

        def gradient_of(leaf: Traced) -> Array | RowSparse:
            gradient = found.pop(leaf._slot)
            return zero_gradient(leaf.shape, leaf.dtype, storage_of(leaf._value)) if gradient is None else gradient

        return map_leaves(gradient_of, self._arguments)  # type: ignore[no-any-return]


def _require_callable(function: object) -> None:
    if not callable(function):
        raise TypeError(f"function must be callable, not {type(function).__name__}")


def _positions(argnums: Sequence[int], count: int) -> list[int]:
    for number in argnums:
        if not -count <= number < count:
            raise ValueError(f"argnums has {number}, but the call has {count} positional arguments")
    positions = [number % count for number in argnums]
    if len(set(positions)) < len(positions):
        raise ValueError(f"argnums {tuple(argnums)} names an argument twice")
    return positions


def _differentiated(
    caller: str, function: Callable[..., object], argnums: int | Sequence[int]
) -> Callable[..., tuple[Result, Tree]]:
    with naming(caller):
        _require_callable(function)
        numbers = attributes.named("argnums", attributes.integers, argnums)
    is_single = np.ndim(argnums) == 0

    @functools.wraps(function)
    def run(*args: object, **kwargs: object) -> tuple[Result, Tree]:
        with naming(caller):
            positions = _positions(numbers, len(args))
        recording = _Recording(caller, function, args, kwargs, positions)
        result = recording.result
        if type(result) is not Traced:
            raise TypeError(f"{caller}: the function must return one array, not a {type(result).__name__}; see vjp")
        if math.prod(result.shape) != 1:
            raise ValueError(f"{caller}: the result must have one element, but has shape {result.shape}; see vjp")
        gradients = recording.gradients([(result, np.ones(result.shape, result.dtype))], is_last=True)
        return recording.value(), gradients[0] if is_single else gradients

    return run


def value_and_grad(
    function: Callable[..., object], argnums: int | Sequence[int] = 0
) -> Callable[..., tuple[Result, Tree]]:
    """Like `grad`, but the new function also returns the result of `function`.

    Parameters
    ----------
    function : callable
        Is made of mxops calls and returns one element.
    argnums : int or tuple of int, default 0
        The position of the argument to differentiate, or a tuple of them.

    Returns
    -------
    callable
        Takes the arguments of `function`, and returns its result and then the gradient.

    Examples
    --------
    >>> product = mxops.value_and_grad(lambda w, x: mxops.sum(w * x), argnums=(0, 1))
    >>> product(np.array([1.0, 2.0]), np.array([3.0, 4.0]))
    (array([11.]), (array([3., 4.]), array([1., 2.])))
    """
    return _differentiated("value_and_grad", function, argnums)


def grad(function: Callable[..., object], argnums: int | Sequence[int] = 0) -> Callable[..., Tree]:
    """Make a function that gives the gradient of `function`.

    Parameters
    ----------
    function : callable
        Is made of mxops calls and returns one element.
    argnums : int or tuple of int, default 0
        The position of the argument to differentiate, or a tuple of them for a tuple of gradients. Such an argument is
        an array, or lists, tuples and dicts of arrays.

    Returns
    -------
    callable
        Takes the arguments of `function`. Each gradient has the structure of its argument.

    Examples
    --------
    >>> mxops.grad(lambda x: mxops.sum(x**2))(np.array([1.0, 3.0]))
    array([2., 6.])
    """
    both = _differentiated("grad", function, argnums)
    return functools.wraps(function)(lambda *args, **kwargs: both(*args, **kwargs)[1])


def _read_result_gradient(head: object, result: Traced) -> Array | RowSparse:
    if type(head) is Traced:
        raise ValueError(NESTED)
    if storage_of(result._value) == "row_sparse" and isinstance(head, RowSparse):
        # It may be far too large to make dense.
        merge(head.shape, result.shape, "the gradient")
        merge_dtypes(head.dtype, result.dtype, "the gradient")
        return head
    return read_head(head, result.shape, result.dtype, "the gradient")


def vjp(function: Callable[..., object], *args: object) -> tuple[Tree, Callable[[Tree], tuple[Tree, ...]]]:
    """Call `function`, and return its result and its pullback.

    Parameters
    ----------
    function : callable
        Is made of mxops calls. It may return any array, or lists, tuples and dicts of arrays.
    *args : array_like, or lists, tuples and dicts of them
        The arguments, which are all differentiated.

    Returns
    -------
    result : ndarray, or lists, tuples and dicts of them
        `function(*args)`.
    pullback : callable
        Maps the result's gradient to a tuple of the arguments'. It can be called many times, and sees the arrays that
        `function` read as they were then.

    Examples
    --------
    >>> y, pullback = mxops.vjp(lambda x: mxops.repeat(x, 2), np.array([5.0, 6.0]))
    >>> pullback(np.array([1.0, 2.0, 3.0, 4.0]))
    (array([3., 7.]),)
    """
    with naming("vjp"):
        _require_callable(function)
    recording = _Recording("vjp", function, args, {}, range(len(args)))

    def pullback(gradient: Tree) -> tuple[Tree, ...]:
        heads = []
        with naming("vjp"):
            for result, head in paired_leaves(recording.result, gradient, "the gradient"):
                heads.append((result, handed_out(_read_result_gradient(head, result))))
        return recording.gradients(heads, is_last=False)

    return recording.value(), pullback
