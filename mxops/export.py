"""Writing a model as an ONNX file."""

import importlib.util
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import DTypeLike

from mxops.base.errors import naming
from mxops.formats.files import FilePath, replacing
from mxops.graph.inference import by_name
from mxops.graph.passes.prediction import for_prediction
from mxops.graph.symbols import Symbol
from mxops.model import Model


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
        The inputs' shapes by name, with None for an extent that stays free. An input that is left out has the extents
        that the graph implies, and the rest are free.
    dtypes : dict of dtype, optional
        The inputs' dtypes by name. By default they follow from the weights, and indices are float32, as in MXNet.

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
    if importlib.util.find_spec("onnx") is None:
        raise ImportError("exporting needs the onnx package: pip install onnx")
    from mxops.formats.onnx.translation import Translation
    from mxops.formats.onnx.writing import serialized

    with naming("export_onnx"):
        if not isinstance(model, Model):
            raise TypeError(f"model must be a Model, as load_model gives, not {type(model).__name__}")
        given = [by_name(mapping, {}, model.input_names) for mapping in (shapes, dtypes)]
        predictor = Symbol(for_prediction(model.symbol._entries))
        names = [*predictor.list_arguments(), *predictor.list_auxiliary_states()]
        arrays = {name: np.asarray(model.params[name]) for name in names if name in model.params}
        weights = {name: array.astype(array.dtype.newbyteorder("="), copy=False) for name, array in arrays.items()}
    graph = Translation(predictor._entries, weights, *given)
    content = serialized([graph.inputs[name] for name in model.input_names], graph.outputs, model.symbol.list_outputs())
    with replacing(path) as file:
        file.write(content)
