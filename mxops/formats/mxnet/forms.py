"""Calls that MXNet would refuse, in forms that it reads and that mean the same for inputs of any shape."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from mxops.base.params import OwnParams
from mxops.formats.mxnet.symbol_records import SEED, TRAINING
from mxops.graph.nodes import Node
from mxops.graph.passes.rewriting import call
from mxops.ops.numpy_mode.entries import MEANINGS

if TYPE_CHECKING:
    from mxops.ops.math.binary_forms import ScalarParams
    from mxops.ops.math.clipping import ClipParams
    from mxops.ops.nn.batch_normalization import BatchNormParams
    from mxops.ops.random.dropping import DropoutParams
    from mxops.ops.shape.reordering import ReverseParams, TransposeParams


def _clip(node: Node, params: ClipParams) -> Node:
    """Both bounds are required."""
    low, high = params.interval()
    return dataclasses.replace(node, params=dataclasses.replace(params, a_min=low, a_max=high))


def _transpose(node: Node, params: TransposeParams) -> Node:
    """No axis may be negative."""
    return dataclasses.replace(node, params=dataclasses.replace(params, axes=params.permutation(len(params.axes))))


def _reverse(node: Node, params: ReverseParams) -> Node:
    """No axis may be negative, and the rank is unknown. But axis -1 is axis 0 of the transpose."""
    from_start = [axis for axis in params.axis if axis >= 0]
    from_end = [-1 - axis for axis in params.axis if axis < 0]
    if not from_end:
        return node
    (data,) = node.inputs
    if from_start:
        data = call("reverse", f"{node.name}_leading", data, axis=from_start)
    data = call("transpose", f"{node.name}_transposed", data)
    data = call("reverse", f"{node.name}_trailing", data, axis=from_end)
    return dataclasses.replace(call("transpose", node.name, data).node, attrs=node.attrs)


def _with_hidden_seed(node: Node, params: OwnParams) -> Node:
    """There is no seed parameter, but a hidden key is passed over."""
    attrs = node.attrs if params.seed is None else {**node.attrs, SEED: str(params.seed)}
    return dataclasses.replace(node, params=dataclasses.replace(params, seed=None), attrs=attrs)


def _dropout(node: Node, params: DropoutParams) -> Node:
    """With a seed, a node drops outside training too."""
    return node if params.seed is None else _with_hidden_seed(node, dataclasses.replace(params, mode="always"))


def _batch_norm(node: Node, params: BatchNormParams) -> Node:
    """There is no parameter for training, but a hidden key is passed over."""
    attrs = {**node.attrs, TRAINING: "True"} if params.training else node.attrs
    return dataclasses.replace(node, params=dataclasses.replace(params, training=False), attrs=attrs)


def _with_scalar(node: Node, params: ScalarParams) -> Node:
    """Unless told that the scalar is whole, MXNet makes an integer array float64."""
    is_whole = isinstance(params.scalar, float) and params.scalar.is_integer()
    is_int = params.is_int or is_whole or isinstance(params.scalar, int)
    return dataclasses.replace(node, params=dataclasses.replace(params, is_int=is_int))


_FORMS: dict[str, Callable[[Node, OwnParams], Node]] = {
    **dict.fromkeys(["BatchNorm", "BatchNorm_v1", "_contrib_BatchNormWithReLU", "_contrib_SyncBatchNorm"], _batch_norm),
    "Dropout": _dropout,
    "clip": _clip,
    "reverse": _reverse,
    "transpose": _transpose,
}


def in_mxnet_form(node: Node) -> Node:
    if hasattr(node.params, "is_int") and node.op not in MEANINGS:
        return _with_scalar(node, cast("ScalarParams", node.params))
    if node.op and node.op.always_draws:
        return _with_hidden_seed(node, node.params)
    form = _FORMS.get(node.op.name) if node.op else None
    return form(node, node.params) if form else node
