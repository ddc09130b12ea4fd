"""A graph with its weights, ready to predict."""

import warnings
from collections.abc import Mapping, Sequence

import numpy as np

from mxops.base import attributes
from mxops.base.errors import listed, naming
from mxops.base.shapes import Extents
from mxops.base.types import DType
from mxops.core.call.operands import read_operand
from mxops.core.types import Operand, Result
from mxops.formats.members import Member, Source, as_member
from mxops.formats.mxnet.assembly import cut, declare_shapes, like_weights, weights_for
from mxops.formats.mxnet.checkpoints import checkpoint_in
from mxops.formats.mxnet.params_reading import read_params
from mxops.formats.mxnet.symbol_reading import read_symbol
from mxops.frozen.predictor import Predictor
from mxops.graph.inputs import InputReader, variables_of
from mxops.graph.nodes import require_runnable, topological_order
from mxops.graph.passes.prediction import for_prediction
from mxops.graph.symbols import Symbol
from mxops.kernels.copy.packing import packed


class Model:
    """A graph with its weights, as `load_model` returns it.

    Parameters
    ----------
    symbol : Symbol
        The graph.
    params : dict of array_like
        Its weights, by variable name.

    Attributes
    ----------
    symbol : Symbol
        The graph as stored. Bind it to `params` for gradients.
    params : dict
        The weights, by variable name.

    Examples
    --------
    >>> model = mxops.Model(mxops.Variable("data") * mxops.Variable("scale"), {"scale": np.array([1.0, 10.0])})
    >>> model(np.array([2.0, 3.0]))
    [array([ 2., 30.])]
    """

    def __init__(self, symbol: Symbol, params: dict[str, Result]) -> None:
        with naming("Model"):
            if not isinstance(symbol, Symbol):
                raise TypeError(f"symbol must be a Symbol, not {type(symbol).__name__}; load_model reads files")
            if not isinstance(params, Mapping):
                raise TypeError(f"params must be a dict by variable name, not {type(params).__name__}")
        self.symbol = symbol
        self.params = params
        self._predictor = Symbol(for_prediction(symbol._entries))
        self._needed = dict.fromkeys(variables_of(self._predictor))
        self._executor = self._predictor.bind()
        self._reader: InputReader | None = None

    @property
    def input_names(self) -> list[str]:
        """The variables that have no stored value and are more than a loss head's label."""
        return [name for name in self._needed if name not in self.params]

    def __repr__(self) -> str:
        return f"<Model from {', '.join(self.input_names) or 'nothing'} to {', '.join(self.symbol.list_outputs())}>"

    def __reduce__(self) -> tuple[type["Model"], tuple[Symbol, dict[str, Result]]]:
        return Model, (self.symbol, self.params)

    def __call__(self, /, *inputs: Operand | Mapping[str, Operand] | None, **named: Operand) -> list[Result]:
        """Predict.

        If the graph cannot run on the dtypes given, its data inputs are cast to those that it needs. Indices never are.

        Parameters
        ----------
        *inputs, **named : array_like
            An array for each of `input_names`: in that order, by name, or as one dict.

        Returns
        -------
        list of ndarray
            The outputs.
        """
        weights = {name: self.params[name] for name in self._needed if name in self.params}
        dtypes = {name: _dtype_of(value, name) for name, value in weights.items()}
        if (reader := self._reader) is None or reader.weights != dtypes:  # `params` is the caller's to change
            reader = self._reader = InputReader(self.symbol, dtypes, replaceable=True)
        return self._executor.forward(weights | reader.read(inputs, named))

    def freeze(self) -> "FrozenModel":
        """Make a faster predictor, with its own copy of the weights as they are now.

        Returns
        -------
        FrozenModel
            It is called like the model.
        """
        return FrozenModel(self)


class FrozenModel:
    """A model that is rewritten for prediction, as `Model.freeze` returns it.

    Its results are within 1e-4 of the largest value of each of the model's outputs. Inputs may have any size, threads
    may call it at once, and its pickle opens on any processor.

    Parameters
    ----------
    model : Model
        The model to freeze. Later changes to its weights are not seen.

    Examples
    --------
    >>> model = mxops.Model(mxops.Variable("data") * mxops.Variable("scale"), {"scale": np.array([1.0, 10.0])})
    >>> model.freeze()(np.array([2.0, 3.0]))
    [array([ 2., 30.])]
    """

    def __init__(self, model: Model) -> None:
        if not isinstance(model, Model):
            raise TypeError(f"FrozenModel: model must be a Model, not {type(model).__name__}")
        with naming("freeze"):
            given = {name: read_operand(model.params[name], name) for name in model._needed if name in model.params}
            weights = {name: packed(value) if type(value) is np.ndarray else value for name, value in given.items()}
            self._reader = InputReader(model.symbol, {name: value.dtype for name, value in weights.items()})
            self._predictor = Predictor(model.symbol, weights)

    @property
    def input_names(self) -> list[str]:
        """Those of the model."""
        return list(self._reader.names)

    def __repr__(self) -> str:
        outputs = ", ".join(self._predictor.symbol.list_outputs())
        return f"<FrozenModel from {', '.join(self.input_names) or 'nothing'} to {outputs}>"

    def __reduce__(self) -> tuple[type["FrozenModel"], tuple[Model]]:
        return FrozenModel, (Model(self._predictor.symbol, self._predictor.weights()),)

    def __call__(self, /, *inputs: Operand | Mapping[str, Operand] | None, **named: Operand) -> list[Result]:
        """Predict, as the model does.

        Parameters
        ----------
        *inputs, **named : array_like
            An array for each of `input_names`: in that order, by name, or as one dict.

        Returns
        -------
        list of ndarray
            The outputs.
        """
        return self._predictor(self._reader.read(inputs, named))


def _dtype_of(value: Operand, name: str) -> DType:
    dtype: DType = (value if type(value) is np.ndarray else read_operand(value, name)).dtype
    return dtype


def _assembled(
    graph: Member, params: Member, outputs: str | Sequence[str] | None, shapes: Mapping[str, Extents]
) -> Model:
    whole = read_symbol(graph)
    declare_shapes(whole, shapes)
    with naming(graph.name):
        symbol = cut(whole, outputs)
        require_runnable(topological_order(symbol._entries))
    stored = read_params(params)
    with naming(params.name):
        weights = weights_for(whole, stored)
    model = Model(symbol, {name: weights[name] for name in variables_of(symbol) if name in weights})
    if missing := like_weights(symbol, model.input_names):
        warnings.warn(
            f"{params.name} has no value for {listed(missing)}; what looks like a weight is then an input", stacklevel=3
        )
    return model


def load_model(
    symbol_path: Source,
    params_path: Source | None = None,
    *,
    epoch: int | None = None,
    outputs: str | Sequence[str] | None = None,
) -> Model:
    """Read a graph and its weights, to predict for a batch of any size.

    Parameters
    ----------
    symbol_path : str, path or binary file
        The model: a tar or zip archive, a folder, a checkpoint's prefix, or one of a checkpoint's two files. Archives
        are read in place, and a path may run on into one, as in "models.zip/det1". With `params_path`, it is the
        `-symbol.json` file.
    params_path : str, path or binary file, optional
        A `.params` file.
    epoch : int, optional
        Which of a checkpoint's `.params` files to read. The default is the latest.
    outputs : str or list of str, optional
        Inner outputs, such as "fc1_output", to give in place of the graph's own. What comes after them is left out, and
        may hold operators that mxops lacks.

    Returns
    -------
    Model
        A callable that takes its inputs and returns a list of outputs. It needs no labels for loss heads.

    Raises
    ------
    ValueError
        If there are several models, or the graph has operators that mxops lacks. The message lists them all.

    Warns
    -----
    UserWarning
        If a variable looks like a weight but has no stored value.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     (mxops.Variable("data") * mxops.Variable("scale")).save(f"{folder}/m-symbol.json")
    ...     mxops.save_params(f"{folder}/m-0000.params", {"arg:scale": np.array([1.0, 10.0])})
    ...     model = mxops.load_model(f"{folder}/m", epoch=0)
    >>> model.input_names, model(np.array([2.0, 3.0]))
    (['data'], [array([ 2., 30.])])
    """
    with naming("load_model"):
        if isinstance(params_path, int):
            raise TypeError(f"params_path must be a file; for an epoch, write epoch={params_path}")
        if epoch is not None:
            epoch = attributes.named("epoch", attributes.count, epoch)
            if params_path is not None:
                raise ValueError("the epoch picks a .params file, so give one or the other")
    if params_path is not None:
        return _assembled(as_member(symbol_path), as_member(params_path), outputs, {})
    with checkpoint_in(symbol_path) as found:
        if found.graph is None:
            raise ValueError(
                f"{found.weights(None).name}: there are weights but no graph; load_params opens them. "
                "If their graph has another name, give both files"
            )
        return _assembled(found.graph, found.weights(epoch), outputs, found.input_shapes())
