"""The one way in which Module, FeedForward, executors and SymbolBlock predict."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable, Collection, Mapping
from typing import TypeAlias

import numpy as np

from mxops.base.errors import listed
from mxops.base.shapes import is_known
from mxops.base.types import Array, DType, Shape
from mxops.core.types import Result
from mxops.graph.inference import DTYPE, SHAPE, FlatGraph
from mxops.graph.nodes import topological_order
from mxops.graph.passes.prediction import for_prediction
from mxops.graph.symbols import Symbol
from mxops.model import Model
from mxops.mxnet._parts.arrays import NDArray, adopt

Arrays: TypeAlias = Mapping[str, NDArray]
Prepared: TypeAlias = Callable[[dict[str, Array]], list[Result]]

# A weight that changes twice within this many calls is fed as an input, until it has rested for as many.
_RECENT_CALLS = 100


def prepare(graph: Symbol, weights: dict[str, Array]) -> Prepared:
    """What runs the graph. It is slow to make, and keeps a copy of the weights."""
    return Model(graph, weights).freeze()


def variable_dtypes(graph: Symbol, given: Mapping[str, object]) -> dict[str, DType]:
    """As MXNet binds them: float32, where neither the graph nor the dtypes that are given decide."""
    flat = FlatGraph(graph._entries)
    known = flat.infer(DTYPE, given)
    return {name: np.dtype("float32" if known[at] is None else known[at]) for name, at in flat.arguments.items()}


def variable_shapes(
    graph: Symbol, given: Mapping[str, object], wanted: Collection[str], fallback: Arrays | None = None
) -> dict[str, Shape]:
    """Where the shapes that are given leave one open, that of its array in `fallback` counts."""
    flat = FlatGraph(graph._entries)
    known = flat.infer(SHAPE, given)
    left_open = {
        name: array.shape for name, array in (fallback or {}).items() if not is_known(known[flat.arguments[name]])
    }
    if left_open:
        known = flat.infer(SHAPE, {**left_open, **given})
    shapes = {name: known[flat.arguments[name]] for name in wanted}
    if unknown := [name for name, shape in shapes.items() if not is_known(shape)]:
        raise ValueError(f"the shapes of {listed(unknown)} do not follow from those of {listed(given) or 'nothing'}")
    return shapes  # type: ignore[return-value]


class Predictor:
    """Runs a graph, and prepares it again only when a weight may have changed.

    It tells that from each array's identity and count of writes, and reads no item.
    """

    def __init__(self, graph: Symbol) -> None:
        self.graph = graph
        self._without_labels = Symbol(for_prediction(graph._entries))
        nodes = topological_order(self._without_labels._entries)
        # The variables that a prediction reads.
        self.needed = dict.fromkeys(node.name for node in nodes if node.is_variable)
        self._has_training_mode = any(node.op.in_training for node in nodes if node.op)
        self._lock = threading.Lock()
        self._prepared: Prepared | None = None
        self._calls = 0
        self._seen: dict[str, tuple[NDArray, int]] = {}
        self._changed_at: dict[str, int] = {}
        self._restless: set[str] = set()
        self._fixed: set[str] = set()
        self._zeros: tuple[object, dict[str, Array]] = None, {}

    def __reduce__(self) -> tuple[type[Predictor], tuple[Symbol]]:
        return Predictor, (self.graph,)

    def __call__(self, inputs: Arrays, weights: Arrays, *, is_train: bool = False) -> list[NDArray]:
        """Names that are not needed are passed over. A needed variable that has no value is zeros, as in MXNet."""
        weights = {name: weights[name] for name in self.needed if name in weights and name not in inputs}
        arrays = {name: value._data for name, value in {**weights, **inputs}.items() if name in self.needed}
        with self._lock:
            if len(arrays) < len(self.needed):
                arrays |= self._zeros_beside(arrays)
            trains = is_train and self._has_training_mode
            run, fixed = (self._run_as_in_training, set()) if trains else self._prepared_for(weights)
        return [adopt(output) for output in run({name: arrays[name] for name in self.needed if name not in fixed})]

    def _prepared_for(self, weights: Arrays) -> tuple[Prepared, set[str]]:
        """What to run, and the variables whose values it holds."""
        changed = self._note_changes(weights)
        fixed = weights.keys() - self._restless
        if self._prepared is None or fixed != self._fixed or not fixed.isdisjoint(changed):
            self._prepared = None  # frees the old copy first, and leaves nothing stale if preparing fails
            self._prepared = prepare(self.graph, {name: weights[name]._data for name in weights if name in fixed})
            self._fixed = fixed
        return self._prepared, fixed

    def _note_changes(self, weights: Arrays) -> list[str]:
        self._calls += 1
        for name in [name for name, call in self._changed_at.items() if self._calls - call > _RECENT_CALLS]:
            del self._changed_at[name]
            self._restless.discard(name)
        changed = []
        for name, array in weights.items():
            seen = self._seen.get(name)
            if seen is None or seen[0] is not array or seen[1] != array._writes.count:
                changed.append(name)
                self._seen[name] = array, array._writes.count
                if name in self._changed_at:
                    self._restless.add(name)
                if seen is not None:
                    self._changed_at[name] = self._calls
        return changed

    def _zeros_beside(self, arrays: Mapping[str, Array]) -> dict[str, Array]:
        shapes = {name: array.shape for name, array in arrays.items()}
        dtypes = {name: array.dtype for name, array in arrays.items()}
        if self._zeros[0] != (shapes, dtypes):
            missing = variable_shapes(self._without_labels, shapes, [n for n in self.needed if n not in arrays])
            found = variable_dtypes(self._without_labels, dtypes)
            unset = [name for name in missing if not name.endswith("label") and name not in self._zeros[1]]
            if unset:
                warnings.warn(f"no value was given for {listed(unset)}, so zeros are used", stacklevel=4)
            self._zeros = (shapes, dtypes), {name: np.zeros(shape, found[name]) for name, shape in missing.items()}
        return self._zeros[1]

    def _run_as_in_training(self, arrays: dict[str, Array]) -> list[Result]:
        """MXNet moves BatchNorm's statistics only in a backward pass, so here copies of them move."""
        states = {name: arrays[name].copy() for name in self._without_labels.list_auxiliary_states()}
        return self._without_labels.bind().forward(arrays | states, is_train=True)
