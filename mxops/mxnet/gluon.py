"""`mx.gluon`: SymbolBlock, which runs an exported network."""

from __future__ import annotations

import re
from collections.abc import Sequence

from mxops.base.errors import listed
from mxops.formats.files import FilePath
from mxops.mxnet import ndarray, symbol
from mxops.mxnet._parts import checkpoints, unserved
from mxops.mxnet._parts.arrays import NDArray
from mxops.mxnet._parts.operators import Computed
from mxops.mxnet._parts.prediction import Predictor
from mxops.mxnet.symbol import Symbol

__all__ = ["SymbolBlock", "nn"]
__getattr__ = unserved.lookup("mxnet.gluon")


class Parameter(unserved.Partial):
    """One weight of a SymbolBlock."""

    _mxnet_name = "gluon.Parameter"

    def __init__(self, name: str) -> None:
        self.name = name
        self._array: NDArray | None = None

    @property
    def shape(self) -> tuple[int, ...] | None:
        return None if self._array is None else self._array.shape

    def data(self, ctx: object = None) -> NDArray:
        """The array itself: the block sees writes to it."""
        if self._array is None:
            raise ValueError(f"the parameter {self.name} has no value; call load_parameters first")
        return self._array

    def set_data(self, data: NDArray) -> None:
        """Copy values in."""
        if self._array is None:
            self._array = ndarray.array(data)
        else:
            ndarray.array(data).copyto(self._array)


class ParameterDict(dict[str, Parameter], unserved.Partial):
    """Weights by name."""

    _mxnet_name = "gluon.ParameterDict"

    def load(
        self, filename: FilePath, ctx: object = None, allow_missing: bool = False, ignore_extra: bool = False
    ) -> None:
        """Take the values of a `.params` file, in their stored dtypes."""
        arguments, states = checkpoints.read_weights(filename)
        stored = arguments | states
        if not allow_missing and (missing := [name for name in self if name not in stored]):
            raise ValueError(f"{filename} has no value for {listed(missing)}; is one of them an input?")
        if not ignore_extra and (extra := [name for name in stored if name not in self]):
            raise ValueError(f"{filename} has {listed(extra)}, which the block lacks; see ignore_extra")
        for name in self.keys() & stored.keys():
            self[name]._array = stored[name]

    def reset_ctx(self, ctx: object) -> None:
        """Nothing moves."""


class SymbolBlock(unserved.Partial):
    """A graph that is called with its inputs in order. `params` shares the weights of another block."""

    _mxnet_name = "gluon.SymbolBlock"

    def __init__(
        self, outputs: Symbol | Sequence[Symbol], inputs: Symbol | Sequence[Symbol], params: ParameterDict | None = None
    ) -> None:
        self._symbol = symbol.Group(outputs)
        self._input_names = symbol.Group(inputs).list_outputs()
        self._predictor = Predictor(self._symbol._graph)
        variables = self._symbol.list_arguments() + self._symbol.list_auxiliary_states()
        if unknown := [name for name in self._input_names if name not in variables]:
            raise ValueError(f"SymbolBlock: there is no input {listed(unknown)}; the variables are {listed(variables)}")
        names = [name for name in variables if name in self._predictor.needed and name not in self._input_names]
        shared = params or ParameterDict()
        self.params = ParameterDict({name: shared.get(name) or Parameter(name) for name in names})

    @staticmethod
    def imports(
        symbol_file: FilePath,
        input_names: str | Sequence[str],
        param_file: FilePath | None = None,
        ctx: object = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
    ) -> SymbolBlock:
        """The block of the two files that `export` wrote."""
        names = [input_names] if isinstance(input_names, str) else input_names
        block = SymbolBlock(symbol.load(symbol_file), [symbol.Variable(name) for name in names])
        if param_file is not None:
            block.load_parameters(param_file, ctx, allow_missing, ignore_extra)
        return block

    def __call__(self, *inputs: NDArray) -> Computed:
        return self.forward(*inputs)

    def forward(self, *inputs: NDArray) -> Computed:
        """The output, or a list of several."""
        if len(inputs) != len(self._input_names) or not all(isinstance(array, NDArray) for array in inputs):
            raise TypeError(f"the block takes an NDArray for each of {listed(self._input_names)}")
        weights = {name: parameter.data() for name, parameter in self.params.items()}
        outputs = self._predictor(dict(zip(self._input_names, inputs, strict=True)), weights)
        return outputs if len(outputs) > 1 else outputs[0]

    def collect_params(self, select: str | None = None) -> ParameterDict:
        """The weights, or those whose names match a regular expression."""
        return ParameterDict({name: value for name, value in self.params.items() if re.match(select or "", name)})

    def load_parameters(
        self,
        filename: FilePath,
        ctx: object = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
        cast_dtype: bool = False,
        dtype_source: str = "current",
    ) -> None:
        """Take the values of a `.params` file, in their stored dtypes."""
        self.params.load(filename, ctx, allow_missing, ignore_extra)

    load_params = load_parameters

    def export(self, path: FilePath, epoch: int = 0) -> None:
        """Write a checkpoint."""
        arguments = {name: parameter.data() for name, parameter in self.params.items()}
        states = {name: arguments.pop(name) for name in self._symbol.list_auxiliary_states()}
        checkpoints.save_checkpoint(path, epoch, self._symbol, arguments, states)

    def hybridize(self, active: bool = True, **_flags: object) -> None:
        """Nothing to do: the block is a graph already."""

    def reset_ctx(self, ctx: object) -> None:
        """Nothing moves."""


nn = unserved.namespace("mxnet.gluon.nn", {"SymbolBlock": SymbolBlock}.get)
