"""`jacobian`, `hessian` and `hvp`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

import numpy as np

from mxops.autodiff.operators import as_dense
from mxops.autodiff.recording import Recording, read_gradient, read_value
from mxops.autodiff.tape import Value
from mxops.autodiff.transforms import Transform
from mxops.autodiff.trees import Tree, leaves, map_leaves, paired_leaves
from mxops.base.errors import naming


def _blocks(recording: Recording, result: Value) -> tuple[Tree, ...]:
    """The derivatives of one result by every argument, from one backward pass for each of its items."""
    rows = []
    for position in np.ndindex(result.shape):
        head = np.zeros(result.shape, result.dtype)
        head[position] = 1
        rows.append(leaves(recording.gradients([(result, head)], is_last=False)))
    columns = zip(*rows, strict=True)

    def block(argument: Value) -> Value:
        shape = result.shape + argument.shape
        return np.stack(list(map(as_dense, next(columns)))).reshape(shape) if rows else np.zeros(shape, argument.dtype)

    return map_leaves(block, recording.arguments)  # type: ignore[no-any-return]


def _jacobian(transform: Transform, function: Callable[..., object]) -> Callable[..., Tree]:
    @functools.wraps(function)
    def run(*args: object, **kwargs: object) -> Tree:
        recording = transform.record(args, kwargs)
        found = map_leaves(lambda result: transform.as_asked(_blocks(recording, result)), recording.result)
        return (found, recording.aux) if transform.has_aux else found

    return run


def jacobian(
    function: Callable[..., object], argnums: int | Sequence[int] = 0, *, has_aux: bool = False
) -> Callable[..., Tree]:
    """Make a function that gives the derivative of each item of a result by each item of an argument.

    Parameters
    ----------
    function : callable
        Is made of NumPy code and mxops calls. It runs once, and then backwards once for each item of its result.
    argnums : int or tuple of int, default 0
        The position of the argument to differentiate, or a tuple of them.
    has_aux : bool, default False
        Whether `function` returns a pair, of which only the first is differentiated. The second then comes back too.

    Returns
    -------
    callable
        Takes the arguments of `function`, and returns an array with the result's axes and then the argument's. With
        structures, each array of the result is replaced by the structure of the argument.

    Examples
    --------
    >>> mxops.jacobian(lambda x: x * x[0])(np.array([2.0, 3.0]))
    array([[4., 0.],
           [3., 2.]])
    """
    return _jacobian(Transform("jacobian", function, argnums, has_aux), function)


def hessian(
    function: Callable[..., object], argnums: int | Sequence[int] = 0, *, has_aux: bool = False
) -> Callable[..., Tree]:
    """Make a function that gives the second derivatives of `function`: the Jacobian of its gradient.

    Parameters
    ----------
    function : callable
        Is made of NumPy code and mxops calls, and returns one element.
    argnums : int or tuple of int, default 0
        The position of the argument to differentiate, or a tuple of them.
    has_aux : bool, default False
        Whether `function` returns a pair, of which only the first is differentiated. The second then comes back too.

    Returns
    -------
    callable
        Takes the arguments of `function`, and returns an array with the argument's axes twice.

    Examples
    --------
    >>> mxops.hessian(lambda x: x[0] ** 2 * x[1])(np.array([1.0, 3.0]))
    array([[6., 2.],
           [2., 0.]])
    """
    gradient = Transform("hessian", function, argnums, has_aux).grad
    return _jacobian(Transform("hessian", gradient, argnums, has_aux), function)


def hvp(function: Callable[..., object]) -> Callable[..., Tree]:
    """Make a function that multiplies a vector by the Hessian of `function`, at the cost of a few gradients.

    Parameters
    ----------
    function : callable
        Is made of NumPy code and mxops calls, and returns one element. Its first argument is differentiated.

    Returns
    -------
    callable
        Takes that argument, a vector with its structure and shapes, and then any other arguments of `function`, as
        `hessp` does in `scipy.optimize.minimize`. The product has the same structure.

    Examples
    --------
    >>> mxops.hvp(lambda x: x[0] ** 2 * x[1])(np.array([1.0, 3.0]), np.array([1.0, 0.0]))
    array([6., 2.])
    """
    gradient = Transform("hvp", function, 0, False).grad
    transform = Transform("hvp", lambda *args, **kwargs: map_leaves(as_dense, gradient(*args, **kwargs)), 0, False)

    def run(x: Tree, vector: Tree, /, *args: object, **kwargs: object) -> Tree:
        recording, heads = transform.record((x, *args), kwargs), []
        with naming("hvp"):
            for result, part in paired_leaves(recording.result, vector, "the vector"):
                head = as_dense(read_value(part, "the vector"))
                if np.can_cast(head.dtype, result.dtype, "same_kind"):
                    head = head.astype(result.dtype, copy=False)
                heads.append((result, read_gradient(head, result, "the vector")))
        return recording.gradients(heads, is_last=True)[0]

    return run
