"""`mx.context`: devices. Whichever one a script names, the CPU computes."""

from __future__ import annotations

import warnings
from dataclasses import dataclass

from mxops.mxnet._parts import unserved

__all__ = ["Context", "cpu", "cpu_pinned", "current_context", "gpu", "num_gpus"]
__getattr__ = unserved.lookup("mxnet.context")

_warned_of: set[str] = set()


@dataclass(frozen=True, repr=False)
class Context:
    """The name of a device."""

    device_type: str
    device_id: int = 0

    def __post_init__(self) -> None:
        if self.device_type == "gpu" and "gpu" not in _warned_of:
            _warned_of.add("gpu")
            # Past this method, `__init__` and `gpu`.
            warnings.warn(f"mxops has no GPU support, so {self} runs on the CPU", RuntimeWarning, stacklevel=4)

    def __repr__(self) -> str:
        return f"{self.device_type}({self.device_id})"

    def __enter__(self) -> Context:
        return self

    def __exit__(self, *_error: object) -> None:
        pass


def cpu(device_id: int = 0) -> Context:
    """The CPU."""
    return Context("cpu", device_id)


def cpu_pinned(device_id: int = 0) -> Context:
    """The CPU."""
    return Context("cpu_pinned", device_id)


def gpu(device_id: int = 0) -> Context:
    """The CPU under a GPU's name. The first call warns."""
    return Context("gpu", device_id)


def current_context() -> Context:
    """Always `cpu(0)`."""
    return cpu()


def num_gpus() -> int:
    """0, so that a script which asks picks the CPU."""
    return 0
