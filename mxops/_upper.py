"""The public names from the layers above the operators. They load together, when one of them is first used."""

from mxops.autodiff.custom import custom_vjp
from mxops.autodiff.matrices import hessian, hvp, jacobian
from mxops.autodiff.traced import Traced
from mxops.autodiff.transforms import grad, value_and_grad, vjp
from mxops.core.pickling import publish
from mxops.export import export_onnx
from mxops.formats.mxnet import symbol_writing  # noqa: F401 (behind Symbol.save)
from mxops.formats.mxnet.params_reading import load_params
from mxops.formats.mxnet.params_writing import save_params
from mxops.formats.mxnet.symbol_reading import load_symbol
from mxops.graph.run.executor import Executor
from mxops.graph.symbols import Group, Symbol, Variable
from mxops.model import FrozenModel, Model, load_model

__all__ = [
    "Executor",
    "FrozenModel",
    "Group",
    "Model",
    "Symbol",
    "Traced",
    "Variable",
    "custom_vjp",
    "export_onnx",
    "grad",
    "hessian",
    "hvp",
    "jacobian",
    "load_model",
    "load_params",
    "load_symbol",
    "save_params",
    "value_and_grad",
    "vjp",
]

publish("mxops", [globals()[name] for name in __all__])
