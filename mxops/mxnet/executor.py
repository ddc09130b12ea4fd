"""`mx.executor`: a graph bound to NDArrays."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from mxops.base.errors import listed, naming
from mxops.graph.nodes import Node, output_names
from mxops.graph.symbols import Symbol
from mxops.mxnet._parts import unserved
from mxops.mxnet._parts.arrays import NDArray, as_ndarray
from mxops.mxnet._parts.prediction import Arrays, Predictor, variable_shapes

__all__ = ["Executor"]
__getattr__ = unserved.lookup("mxnet.executor")


def _by_name(given: Arrays | Sequence[NDArray] | None, names: Sequence[str], what: str) -> dict[str, NDArray]:
    """Surplus entries of a dict are passed over, so that an inner output can be bound with all the weights."""
    if not isinstance(given, Mapping):
        if len(given or ()) != len(names):
            raise ValueError(f"{what} must have an array for each of {listed(names)}")
        given = dict(zip(names, given or (), strict=True))
    if missing := [name for name in names if name not in given]:
        raise ValueError(f"{what} lacks {listed(missing)}")
    if others := [name for name in names if not isinstance(given[name], NDArray)]:
        raise TypeError(f"{what} must hold NDArrays, unlike {listed(others)}; use mx.nd.array")
    return {name: given[name] for name in names}


class Executor(unserved.Partial):
    """What `Symbol.bind` and `simple_bind` return. Each `forward` reads `arg_dict` and `aux_dict` as they are then."""

    _mxnet_name = "executor.Executor"

    def __init__(
        self,
        graph: Symbol,
        args: Arrays | Sequence[NDArray],
        aux_states: Arrays | Sequence[NDArray] | None,
        input_names: Iterable[str] = (),
    ) -> None:
        with naming("bind"):
            self.arg_dict = _by_name(args, graph.list_arguments(), "args")
            self.aux_dict = _by_name(aux_states, graph.list_auxiliary_states(), "aux_states")
            arrays = self.arg_dict | self.aux_dict
            _, shapes, _ = graph.infer_shape_partial({name: array.shape for name, array in arrays.items()})
            _, dtypes, _ = graph.infer_type({name: array.dtype for name, array in arrays.items()})
        self._graph, self._predictor = graph, Predictor(graph)
        # Others that keep changing are found out by the predictor.
        self._input_names = {"data", *input_names} & self.arg_dict.keys()
        # Scripts take these before the first `forward`, and read them after each.
        self.outputs = [
            NDArray(np.zeros([extent or 0 for extent in shape or (1,)], dtype))
            for shape, dtype in zip(shapes, dtypes, strict=True)
        ]

    @property
    def arg_arrays(self) -> list[NDArray]:
        return list(self.arg_dict.values())

    @property
    def aux_arrays(self) -> list[NDArray]:
        return list(self.aux_dict.values())

    @property
    def output_dict(self) -> dict[str, NDArray]:
        return dict(zip(output_names(self._graph._entries, Node.mxnet_names), self.outputs, strict=True))

    def forward(self, is_train: bool = False, **inputs: object) -> list[NDArray]:
        """Write `inputs` to the arguments of those names, run the graph, and overwrite `outputs`."""
        with naming("forward"):
            _write(inputs, self.arg_dict, allow_extra=False)
        self._input_names.update(inputs)
        fed = {name: self.arg_dict[name] for name in self._input_names}
        for at, result in enumerate(self._predictor(fed, self.arg_dict | self.aux_dict, is_train=is_train)):
            self.outputs[at] = result.copyto(self.outputs[at]) if result.shape == self.outputs[at].shape else result
        return self.outputs

    def copy_params_from(
        self, arg_params: Arrays, aux_params: Arrays | None = None, allow_extra_params: bool = False
    ) -> None:
        """Write arrays to the arguments and states of those names."""
        with naming("copy_params_from"):
            _write({**arg_params, **(aux_params or {})}, self.arg_dict | self.aux_dict, allow_extra=allow_extra_params)

    def reshape(self, partial_shaping: bool = False, allow_up_sizing: bool = False, **shapes: object) -> Executor:
        """An executor for inputs of other shapes. It shares the arrays whose shapes stay."""
        arrays = self.arg_dict | self.aux_dict
        with naming("reshape"):
            if unknown := [name for name in shapes if name not in arrays]:
                raise ValueError(f"there is no argument {listed(unknown)}")
            for name, shape in variable_shapes(self._graph, shapes, arrays, arrays).items():
                if shape == arrays[name].shape:
                    continue
                if name not in shapes and name in self._predictor.needed and not partial_shaping:
                    raise ValueError(f"{name} would get the shape {shape} and lose its values; see partial_shaping")
                arrays[name] = NDArray(np.zeros(shape, arrays[name].dtype))
        reshaped = Executor(self._graph, arrays, arrays, self._input_names | shapes.keys())
        reshaped._predictor = self._predictor  # a detector reshapes for each image, and its weights stay prepared
        return reshaped


def _write(values: Mapping[str, object], targets: Arrays, *, allow_extra: bool) -> None:
    """All are checked before the first is written."""
    if not allow_extra and (extra := [name for name in values if name not in targets]):
        raise ValueError(f"there is no argument {listed(extra)}; there are {listed(targets)}")
    arrays = {name: as_ndarray(value, targets[name].dtype) for name, value in values.items() if name in targets}
    for name, array in arrays.items():
        if array.shape != targets[name].shape:
            raise ValueError(f"{name} is bound with the shape {targets[name].shape}, not {array.shape}")
    for name, array in arrays.items():
        array.copyto(targets[name])
