"""Reshapes, and changes in the order or the extents of axes."""

from mxops.base import attributes
from mxops.base.params import Params, attribute
from mxops.base.shapes import Shapes, read_axes
from mxops.ops.numpy_mode.entries import define
from mxops.ops.numpy_mode.sketches import C, Sketch, UndecidedError
from mxops.ops.shape.reordering import TRANSPOSE, TransposeParams

_INFER, _COPY, _DROP, _COPY_REST, _MERGE, _SPLIT = range(-1, -7, -1)
_CLASSIC_CODES = {_COPY: 0, _COPY_REST: -2, _MERGE: -3, _SPLIT: -4}
_axes = attributes.optional(attributes.integers)


class NewShapeParams(Params):
    newshape: tuple[int, ...] = attribute(attributes.tuple_of(attributes.at_least(_SPLIT)))
    reverse: bool = attribute(attributes.flag, False)
    order: str = attribute(attributes.choice("C"), "C")

    def check(self) -> None:
        if 0 in self.newshape:
            raise ValueError(f"newshape is {self.newshape}, but an extent of 0 cannot be stated")


class SomeAxesParams(Params):
    axis: tuple[int, ...] | None = attribute(_axes, None)


class OrderParams(Params):
    axes: tuple[int, ...] | None = attribute(_axes, None)


class MoveParams(Params):
    source: tuple[int, ...] = attribute(attributes.integers)
    destination: tuple[int, ...] = attribute(attributes.integers)

    def check(self) -> None:
        if len(self.source) != len(self.destination):
            raise ValueError(f"source {self.source} and destination {self.destination} must be equally long")


class TargetParams(Params):
    shape: tuple[int, ...] = attribute(attributes.tuple_of(attributes.at_least(_COPY)))


def _reshape(params: NewShapeParams, data: Sketch) -> Sketch:
    """The classic `Reshape` has a code for everything but dropping an axis."""
    step = -1 if params.reverse else 1
    codes: list[int] = []
    dropped, used = [], 0
    for code in params.newshape[::step]:
        if code == _DROP:
            dropped.append(-1 - used if params.reverse else used)
        else:
            codes.append(_CLASSIC_CODES.get(code, code))
        # The two extents that follow a split use one axis between them.
        used += {_MERGE: 2, _SPLIT: -1}.get(code, 1)
    data = data.without(read_axes(dropped, data.ndim, "the dropped axis"))
    if set(codes) <= {0, -2} and codes[-1:] == [-2] and len(codes) <= data.ndim + 1:
        return data
    return C.Reshape(data, shape=tuple(codes[::step]), reverse=params.reverse)


def _squeeze(params: SomeAxesParams, data: Sketch) -> Sketch:
    if params.axis is None:
        if None in data.shape:
            raise UndecidedError
        return data.without([axis for axis, extent in enumerate(data.shape) if extent == 1])
    return data.without(read_axes(params.axis, data.ndim))


def _transpose(params: OrderParams, data: Sketch) -> Sketch:
    return data.transposed(read_axes(params.axes, data.ndim, "axes") if params.axes else range(data.ndim)[::-1])


def _transpose_shapes(params: OrderParams, inputs: Shapes, outputs: Shapes) -> tuple[Shapes, Shapes]:
    return TRANSPOSE.shapes(TransposeParams(params.axes or ()), inputs, outputs)


def _moveaxis(params: MoveParams, data: Sketch) -> Sketch:
    sources = read_axes(params.source, data.ndim, "source")
    placed = dict(zip(read_axes(params.destination, data.ndim, "destination"), sources, strict=True))
    others = (axis for axis in range(data.ndim) if axis not in sources)
    return data.transposed([placed[axis] if axis in placed else next(others) for axis in range(data.ndim)])


def _flip(params: SomeAxesParams, data: Sketch) -> Sketch:
    axes = tuple(range(data.ndim)) if params.axis is None else read_axes(params.axis, data.ndim)
    return C.reverse(data, axis=axes) if axes else data


def _broadcast_to(params: TargetParams, data: Sketch) -> Sketch:
    if 0 in params.shape or _INFER in params.shape:
        raise ValueError(f"shape is {params.shape}, but each extent must be positive, or -2 to keep the data's")
    shape = tuple(0 if extent == _COPY else extent for extent in params.shape)
    return C.broadcast_to(data.with_rank(len(shape)), shape=shape)


define("_npx_reshape _npi_reshape _np_reshape", _reshape, params=NewShapeParams, only_reshapes=True)
define("_npi_squeeze", _squeeze, params=SomeAxesParams, only_reshapes=True)
define("_npi_transpose", _transpose, params=OrderParams, shapes=_transpose_shapes)
define("_npi_moveaxis", _moveaxis, params=MoveParams)
define("_npi_flip", _flip, params=SomeAxesParams)
define("_npi_broadcast_to", _broadcast_to, params=TargetParams)
