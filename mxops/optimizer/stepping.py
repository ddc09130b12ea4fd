"""What all optimisers share: checked settings, a state for each weight, the step itself, and pickling."""

import abc
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple, TypedDict

import numpy as np

from mxops.autodiff.trees import Tree
from mxops.base import attributes
from mxops.base.dtypes import working_dtype
from mxops.base.errors import naming
from mxops.base.types import Array
from mxops.kernels.copy.packing import packed, packed_copy
from mxops.kernels.update.kernel import Update
from mxops.kernels.update.loops import Rule, pack_settings
from mxops.optimizer.pairing import Pair, Path, leaf_paths, read_pairs, spelled


class _State(NamedTuple):
    steps: int
    arrays: dict[str, Array]


class _Stored(TypedDict):
    """What a pickle holds. Later versions must read this form, and docs/training.md describes it."""

    settings: dict[str, float]
    states: dict[Path, tuple[int, dict[str, Array]]]


def _step(rule: Rule, settings: Array, pair: Pair, states: Sequence[Array]) -> None:
    _, weight, gradient, rows = pair
    dtypes = [gradient.dtype, gradient.dtype, *(state.dtype for state in states), gradient.dtype]
    if weight.flags.carray and weight.dtype.isnative:
        Update(rule, weight.shape, dtypes, False)(settings, weight, gradient, *states, weight, rows=rows)
        return
    # The kernel takes no other layout, so it steps a copy of the part that changes.
    part = ... if rows is None else rows
    copies = [packed(array[part]) for array in (weight, *states)]
    Update(rule, gradient.shape, dtypes, False)(settings, copies[0], gradient, *copies[1:], copies[0])
    for array, stepped in zip((weight, *states), copies, strict=True):
        array[part] = stepped


class Optimizer(abc.ABC):
    """The settings are attributes. Each is checked whenever it is set, so a schedule can assign to it."""

    _READERS: ClassVar[Mapping[str, attributes.Reader[float]]]
    _states: dict[Path, _State]
    learning_rate: float

    def __init__(self, **settings: float) -> None:
        vars(self)["_states"] = {}
        for name, value in settings.items():
            setattr(self, name, value)

    @abc.abstractmethod
    def _rule(self) -> tuple[Rule, tuple[str, ...]]:
        """The kernel's rule, and the names of its states."""

    @abc.abstractmethod
    def _kernel_settings(self, steps: int) -> dict[str, float]:
        """For a weight's step of this number, counted from 1."""

    def __setattr__(self, name: str, value: object) -> None:
        if name not in self._READERS:
            raise AttributeError(f"{type(self).__name__} has no setting {name!r}, only {', '.join(self._READERS)}")
        with naming(type(self).__name__):
            vars(self)[name] = attributes.named(name, self._READERS[name], value)

    def _settings(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in self._READERS}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value}' for name, value in self._settings().items())})"

    def __reduce__(self) -> tuple[object, ...]:
        """Through the constructor, so that a setting which a pickle lacks takes its default."""
        states = {path: (steps, arrays) for path, (steps, arrays) in self._states.items()}
        return type(self), (self.learning_rate,), _Stored(settings=self._settings(), states=states)

    def __setstate__(self, stored: _Stored) -> None:
        """The arrays are copied, since they may arrive read-only, or belong to the optimiser that is being copied."""
        for name, value in stored["settings"].items():
            setattr(self, name, value)
        for path, (steps, arrays) in stored["states"].items():
            self._states[path] = _State(steps, {name: packed_copy(array) for name, array in arrays.items()})

    def _next_state(self, pair: Pair, names: Sequence[str]) -> _State:
        shape, dtype = pair.weight.shape, working_dtype(pair.gradient.dtype)
        steps, arrays = self._states.get(pair.path) or (0, {name: np.zeros(shape, dtype) for name in names})
        for array in arrays.values():
            if array.shape != shape or array.dtype != dtype:
                raise ValueError(
                    f"params{spelled(pair.path)} is {pair.weight.dtype} of shape {shape}, "
                    f"but its state from earlier steps is {array.dtype} of shape {array.shape}"
                )
        return _State(steps + 1, arrays)

    def update(self, params: Tree, grads: Tree) -> None:
        """Take one step, in place. If anything is refused, neither a weight nor the state has changed.

        Parameters
        ----------
        params : ndarray, or lists, tuples, dicts and dataclasses of them
            Writable arrays of floats. A weight's state is kept under its place in this structure, so one optimiser
            serves one structure.
        grads : array_like or RowSparse, in the structure of `params`
            Each has its weight's shape and dtype. A `RowSparse` steps only its stored rows, and None nothing.

        Examples
        --------
        >>> params = {"w": np.ones(2)}
        >>> grads = mxops.grad(lambda params: mxops.sum(params["w"] * [2.0, -1.0]))(params)
        >>> mxops.optimizer.SGD(0.1).update(params, grads)
        >>> params
        {'w': array([0.8, 1.1])}
        """
        rule, names = self._rule()
        with naming(type(self).__name__):
            paths = leaf_paths(params)
            if lost := self._states.keys() - paths:
                raise ValueError(
                    f"params{min(map(spelled, lost))} was a weight in earlier steps, but is none now; "
                    "give the same structure each time, with None as the gradient of what should stay"
                )
            pairs = read_pairs(params, grads, paths)
            states = [self._next_state(pair, names) if names else _State(1, {}) for pair in pairs]
        settings = {steps: pack_settings(self._kernel_settings(steps)) for steps in {state.steps for state in states}}
        for pair, state in zip(pairs, states, strict=True):
            _step(rule, settings[state.steps], pair, [state.arrays[name] for name in names])
            if names:
                self._states[pair.path] = state
