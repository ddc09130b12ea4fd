"""A graph with its own copy of its weights, rewritten once and planned once for each signature."""

import functools
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from mxops.base.arrays import is_native
from mxops.base.types import Array, DType, Shape
from mxops.base.views import Constant, View
from mxops.frozen.constants import with_folded_constants
from mxops.frozen.graph import Graph
from mxops.frozen.passes import PASSES
from mxops.frozen.run.schedule import Schedule
from mxops.graph.inference import FlatGraph
from mxops.graph.passes.prediction import for_prediction
from mxops.graph.run.executor import Executor
from mxops.graph.run.tasks import Kind, forward_tasks
from mxops.graph.symbols import Symbol
from mxops.kernels.copy.packing import packed
from mxops.sparse.storage import Stored, is_sparse
from mxops.tracing.values import handed_out

_MOST_SIGNATURES = 64


class Predictor:
    """`symbol` and `weights()` are a plain model with the same results, in which the constants are folded."""

    def __init__(
        self, symbol: Symbol, weights: Mapping[str, Stored], passes: Sequence[Callable[[Graph], Graph]] = PASSES
    ) -> None:
        plain = with_folded_constants(Graph(symbol._entries, weights))
        self.symbol = Symbol(plain.outputs)
        graph = plain._replace(outputs=for_prediction(plain.outputs))
        for rewrite in passes:
            graph = rewrite(graph)
        self._graph, self._packed = FlatGraph(graph.outputs), graph.packed
        self._kept = {
            name: handed_out(value)
            for name, value in plain.weights.items()
            if name in self._graph.arguments or name not in graph.packed
        }
        fixed = {name: value for name, value in graph.weights.items() if name not in plain.weights} | self._kept
        self._input_names = [name for name in self._graph.arguments if name not in fixed]
        self._schedule = functools.lru_cache(_MOST_SIGNATURES)(
            functools.partial(_schedule, self._graph, fixed, self._input_names)
        )

    def weights(self) -> dict[str, Stored]:
        return {name: unpack() for name, unpack in self._packed.items() if name not in self._kept} | self._kept

    @functools.cached_property
    def _executor(self) -> Executor:
        predicting = Symbol(for_prediction(self.symbol._entries))
        names = FlatGraph(predicting._entries).arguments
        return predicting.bind({name: value for name, value in self.weights().items() if name in names})

    def schedule_for(self, inputs: Mapping[str, Stored]) -> tuple[Schedule | None, list[Array]]:
        """There is none for a graph with sparse values, or with states to update."""
        arrays, signature = [], []
        for name in self._input_names:
            if type(x := inputs[name]) is not np.ndarray:
                return None, []
            arrays.append(x := x if is_native(x) else packed(x))
            signature.append((x.shape, x.dtype, None if x.flags.c_contiguous else x.strides))
        return self._schedule(*signature), arrays

    def __call__(self, inputs: Mapping[str, Stored]) -> list[Stored]:
        schedule, arrays = self.schedule_for(inputs)
        return schedule.run(arrays) if schedule else self._executor.forward(inputs)


def _schedule(
    graph: FlatGraph, weights: Mapping[str, Stored], names: Sequence[str], *signature: tuple[Shape, DType, Shape | None]
) -> Schedule | None:
    if any(is_sparse(weights.get(name)) for name in graph.arguments):
        return None
    given = [Kind(shape, dtype, strides=strides) for shape, dtype, strides in signature]
    views = {names[at]: kind.view()._replace(source=at) for at, kind in enumerate(given)}
    arguments = [views.get(name) or View.of(Constant(weights[name]), weights[name]) for name in graph.arguments]
    tasks, kinds = forward_tasks(graph, [Kind(view.shape, view.dtype) for view in arguments], is_train=False)
    if any(kind.storage != "default" for kind in kinds) or any(task.written_states() for task in tasks):
        return None
    return Schedule(tasks, kinds, arguments, graph.outputs)
