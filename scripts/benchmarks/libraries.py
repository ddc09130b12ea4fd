"""What the benchmark must know about each library. Nothing is imported until it is asked for."""

import importlib
import importlib.metadata
import importlib.util
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from benchmarks.inputs import Input
from benchmarks.workload import Function, Spelling, Staged

Call = Callable[[], Any]

PAGE = 4096
MID_PAGE = PAGE // 2 + 16  # aligned no better than malloc aligns a user's array


class Library:
    """A library that works on NumPy's arrays. Others override the conversions."""

    def __init__(self, name: str, title: str, interpreter: str = sys.executable) -> None:
        self.name = name
        self.title = title
        self.interpreter = interpreter

    def is_installed(self) -> bool:
        return importlib.util.find_spec(self.name) is not None

    def module(self) -> ModuleType:
        """The module that spellings are handed."""
        return importlib.import_module(self.name)

    def version(self) -> str:
        return str(importlib.import_module(self.name).__version__)

    def from_numpy(self, array: np.ndarray) -> Any:
        """A copy that starts mid-page.

        Left to malloc, a result tends to start a few bytes further into its page than the input does,
        and there memcpy is ten times slower on some AMD CPUs.
        """
        memory = np.empty(array.nbytes + PAGE, np.uint8)
        start = (MID_PAGE - memory.ctypes.data) % PAGE
        placed = memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
        placed[...] = array
        return placed

    def to_numpy(self, value: Any) -> np.ndarray:
        return np.asarray(value)

    def adopt(self, inputs: Sequence[Input]) -> list[Any]:
        return [self.from_numpy(value) if isinstance(value, np.ndarray) else value for value in inputs]

    def bind(self, spelling: Spelling, inputs: Sequence[Any]) -> Call:
        """The call to time. It is one Python frame above the library, whichever library that is."""
        if isinstance(spelling, Staged):
            spelling, inputs = spelling.stage(self.module(), *inputs)
        return self.bind_function(spelling, inputs)

    def bind_function(self, function: Function, inputs: Sequence[Any]) -> Call:
        return partial(function, self.module(), *inputs)


class Torch(Library):
    def from_numpy(self, array: np.ndarray) -> Any:
        # A copy, so that the tensor has the alignment of PyTorch's own allocator.
        return self.module().tensor(array)

    def to_numpy(self, value: Any) -> np.ndarray:
        return value.detach().numpy()


class Jax(Library):
    def module(self) -> ModuleType:
        import jax

        jax.config.update("jax_enable_x64", True)
        return jax.numpy

    def from_numpy(self, array: np.ndarray) -> Any:
        return self.module().array(array).block_until_ready()

    def bind_function(self, function: Function, inputs: Sequence[Any]) -> Call:
        import jax

        static = [position for position, value in enumerate(inputs) if not isinstance(value, jax.Array)]
        compiled = jax.jit(partial(function, self.module()), static_argnums=static)
        if isinstance(jax.block_until_ready(compiled(*inputs)), jax.Array):
            # The method skips the function's walk over a tree, which would show in the tiny rows.
            return lambda: compiled(*inputs).block_until_ready()
        return lambda: jax.block_until_ready(compiled(*inputs))


class Autograd(Library):
    def version(self) -> str:
        return importlib.metadata.version(self.name)

    def to_numpy(self, value: Any) -> np.ndarray:
        # A gradient may come out transposed, which is not held against it.
        return np.asarray(value, order="C")


class MXNet(Library):
    """It does not import on a current NumPy, so it has an interpreter of its own, and is skipped without one."""

    def is_installed(self) -> bool:
        return bool(self.interpreter)

    def from_numpy(self, array: np.ndarray) -> Any:
        return self.module().nd.array(array, dtype=array.dtype)

    def to_numpy(self, value: Any) -> np.ndarray:
        return value.asnumpy()


class OpenVino(Library):
    def module(self) -> ModuleType:
        sys.modules["openvino_telemetry"] = None  # the usage reporter that pip installs beside it must not load
        return super().module()

    def version(self) -> str:
        return str(self.module().__version__).partition("-")[0]


def mxnet_interpreter() -> str:
    """Absolute, because workers start in another folder."""
    found = shutil.which(os.environ.get("MXNET_PYTHON", ""))
    return os.path.abspath(found) if found else os.environ.get("MXNET_PYTHON", "")


OURS = "mxops"
MAIN_PEERS = ("numpy", "torch", "jax")
# They run only whole models, in the frozen group.
RUNTIMES = ("onnxruntime", "openvino")

# In the order of the tables' columns.
LIBRARIES = {
    library.name: library
    for library in (
        Library(OURS, "mxops"),
        Library("numpy", "NumPy"),
        Torch("torch", "PyTorch"),
        Jax("jax", "JAX"),
        Library("onnxruntime", "ONNX Runtime"),
        OpenVino("openvino", "OpenVINO"),
        MXNet("mxnet", "MXNet", mxnet_interpreter()),
        Library("scipy", "SciPy"),
        Autograd("autograd", "autograd"),
    )
}
