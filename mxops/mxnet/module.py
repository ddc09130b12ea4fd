"""`mx.mod`: a graph with its weights, fed by batches."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from mxops.base.errors import listed, naming
from mxops.base.types import DType, Shape
from mxops.formats.files import FilePath
from mxops.mxnet import metric, ndarray
from mxops.mxnet._parts import checkpoints, unserved
from mxops.mxnet._parts.arrays import NDArray, as_ndarray
from mxops.mxnet._parts.operators import Computed
from mxops.mxnet._parts.prediction import Arrays, Predictor, variable_dtypes
from mxops.mxnet.io import DataBatch, DataDesc, DataIter
from mxops.mxnet.symbol import Symbol

__all__ = ["Module"]
__getattr__ = unserved.lookup("mxnet.module")

_Shapes = Sequence[DataDesc | tuple[str, Shape]]


def _described(shapes: _Shapes | None) -> list[DataDesc]:
    return [entry if isinstance(entry, DataDesc) else DataDesc(*entry) for entry in shapes or ()]


class Module(unserved.Partial):
    """Bind it, set its parameters, and `forward` batches of any shape that the graph allows."""

    _mxnet_name = "module.Module"

    def __init__(
        self,
        symbol: Symbol,
        data_names: Sequence[str] = ("data",),
        label_names: Sequence[str] | None = ("softmax_label",),
        logger: object = None,
        context: object = None,
        work_load_list: object = None,
        fixed_param_names: object = None,
    ) -> None:
        if not isinstance(symbol, Symbol):
            raise TypeError(f"Module: symbol must be a Symbol, not {type(symbol).__name__}")
        self.symbol, self.output_names = symbol, symbol.list_outputs()
        self.data_names, self.label_names = list(data_names or ()), list(label_names or ())
        variables = symbol.list_inputs()
        if unknown := [name for name in self.data_names if name not in variables]:
            raise ValueError(f"Module: data_names has {listed(unknown)}, but the variables are {listed(variables)}")
        self._param_names = [name for name in variables if name not in (*self.data_names, *self.label_names)]
        self.data_shapes: list[DataDesc] = []
        self.label_shapes: list[DataDesc] | None = None
        self.binded = self.for_training = self.params_initialized = False
        self._predictor = Predictor(symbol._graph)
        # These are replaced, never written, and never handed out.
        self._params: dict[str, NDArray] = {}
        self._dtypes: dict[str, DType] = {}
        self._outputs: list[NDArray] = []

    @staticmethod
    def load(prefix: FilePath, epoch: int, load_optimizer_states: bool = False, **arguments: Computed) -> Module:
        """A Module of a checkpoint, still to be bound."""
        symbol, arg_params, aux_params = checkpoints.load_checkpoint(prefix, epoch)
        module = Module(symbol, **arguments)
        module._params, module.params_initialized = arg_params | aux_params, True
        return module

    def bind(
        self,
        data_shapes: _Shapes,
        label_shapes: _Shapes | None = None,
        for_training: bool = True,
        inputs_need_grad: bool = False,
        force_rebind: bool = False,
        shared_module: Module | None = None,
        grad_req: object = "write",
    ) -> None:
        """Give the inputs' shapes and dtypes. With `for_training`, `forward` runs as in training by default."""
        if self.binded and not force_rebind:
            return
        with naming("bind"):
            self._describe(data_shapes, label_shapes)
        self.binded, self.for_training = True, for_training
        if shared_module is not None:
            self._params, self.params_initialized = shared_module._params, shared_module.params_initialized
        self._params.update(self._fitted(self._params))

    def reshape(self, data_shapes: _Shapes, label_shapes: _Shapes | None = None) -> None:
        """Give the inputs other shapes. `forward` does not need this."""
        self._require("reshape", with_params=False)
        with naming("reshape"):
            self._describe(data_shapes, label_shapes)

    def _describe(self, data_shapes: _Shapes, label_shapes: _Shapes | None) -> None:
        data, labels = _described(data_shapes), _described(label_shapes)
        if sorted(names := [entry.name for entry in data]) != sorted(self.data_names):
            raise ValueError(f"data_shapes has {listed(names)}, but data_names has {listed(self.data_names)}")
        variables = self.symbol.list_inputs()
        inputs = [entry for entry in data + labels if entry.name in variables]
        self._dtypes = variable_dtypes(self.symbol._graph, {entry.name: entry.dtype for entry in inputs})
        self.data_shapes, self.label_shapes, self._outputs = data, labels or None, []

    def _require(self, action: str, *, with_params: bool = True) -> None:
        if not self.binded or (with_params and not self.params_initialized):
            raise ValueError(f"{action}: call {'set_params' if self.binded else 'bind'} first")

    def _bound_shapes(self) -> dict[str, Shape]:
        return {name: tuple(shape) for name, shape in self.data_shapes}

    def _fitted(self, params: Arrays) -> dict[str, NDArray]:
        """Those that the graph has, in its dtypes."""
        return {name: as_ndarray(params[name], self._dtypes[name]) for name in self._param_names if name in params}

    @property
    def _label_shapes(self) -> list[DataDesc] | None:
        """MXNet's tutorial passes this to `bind`, and so do the scripts that follow it."""
        return self.label_shapes

    @property
    def output_shapes(self) -> list[tuple[str, Shape]]:
        self._require("output_shapes", with_params=False)
        shapes = [output.shape for output in self._outputs] or self.symbol.infer_shape_partial(**self._bound_shapes())[
            1
        ]
        return list(zip(self.output_names, shapes, strict=True))

    def set_params(
        self,
        arg_params: Arrays | None,
        aux_params: Arrays | None,
        allow_missing: bool = False,
        force_init: bool = True,
        allow_extra: bool = False,
    ) -> None:
        """Copy the weights that the graph has. With `allow_missing`, the others keep their values, at first zeros."""
        self._require("set_params", with_params=False)
        if self.params_initialized and not force_init:
            return
        params = self._fitted({**(arg_params or {}), **(aux_params or {})})
        missing = [name for name in self._param_names if name in self._predictor.needed and name not in params]
        if missing and not allow_missing:
            raise ValueError(f"set_params: there is no value for {listed(missing)}")
        shapes = {name: array.shape for name, array in params.items()}
        if any(name not in self._params or self._params[name].shape != shape for name, shape in shapes.items()):
            with naming("set_params"):
                self.symbol._graph.infer_shape_partial(self._bound_shapes() | shapes)  # refuses a misfit
        self._params.update({name: array.copy() for name, array in params.items()})
        self.params_initialized = True

    def init_params(
        self,
        initializer: object = None,
        arg_params: Arrays | None = None,
        aux_params: Arrays | None = None,
        allow_missing: bool = False,
        force_init: bool = False,
        allow_extra: bool = False,
    ) -> None:
        """Like `set_params`. No weight is drawn at random: give all, or give none and call `set_params` later."""
        self._require("init_params", with_params=False)
        has_weights = any(name in self._predictor.needed for name in self._param_names)
        if has_weights and not (arg_params or aux_params or self.params_initialized):
            return
        self.set_params(arg_params, aux_params, force_init=force_init)

    def get_params(self) -> tuple[dict[str, NDArray], dict[str, NDArray]]:
        """Copies of the arguments and of the states."""
        if not self.params_initialized:
            raise ValueError("get_params: call set_params first")
        states = set(self.symbol.list_auxiliary_states())
        params = {name: self._params[name].copy() for name in self._param_names if name in self._params}
        return {n: a for n, a in params.items() if n not in states}, {n: a for n, a in params.items() if n in states}

    def load_params(self, fname: FilePath) -> None:
        """Set the weights from a `.params` file."""
        self.set_params(*checkpoints.read_weights(fname))

    def save_params(self, fname: FilePath) -> None:
        """Write the weights as a `.params` file."""
        checkpoints.write_weights(fname, *self.get_params())

    def save_checkpoint(self, prefix: FilePath, epoch: int) -> None:
        """Write the graph and the weights."""
        checkpoints.save_checkpoint(prefix, epoch, self.symbol, *self.get_params())

    def forward(self, data_batch: DataBatch, is_train: bool | None = None) -> None:
        """Run a batch: anything whose `data` is a list of arrays, in the order of `data_shapes`."""
        self._require("forward")
        data, names = data_batch.data, [entry.name for entry in self.data_shapes]
        if not isinstance(data, list | tuple) or len(data) != len(names):
            raise ValueError(f"forward: the batch's data must be a list with an array for each of {listed(names)}")
        given = dict(zip(names, data, strict=True))
        labels = zip(self.label_shapes or (), getattr(data_batch, "label", None) or (), strict=False)
        given |= {entry.name: label for entry, label in labels if entry.name in self._predictor.needed}
        inputs = {name: as_ndarray(array, self._dtypes[name]) for name, array in given.items()}
        is_train = self.for_training if is_train is None else is_train
        self._outputs = self._predictor(inputs, self._params, is_train=is_train)
        self.data_shapes = [DataDesc(d.name, inputs[d.name].shape, d.dtype, d.layout) for d in self.data_shapes]

    def get_outputs(self, merge_multi_context: bool = True) -> list[Computed]:
        """The outputs of the latest `forward`."""
        if not self._outputs:
            raise ValueError("get_outputs: call forward first")
        return [output if merge_multi_context else [output] for output in self._outputs]

    def _forward_each(self, batches: DataIter, num_batch: int | None, reset: bool) -> Iterator[DataBatch]:
        if reset:
            batches.reset()
        for batch in itertools.islice(batches, num_batch):
            self.forward(batch, is_train=False)
            yield batch

    def iter_predict(
        self, eval_data: DataIter, num_batch: int | None = None, reset: bool = True
    ) -> Iterator[tuple[list[NDArray], int, DataBatch]]:
        """For each batch: its outputs without the padding, its number, and itself."""
        for number, batch in enumerate(self._forward_each(eval_data, num_batch, reset)):
            yield [output[: len(output) - (batch.pad or 0)] for output in self._outputs], number, batch

    def predict(
        self,
        eval_data: DataIter | NDArray,
        num_batch: int | None = None,
        merge_batches: bool = True,
        reset: bool = True,
        always_output_list: bool = False,
    ) -> Computed:
        """The outputs for all of an iterator's rows. For one array, the first output of `forward`."""
        if isinstance(eval_data, NDArray | np.ndarray):
            self.forward(DataBatch([eval_data]))
            return self._outputs[0]
        batches = [outputs for outputs, _, _ in self.iter_predict(eval_data, num_batch, reset)]
        if not merge_batches:
            return batches
        merged = [ndarray.concatenate(parts) for parts in zip(*batches, strict=True)]
        return merged[0] if len(merged) == 1 and not always_output_list else merged

    def update_metric(self, eval_metric: metric.EvalMetric, labels: Sequence[NDArray] | None) -> None:
        """Count the latest `forward`."""
        eval_metric.update(labels or [], self.get_outputs())

    def score(
        self, eval_data: DataIter, eval_metric: Computed, num_batch: int | None = None, *, reset: bool = True
    ) -> list[tuple[str, float]]:
        """The name and score of a metric, or of each in a list. As in MXNet, the padding counts too."""
        metrics = [metric.create(one) for one in (eval_metric if isinstance(eval_metric, list) else [eval_metric])]
        for one in metrics:
            one.reset()
        for batch in self._forward_each(eval_data, num_batch, reset):
            for one in metrics:
                self.update_metric(one, batch.label)
        return [pair for one in metrics for pair in one.get_name_value()]
