"""Spellings for backward rows, whose inputs are the head gradient and then the forward inputs."""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from benchmarks.workload import Function, Staged


def bytes_of_gradient(g: np.ndarray, *inputs: np.ndarray) -> int:
    """The `bytes_read` of a linear operator, whose backward needs only the shapes of its inputs."""
    return g.nbytes


def table_backward(name: str, attrs: dict[str, Any] | Callable[..., dict[str, Any]] | None = None) -> Staged:
    """The backward of an mxops operator. `attrs` may be a function of the forward inputs."""

    def stage(mx: ModuleType, g: np.ndarray, *inputs: np.ndarray) -> tuple[Function, Sequence[Any]]:
        given = attrs(*inputs) if callable(attrs) else attrs or {}
        arrays = list(inputs)
        outputs = mx.invoke(name, arrays, given)
        return lambda mx: mx.get_op(name).backward([g], arrays, outputs, given), ()

    return Staged(stage)


def with_output(forward: Function, formula: Function) -> Staged:
    """A gradient formula that is also handed the saved forward output, as its last input."""
    return Staged(lambda module, g, *inputs: (formula, (g, *inputs, forward(module, *inputs))))


def autograd(forward: Function) -> Staged:
    """PyTorch's backward pass through a graph recorded beforehand."""

    def stage(torch: ModuleType, g: Any, *inputs: Any) -> tuple[Function, Sequence[Any]]:
        leaves = [value.detach().requires_grad_(value.is_floating_point()) for value in inputs]
        wanted = [leaf for leaf in leaves if leaf.requires_grad]
        output = forward(torch, *leaves)
        return lambda torch: torch.autograd.grad(output, wanted, g, retain_graph=True), ()

    return Staged(stage)


def vjp(forward: Function) -> Function:
    """JAX's pullback. Under jit, the forward work that it does not need is dropped."""

    def pull_back(jnp: ModuleType, g: Any, *inputs: Any) -> Any:
        import jax

        return jax.vjp(lambda *values: forward(jnp, *values), *inputs)[1](g)

    return pull_back
