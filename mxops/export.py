"""Writing a model as an ONNX file."""

import importlib.util
import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from mxops.base.dtypes import read_dtype
from mxops.base.errors import brief, naming
from mxops.base.shapes import PartialShape
from mxops.base.types import Array, DType
from mxops.core.call.operands import read_operand
from mxops.formats.files import FilePath, replacing
from mxops.graph.inference import by_name
from mxops.graph.inputs import InputReader, variables_of
from mxops.graph.passes.prediction import for_prediction
from mxops.graph.symbols import Symbol
from mxops.model import Model
from mxops.sparse.storage import storage_of


class Port(NamedTuple):
    """An input or an output of the file."""

    shape: PartialShape
    dtype: DType


def _dense(weight: object, name: str) -> Array:
    stored = read_operand(weight, name)
    array: Array = np.asarray(stored.toarray() if storage_of(stored) == "csr" else stored)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _stated(dtypes: Mapping[str, object]) -> dict[str, DType]:
    stated = {}
    for name, given in dtypes.items():
        with naming(f"the input {brief(name)}"):
            if (dtype := read_dtype(given)) is not None:
                stated[name] = dtype
    return stated


def exported(
    model: Model, path: FilePath, shapes: Mapping[str, object], dtypes: Mapping[str, object]
) -> tuple[dict[str, Port], dict[str, Port]]:
    """Write the file, and give its inputs and its outputs."""
    if importlib.util.find_spec("onnx") is None:
        raise ImportError("exporting needs the onnx package: pip install onnx")
    from mxops.formats.onnx.translation import Translation
    from mxops.formats.onnx.writing import serialized

    predictor = Symbol(for_prediction(model.symbol._entries))
    weights = {name: _dense(model.params[name], name) for name in variables_of(predictor) if name in model.params}
    stated = _stated(dtypes)
    needed = InputReader(model.symbol, {name: x.dtype for name, x in weights.items()}).needed_dtypes(stated)
    # A file could not refuse the items that an integer does not hold, so it casts only to floats.
    casts = {name: dtype for name, dtype in needed.items() if dtype.kind == "f"}
    graph = Translation(predictor._entries, weights, shapes, stated, casts)
    inputs = {name: graph.inputs[name] for name in model.input_names}
    content, outputs = serialized(list(inputs.values()), graph.outputs, model.symbol.list_outputs())
    with naming(os.fspath(path)), replacing(path) as file:
        file.write(content)
    first, second = ({name: Port(x.shape, x.dtype) for name, x in side.items()} for side in (inputs, outputs))
    return first, second


def export_onnx(
    model: Model,
    path: FilePath,
    shapes: Mapping[str, Sequence[int | None]] | None = None,
    *,
    dtypes: Mapping[str, DTypeLike] | None = None,
) -> None:
    """Write a model as an ONNX file, with standard operators of opset 17. It needs the `onnx` package.

    Inputs and outputs keep their names. Loss heads become their predictions, and need no labels.

    Parameters
    ----------
    model : Model
        The graph and its weights.
    path : str or path
        The file. One that exists is replaced only when the new one is complete.
    shapes : dict of tuple, optional
        The inputs' shapes by name, with None for an extent that stays free. An input that is left out has the shape
        that the saved model notes; or else the extents that the weights imply, and the rest are free.
    dtypes : dict of dtype, optional
        The inputs' dtypes by name. By default they follow from the weights, and indices are float32, as in MXNet.
        The file casts data, such as uint8 images, to the floats that the graph needs.

    Raises
    ------
    ValueError
        If some operators cannot be exported. The message lists them all, and no file is written.

    Examples
    --------
    >>> import os, tempfile
    >>> model = mxops.Model(mxops.Variable("data") * mxops.Variable("scale"), {"scale": np.float32([1, 10])})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     mxops.export_onnx(model, f"{folder}/model.onnx", {"data": (None, 2)})
    ...     os.listdir(folder)
    ['model.onnx']
    """
    with naming("export_onnx"):
        if not isinstance(model, Model):
            raise TypeError(f"model must be a Model, as load_model gives, not {type(model).__name__}")
        given = [by_name(mapping, {}, model.input_names) for mapping in (shapes, dtypes)]
    exported(model, path, *given)
