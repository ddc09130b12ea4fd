"""Sines, as of positions in a sequence, and a step of Adam; beside PyTorch."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from benchmarks.groups.layers import at_every_scale
from benchmarks.inputs import Input, InputMaker
from benchmarks.workload import ROUNDED, Function, Staged, Workload, spelled

RATE, BETAS, EPSILON = 1e-3, (0.9, 0.999), 1e-8


def _floats(make: InputMaker, count: int, reach: float) -> list[Input]:
    return [make.floats((*make.shape(at_every_scale(16, 128)), 2048), -reach, reach) for _ in range(count)]


def _our_adam(mx: ModuleType, weight: Any, grad: Any) -> tuple[Function, Sequence[Any]]:
    weight, optimizer = weight.copy(), mx.optimizer.Adam(RATE, beta1=BETAS[0], beta2=BETAS[1], epsilon=EPSILON)

    def step(_mx: ModuleType) -> Any:
        optimizer.update(weight, grad)
        return weight

    return step, []


def _torch_adam(torch: ModuleType, weight: Any, grad: Any) -> tuple[Function, Sequence[Any]]:
    weight = weight.clone()
    weight.grad = grad
    optimizer = torch.optim.Adam([weight], RATE, BETAS, EPSILON, fused=True)

    def step(_torch: ModuleType) -> Any:
        optimizer.step()
        return weight

    return step, []


WORKLOADS = [
    Workload(
        "sin",
        lambda make: _floats(make, 1, 100),
        spelled(mxops=lambda mx, x: mx.sin(x), torch=lambda torch, x: torch.sin(x)),
        ROUNDED,
        bytes_read=None,
    ),
    Workload(
        "Adam update",
        lambda make: _floats(make, 2, 1),
        spelled(mxops=Staged(_our_adam), torch=Staged(_torch_adam)),
        ROUNDED,
        bytes_read=None,
    ),
]
