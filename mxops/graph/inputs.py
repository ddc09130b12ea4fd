"""Reading the inputs of a call of a model: which is which, and in what dtype the graph needs each."""

import functools
from collections.abc import Collection, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from mxops.base.dtypes import INDICES, MOVABLE
from mxops.base.errors import brief, listed
from mxops.base.types import Array, DType
from mxops.core.call.operands import read_operand
from mxops.core.definition import Definition
from mxops.graph.inference import DTYPE, FlatGraph
from mxops.graph.nodes import state_names, topological_order
from mxops.graph.passes.prediction import for_prediction
from mxops.graph.symbols import Symbol
from mxops.sparse.row_sparse import RowSparse
from mxops.sparse.storage import Stored

NamedDTypes: TypeAlias = tuple[tuple[str, DType], ...]

_MOST_SIGNATURES = 64
_USUAL_DTYPE = np.dtype(np.float32)


def variables_of(symbol: Symbol) -> list[str]:
    """The arguments, and then the states."""
    nodes = topological_order(symbol._entries)
    states = state_names(nodes)
    return [*dict.fromkeys(node.name for node in nodes if node.is_variable and node.name not in states), *states]


def _passes_items_on(op: Definition) -> bool:
    """It moves its items, or computes with them one by one."""
    return bool(op.view or op.term) or op.name == "Cast" or getattr(op.dtypes, "allowed", None) is MOVABLE


def index_variables(graph: FlatGraph) -> set[str]:
    """The variables that some call takes as positions, as they are or after a reshape, an offset or the like."""
    indices: set[int] = set()
    for node, inputs, outputs in reversed(graph.calls):
        makes_indices = not indices.isdisjoint(outputs) and _passes_items_on(node.op)
        for position, value in enumerate(inputs):
            role = node.op.roles.get(position)
            if role.dtypes is INDICES if role else makes_indices:
                indices.add(value)
    return {name for name, value in graph.arguments.items() if value in indices}


def _exactly(array: Array, dtype: DType, name: str) -> Array:
    with np.errstate(invalid="ignore"):
        result = array.astype(dtype, order="C")
    if not np.array_equal(result, array):
        raise ValueError(f"the model needs {name} as {dtype}, which cannot hold {array[result != array].flat[0]}")
    return result


def _cast(value: Stored, dtype: DType, name: str) -> Stored:
    """To a float by rounding, and to anything else only if nothing is lost."""
    if isinstance(value, np.ndarray):
        return value.astype(dtype, order="C") if dtype.kind == "f" else _exactly(value, dtype, name)
    items = _cast(value.data, dtype, name)
    if isinstance(value, RowSparse):
        return RowSparse(items, value.indices, value.shape)
    return value.astype(dtype)


class InputReader:
    """Turns the arguments of a call into arrays by variable name. Inference runs once for each set of dtypes.

    `symbol` is the graph as stored, whose labels are taken and dropped, and `weights` has the dtypes of its stored
    values. Only if they are `replaceable` may a call name one of those.
    """

    def __init__(self, symbol: Symbol, weights: Mapping[str, DType], *, replaceable: bool = False) -> None:
        predictor = Symbol(for_prediction(symbol._entries))
        self.graph = FlatGraph(predictor._entries)
        self.weights = {name: dtype for name, dtype in weights.items() if name in self.graph.arguments}
        variables = variables_of(predictor)
        self.names = [name for name in variables if name not in weights]
        self.indices = index_variables(self.graph)
        self._ignored = set(variables_of(symbol)).difference(variables)
        self._required = set(self.names)
        self._taken = dict.fromkeys([*self.names, *(self.weights if replaceable else ())])
        self._casts = functools.lru_cache(_MOST_SIGNATURES)(self._find_casts)

    def read(self, positional: Sequence[object], named: Mapping[str, object]) -> dict[str, Stored]:
        """The inputs in the order of `names`, and then any weights that were given."""
        given = self._by_name(positional, named)
        if given.keys() != self._required:
            self._check_names(given)
        order = self.names if len(given) == len(self.names) else [name for name in self._taken if name in given]
        arrays = {name: read_operand(given[name], name) for name in order}
        for name, dtype in self._casts(tuple([(name, array.dtype) for name, array in arrays.items()])):
            arrays[name] = _cast(arrays[name], dtype, name)
        return arrays

    def _by_name(self, positional: Sequence[object], named: Mapping[str, object]) -> dict[str, object]:
        match positional:
            case [None]:
                return dict(named)
            case [first] if type(first) is not np.ndarray and isinstance(first, Mapping):
                return {**first, **named}
        if len(positional) > len(self.names) or (not named and 0 < len(positional) < len(self.names)):
            raise TypeError(
                f"the model takes {len(self.names)} input{'s' * (len(self.names) != 1)}, not {len(positional)}, "
                f"in this order or by name: {listed(self.names)}"
            )
        given = dict(zip(self.names, positional, strict=False))
        if named and (twice := [name for name in given if name in named]):
            raise TypeError(f"{listed(twice)} is given both by position and by name")
        return {**given, **named}

    def _check_names(self, given: Collection[str]) -> None:
        for name in given:
            if name not in self._taken and name not in self._ignored:
                fault = f"{name} is a fixed weight" if name in self.weights else f"there is no variable {brief(name)}"
                raise ValueError(f"{fault}; the model takes {listed(self.names) or 'no input'}")
        if missing := [name for name in self.names if name not in given]:
            raise ValueError(f"the model needs {listed(missing)}, for which the .params file has no value")

    def _inferred(self, dtypes: Mapping[str, DType]) -> list[DType | None] | None:
        """None if the graph cannot run with these."""
        try:
            return self.graph.infer(DTYPE, dtypes, declared=False)
        except (TypeError, ValueError):
            return None

    def fitting_dtype(self, name: str, settled: Mapping[str, DType], *preferred: DType) -> DType | None:
        """A dtype for this input with which the graph can run, given those of some other variables."""
        inferred = (self._inferred(settled) or [None] * self.graph.size)[self.graph.arguments[name]]
        declared = [node.dtype for node in self.graph.variables if node.name == name]
        candidates = dict.fromkeys([*preferred, inferred, *declared, _USUAL_DTYPE, *settled.values()])
        return next((d for d in candidates if d is not None and self._inferred({**settled, name: d})), None)

    def needed_dtypes(self, given: Mapping[str, DType]) -> dict[str, DType]:
        """The dtypes in which a call would use these inputs, if the others came as the graph needs them."""
        if self._inferred({**self.weights, **given}):
            return dict(given)
        usual = {name: self.fitting_dtype(name, self.weights) or _USUAL_DTYPE for name in self.names}
        casts = dict(self._casts(tuple({**usual, **given}.items())))
        return {name: casts.get(name, dtype) for name, dtype in given.items()}

    def _find_casts(self, signature: NamedDTypes) -> NamedDTypes:
        given = {name: dtype.newbyteorder("=") for name, dtype in signature}
        settled = {name: dtype.newbyteorder("=") for name, dtype in self.weights.items()} | given
        if self._inferred(settled):
            return ()
        real = [name for name in self.names if given[name].kind != "c"]
        for name in real:
            del settled[name]
        # Where inputs need only agree with each other, an index decides, or else the one that holds the most.
        real.sort(key=lambda name: (name not in self.indices, given[name].kind != "f", -given[name].itemsize))
        for name in real:
            if (dtype := self.fitting_dtype(name, settled, given[name])) is None:
                # Promotion may have hidden that an earlier input was too wide. If not, running says where it fails.
                floats = {each for each in self.names if given[each].kind == "f"} - self.indices
                usual = {each: _USUAL_DTYPE for each in floats if given[each] != _USUAL_DTYPE}
                return tuple(usual.items()) if self._inferred(settled | given | usual) else ()
            if name in self.indices and dtype != given[name]:
                raise TypeError(
                    f"the model needs {name} as {dtype}, not {given[name]}; it is an index, so is never cast. "
                    f"Convert it with astype('{dtype}')"
                )
            settled[name] = dtype
        return tuple((name, settled[name]) for name in real if settled[name] != given[name])
