"""Products, attention and softmax."""

import math

from mxops.base.params import OwnParams
from mxops.formats.onnx.arranging import move_axis, positions, product, reshape, scalar, sliced, transpose
from mxops.formats.onnx.table import translate, translates
from mxops.formats.onnx.translators.shapes import flatten
from mxops.formats.onnx.values import INT64, Extent, Value, cast, op, require


@translates("FullyConnected")
def _fully_connected(p: OwnParams, x: Value, weight: Value, *bias: Value) -> Value:
    rows = flatten(x) if p.flatten else x
    if (p.flatten or x.ndim == 2) and x.dtype.kind == "f":
        return op("Gemm", rows, weight, *bias, transB=1)
    y = op("MatMul", rows, transpose(weight, (1, 0)))
    return y + bias[0] if bias else y


@translates("dot")
def _dot(p: OwnParams, a: Value, b: Value) -> Value:
    a = move_axis(a, 0, -1, a.ndim) if p.transpose_a else a
    b = move_axis(b, -1, 0, b.ndim) if p.transpose_b else b
    if b.ndim == 2:
        return op("MatMul", a, b)
    columns = reshape(b, [b.extents[0], product(b.extents[1:])])
    return reshape(op("MatMul", a, columns), [*a.extents[:-1], *b.extents[1:]] or [1])


@translates("batch_dot")
def _batch_dot(p: OwnParams, a: Value, b: Value) -> Value:
    operands = (a, p.transpose_a), (b, p.transpose_b)
    return op("MatMul", *(move_axis(x, -1, -2, x.ndim) if is_flipped else x for x, is_flipped in operands))


def _part(x: Value, heads: int, part: int, parts: int) -> Value:
    """Queries, keys or values, as (length, batch * heads, width)."""
    length, batch, features = x.extents
    width = features // (heads * parts)
    return sliced(reshape(x, [length, batch * heads, width * parts]), 2, width * part, width * (part + 1))


def _over_root(x: Value, extent: Extent) -> Value:
    return x / (math.sqrt(extent or 1) if isinstance(extent, int) else op("Sqrt", scalar(extent, x.dtype)))


def _scores(queries: Value, keys: Value, width: Extent) -> Value:
    return _over_root(op("MatMul", transpose(queries, (1, 0, 2)), transpose(keys, (1, 2, 0))), width)


def _weighted(x: Value, attention: Value, heads: int, parts: int) -> Value:
    mixed = op("MatMul", attention, transpose(_part(x, heads, parts - 1, parts), (1, 0, 2)))
    return reshape(transpose(mixed, (1, 0, 2)), [attention.extents[1], x.extents[1], x.extents[2] // parts])


def _softmax(kind: str, p: OwnParams, x: Value, length: Value | None = None, sign: int = 1) -> Value:
    if not x.ndim:
        x = reshape(x, [1])
        x.shape = (1,)
        return reshape(_softmax(kind, p, x, length, sign), [])
    logits = cast(x, p.dtype) if p.dtype and p.dtype.itemsize > x.dtype.itemsize else x
    temperature, axis = sign * (p.temperature or 1), p.axis % x.ndim
    logits = logits if temperature == 1 else logits / temperature
    if length is None:
        return op(kind, logits, axis=axis)
    limits = reshape(length, [1 if at == axis else extent for at, extent in enumerate(x.extents)])
    places = positions(x.extents[axis], x.ndim - 1 - axis)
    is_live = cast(places, length.dtype) < limits if length.dtype.kind == "f" else places < cast(limits, INT64)
    return op("Where", is_live, op(kind, op("Where", is_live, logits, -math.inf), axis=axis), 0)


@translates("Dropout")
def _dropout(p: OwnParams, x: Value) -> Value:
    require(not p.p or (p.mode != "always" and p.seed is None), "that drops in prediction")
    return x


translate(
    {
        "softmax": lambda p, *inputs: _softmax("Softmax", p, *inputs),
        "log_softmax": lambda p, x: _softmax("LogSoftmax", p, x),
        "softmin": lambda p, x: _softmax("Softmax", p, x, sign=-1),
        "SoftmaxActivation": lambda p, x: op("Softmax", x, axis=1 if p.mode == "channel" else -1),
        "_contrib_div_sqrt_dim": lambda _, x: _over_root(x, x.extents[-1]),
        "_contrib_interleaved_matmul_selfatt_qk": lambda p, x: _scores(
            _part(x, p.heads, 0, 3), _part(x, p.heads, 1, 3), x.extents[2] // (3 * p.heads)
        ),
        "_contrib_interleaved_matmul_encdec_qk": lambda p, queries, x: _scores(
            _part(queries, p.heads, 0, 1), _part(x, p.heads, 0, 2), queries.extents[2] // p.heads
        ),
        "_contrib_interleaved_matmul_selfatt_valatt": lambda p, x, attention: _weighted(x, attention, p.heads, 3),
        "_contrib_interleaved_matmul_encdec_valatt": lambda p, x, attention: _weighted(x, attention, p.heads, 2),
    }
)
