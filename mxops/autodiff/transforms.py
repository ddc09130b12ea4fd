"""`grad`, `value_and_grad` and `vjp`."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np

from mxops.autodiff.recording import Recording, read_gradient
from mxops.autodiff.traced import Traced
from mxops.autodiff.trees import Tree, paired_leaves
from mxops.base import attributes
from mxops.base.errors import naming


def require_callable(function: object, name: str = "function") -> None:
    if not callable(function):
        raise TypeError(f"{name} must be callable, not {type(function).__name__}")


def _positions(argnums: Sequence[int], count: int) -> list[int]:
    for number in argnums:
        if not -count <= number < count:
            raise ValueError(f"argnums has {number}, but the call has {count} positional arguments")
    positions = [number % count for number in argnums]
    if len(set(positions)) < len(positions):
        raise ValueError(f"argnums {tuple(argnums)} names an argument twice")
    return positions


class Transform:
    """A function and the checked options of a transform of it. Errors start with `caller`."""

    def __init__(
        self, caller: str, function: Callable[..., object], argnums: int | Sequence[int], has_aux: bool
    ) -> None:
        with naming(caller):
            require_callable(function)
            self._numbers = attributes.named("argnums", attributes.integers, argnums)
            self.has_aux = attributes.named("has_aux", attributes.flag, has_aux)
        self._caller, self._function, self._is_single = caller, function, np.ndim(argnums) == 0

    def record(self, args: Sequence[object], kwargs: dict[str, object]) -> Recording:
        with naming(self._caller):
            positions = _positions(self._numbers, len(args))
        return Recording(self._caller, self._function, args, kwargs, positions, self.has_aux)

    def as_asked(self, by_argument: tuple[Tree, ...]) -> Tree:
        return by_argument[0] if self._is_single else by_argument

    def gradient(self, recording: Recording) -> Tree:
        result, caller = recording.result, self._caller
        if not isinstance(result, Traced):
            raise TypeError(
                f"{caller}: the function must return one array, not a {type(result).__name__}; see has_aux and vjp"
            )
        if math.prod(result.shape) != 1:
            raise ValueError(
                f"{caller}: the result must have one element, but has shape {result.shape}; see jacobian and vjp"
            )
        head = np.array(1, result.dtype, ndmin=result.ndim) if result.shape else result.dtype.type(1)
        return self.as_asked(recording.gradients([(result, head)], is_last=True))

    def grad(self, /, *args: object, **kwargs: object) -> Tree:
        recording = self.record(args, kwargs)
        return (self.gradient(recording), recording.aux) if self.has_aux else self.gradient(recording)


def value_and_grad(
    function: Callable[..., object], argnums: int | Sequence[int] = 0, *, has_aux: bool = False
) -> Callable[..., tuple[Tree, Tree]]:
    """Like `grad`, but the new function also returns the result of `function`.

    Parameters
    ----------
    function : callable
        Is made of NumPy code and mxops calls, and returns one element.
    argnums : int or tuple of int, default 0
        The position of the argument to differentiate, or a tuple of them.
    has_aux : bool, default False
        Whether `function` returns a pair, of which only the first is differentiated.

    Returns
    -------
    callable
        Takes the arguments of `function`, and returns its result and then the gradient.

    Examples
    --------
    >>> product = mxops.value_and_grad(lambda w, x: w @ x, argnums=(0, 1))
    >>> product(np.array([1.0, 2.0]), np.array([3.0, 4.0]))
    (array(11.), (array([3., 4.]), array([1., 2.])))
    """
    transform = Transform("value_and_grad", function, argnums, has_aux)

    @functools.wraps(function)
    def run(*args: object, **kwargs: object) -> tuple[Tree, Tree]:
        recording = transform.record(args, kwargs)
        gradient = transform.gradient(recording)
        return (recording.value(), recording.aux) if transform.has_aux else recording.value(), gradient

    return run


def grad(
    function: Callable[..., object], argnums: int | Sequence[int] = 0, *, has_aux: bool = False
) -> Callable[..., Tree]:
    """Make a function that gives the gradient of `function`. It can be differentiated in turn.

    Parameters
    ----------
    function : callable
        Is made of NumPy code and mxops calls, and returns one element.
    argnums : int or tuple of int, default 0
        The position of the argument to differentiate, or a tuple of them for a tuple of gradients. Such an argument is
        an array, or lists, tuples, named tuples, dicts and dataclasses of arrays.
    has_aux : bool, default False
        Whether `function` returns a pair, of which only the first is differentiated. The second then comes back after
        the gradient.

    Returns
    -------
    callable
        Takes the arguments of `function`. Each gradient has the structure of its argument.

    Examples
    --------
    >>> mxops.grad(lambda x: np.sum(x**2))(np.array([1.0, 3.0]))
    array([2., 6.])
    >>> mxops.grad(mxops.grad(lambda x: x**3))(2.0)
    array(12.)
    """
    transform = Transform("grad", function, argnums, has_aux)
    return functools.wraps(function)(lambda *args, **kwargs: transform.grad(*args, **kwargs))


def vjp(function: Callable[..., object], *args: object, has_aux: bool = False) -> tuple[Tree, ...]:
    """Call `function`, and return its result and its pullback.

    Parameters
    ----------
    function : callable
        Is made of NumPy code and mxops calls. It may return any array, or a structure of arrays.
    *args : array_like, or structures of them
        The arguments, which are all differentiated.
    has_aux : bool, default False
        Whether `function` returns a pair, of which only the first is differentiated. The second then comes back after
        the pullback.

    Returns
    -------
    result : ndarray, or a structure of them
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
    transform = Transform("vjp", function, tuple(range(len(args))), has_aux)
    recording = transform.record(args, {})

    def pullback(gradient: Tree) -> tuple[Tree, ...]:
        with naming("vjp"):
            pairs = paired_leaves(recording.result, gradient, "the gradient")
            heads = [(result, read_gradient(head, result)) for result, head in pairs]
        return recording.gradients(heads, is_last=False)

    return (recording.value(), pullback, recording.aux) if transform.has_aux else (recording.value(), pullback)
