"""Functions whose gradient the user writes."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable

import numpy as np

from mxops.autodiff.backward import Gradients
from mxops.autodiff.operators import as_dense
from mxops.autodiff.recording import copied, read_value
from mxops.autodiff.tape import Tape, Tracer, Value, innermost
from mxops.autodiff.transforms import require_callable
from mxops.autodiff.trees import Tree, leaves, map_leaves, paired_leaves
from mxops.base.arrays import is_scalar
from mxops.base.errors import naming
from mxops.base.types import DType, Shape


class _Place:
    """Where a traced value's gradient is found, and its form."""

    def __init__(self, value: Value) -> None:
        self.slot: int = value._slot
        self.shape: Shape = value.shape
        self.dtype: DType = value.dtype


class custom_vjp:
    """Give a function a gradient of your own. Use it as a decorator, and then call `defvjp`.

    Parameters
    ----------
    function : callable
        Runs where nothing is traced. Whatever needs a gradient must be among its arguments.

    Examples
    --------
    >>> @mxops.custom_vjp
    ... def rounded(x):
    ...     return np.round(x)
    >>> rounded.defvjp(lambda x: (rounded(x), None), lambda saved, gradient: (gradient,))
    >>> mxops.value_and_grad(lambda x: 3 * rounded(x))(1.2)
    (array(3.), array(3.))
    """

    def __init__(self, function: Callable[..., Tree]) -> None:
        with naming("custom_vjp"):
            require_callable(function)
        functools.update_wrapper(self, function, updated=())
        self._function, self._name = function, getattr(function, "__name__", "custom_vjp")
        self._rules: tuple[Callable[..., Tree], Callable[..., Tree]] | None = None

    def defvjp(self, forward: Callable[..., Tree], backward: Callable[..., Tree]) -> None:
        """Set the two halves of the rule. They get plain arrays, unless a higher derivative is being taken.

        Parameters
        ----------
        forward : callable
            Takes the function's arguments, by position. Returns its result, and whatever `backward` will need.
        backward : callable
            Takes what was saved, and the result's gradient. Returns a tuple with the gradient of each argument, where
            None stands for zeros.
        """
        with naming("defvjp"):
            require_callable(forward, "forward")
            require_callable(backward, "backward")
        self._rules = forward, backward

    def __call__(self, /, *args: Tree, **kwargs: Tree) -> Tree:
        """Call the function.

        Parameters
        ----------
        *args, **kwargs : object
            Its arguments. None may be keyword-only.

        Returns
        -------
        object
            Its result, which is traced if an argument is.
        """
        tape = innermost(leaves((args, kwargs)), self._name)
        if tape is None:
            return self._function(*args, **kwargs)
        if self._rules is None:
            raise ValueError(f"{self._name} has no gradient yet; call its defvjp")
        args, (forward, backward) = self._by_position(args, kwargs), self._rules
        result = forward(*self._contents(tape, args))
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise TypeError(f"{self._name}: forward must return a pair: the result, and what backward will need")
        result, saved = result[0], map_leaves(tape.kept, result[1])
        if any(isinstance(leaf._value if tape.owns(leaf) else leaf, Tracer) for leaf in leaves(args)):
            # The rule holds on the enclosing tapes too.
            result = self(*self._contents(tape, args))
        elif any(isinstance(leaf, Tracer) for leaf in leaves(result)):
            raise TypeError(f"{self._name} uses a traced value that is not among its arguments; pass it as one")
        with naming(self._name):
            result = map_leaves(lambda leaf: _traced(tape, leaf), result)
        sources = map_leaves(lambda leaf: _Place(leaf) if tape.owns(leaf) else None, args)
        results = map_leaves(lambda leaf: _Place(leaf) if tape.owns(leaf) else None, result)
        tape.records.append((None, self._pull_back, backward, saved, sources, results))
        return result

    def _by_position(self, args: tuple[Tree, ...], kwargs: dict[str, Tree]) -> tuple[Tree, ...]:
        try:
            signature = inspect.signature(self._function)
        except ValueError:
            # Some functions that are written in C have none.
            signature = inspect.signature(lambda *args: None)
        bound = signature.bind(*args, **kwargs)
        if not isinstance(self._function, np.ufunc):
            bound.apply_defaults()
        if bound.kwargs:
            raise TypeError(f"{self._name}: a function with a custom gradient cannot have keyword-only parameters")
        return bound.args

    @staticmethod
    def _contents(tape: Tape, args: tuple[Tree, ...]) -> Tree:
        """Copies, since the user's code may write to them."""

        def content(leaf: Value) -> Value:
            if not tape.owns(leaf):
                return leaf
            return leaf._value if is_scalar(leaf._value) else copied(leaf._value)

        return [map_leaves(content, arg) if any(map(tape.owns, leaves(arg))) else arg for arg in args]

    def _pull_back(
        self, gradients: Gradients, backward: Callable[..., Tree], saved: Tree, sources: Tree, results: Tree
    ) -> None:
        heads = {place: gradients.pop(place.slot) for place in leaves(results) if place}
        if all(head is None for head in heads.values()):
            return

        def head_of(place: _Place | None) -> Value:
            if place is None:
                return None
            return np.zeros(place.shape, place.dtype) if heads[place] is None else copied(as_dense(heads[place]))

        # A pullback may be called again, and must then find what was saved unchanged.
        saved = map_leaves(lambda leaf: copied(leaf) if isinstance(leaf, np.ndarray | Tracer) else leaf, saved)
        found = backward(saved, map_leaves(head_of, results))
        with naming(self._name):
            if not isinstance(found, tuple | list) or len(found) != len(sources):
                raise TypeError(f"backward must return a tuple with a gradient for each of {len(sources)} arguments")
            for position, (source, gradient) in enumerate(zip(sources, found, strict=True)):
                if gradient is not None and any(leaves(source)):
                    _add(gradients, source, gradient, f"the gradient of argument {position}")


def _traced(tape: Tape, leaf: Value) -> Value:
    """Integers and bools are constants."""
    value = read_value(leaf, "the result")
    if value.dtype.kind == "c":
        raise TypeError("a complex result cannot be differentiated")
    return tape.trace(value[()] if is_scalar(leaf) else copied(value)) if value.dtype.kind == "f" else leaf


def _add(gradients: Gradients, places: Tree, given: Tree, name: str) -> None:
    for place, leaf in paired_leaves(places, given, name):
        if place is not None and leaf is not None:
            gradient = as_dense(read_value(leaf, name))
            if gradient.shape != place.shape:
                raise ValueError(f"{name} has shape {gradient.shape}, but {place.shape} is needed")
            if gradient.dtype.kind != place.dtype.kind and not np.can_cast(gradient.dtype, place.dtype, "same_kind"):
                raise TypeError(f"{name} has dtype {gradient.dtype}, but {place.dtype} is needed")
            gradients.add(place.slot, gradient.astype(place.dtype), True)
