"""What the stand-in leaves out, and what to use for it."""

import functools
import re
import sys
from collections.abc import Callable
from types import ModuleType
from typing import ClassVar, NoReturn

# Scripts often import these and use them only to train. So importing one works, and using it raises.
_EMPTY_MODULES = {
    "mxnet": "attribute autograd callback contrib engine image img init initializer kv kvstore lr_scheduler monitor "
    "name np npx numpy numpy_extension onnx operator optimizer profiler recordio rnn runtime util visualization viz",
    "mxnet.contrib": "amp onnx quantization text",
    "mxnet.gluon": "block contrib data loss model_zoo parameter rnn utils",
    "mxnet.gluon.contrib": "nn rnn",
    "mxnet.gluon.data": "vision",
    "mxnet.gluon.data.vision": "datasets transforms",
    "mxnet.gluon.model_zoo": "model_store vision",
    "mxnet.ndarray": "sparse",
    "mxnet.symbol": "sparse",
}
# The first pattern that matches a part of the name gives the advice.
_ADVICE = {
    r"onnx": "use mxops.export_onnx",
    r"autograd|backward|grad|fit$|optimizer|\.update$|Trainer|\.loss|\.init|\.kv|lr_scheduler|callback": (
        "it only predicts; to train, use mxops.grad or mxops.Symbol.bind, with mxops.optimizer"
    ),
    r"\.im(age|g|decode)\b|recordio|\.io\.|\.gluon\.data": (
        "read the data with Pillow, OpenCV or NumPy, and pass it to mx.nd.array or mx.io.NDArrayIter"
    ),
    r"\.gluon\.|\.rnn\.": "export() the network under MXNet once, and open its files with gluon.SymbolBlock.imports",
    r"\.(np|npx|numpy|numpy_extension)\b|as_np_": "use NumPy itself, and mxops.load_model for MXNet 2's models",
    r"sparse|stype": "use mxops's own functions, with mxops.RowSparse or SciPy's csr_array",
    r"\.viz|\.visualization": "the command `mxops inspect` describes a model",
    r"\.operator\.|Custom": "cut the graph before the operator with get_internals(), and compute the rest in NumPy",
    r"\.metric\.": "compute it in NumPy from the result of predict(), or subclass mx.metric.EvalMetric",
    r"Bucketing": "use one mx.mod.Module for each bucket",
    r"\.(ndarray|NDArray)\.": "use NumPy on asnumpy(); mxops.list_ops() lists the operators",
    r"\.(symbol|Symbol)\.": "use mxops.Symbol; mxops.list_ops() lists the operators",
    r"": "use mxops.load_model to predict; docs/old-scripts.md lists what is served",
}


def refuse(owner: str, name: str) -> NoReturn:
    full_name = f"{owner}.{name}"
    if name.startswith("__"):
        raise AttributeError(f"{owner} has no attribute {name!r}")
    advice = next(advice for pattern, advice in _ADVICE.items() if re.search(pattern, full_name))
    raise AttributeError(f"mxops.mxnet does not serve {full_name}: {advice}")


def lookup(owner: str, find: Callable[[str], object] = lambda _name: None) -> Callable[[str], object]:
    """The `__getattr__` of a module. `find` gives the members that are made on demand, or None."""

    @functools.cache
    def member(name: str) -> object:
        if name == "__path__":
            return []  # as a package, it is asked by `from ... import`, which then shows the advice
        if owner == f"mxnet.{name}" and name in ("io", "module", "ndarray", "symbol"):
            return sys.modules[f"mxops.{owner}"]  # as in mx.ndarray.ndarray.NDArray, the name that MXNet prints
        if name in _EMPTY_MODULES.get(owner, "").split():
            return namespace(f"{owner}.{name}")
        return (not name.startswith("__") and find(name)) or refuse(owner, name)

    return member


def namespace(name: str, find: Callable[[str], object] = lambda _name: None) -> ModuleType:
    """A module without a file."""
    module = ModuleType(f"mxops.{name}")
    vars(module)["__getattr__"] = lookup(name, find)
    return module


class Partial:
    """A class that has only some of the members of MXNet's, and says so when asked for another."""

    __slots__ = ()
    _mxnet_name: ClassVar[str]

    def __getattr__(self, name: str) -> object:
        refuse(f"mxnet.{self._mxnet_name}", name)
