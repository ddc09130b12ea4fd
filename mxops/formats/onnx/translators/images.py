"""Cropping, resizing and sampling images."""

import functools

import numpy as np

from mxops.base.params import OwnParams
from mxops.formats.onnx.arranging import concat, move_axis, scalar, sliced, squeeze, transpose, unsqueeze, vector
from mxops.formats.onnx.table import translate, translates
from mxops.formats.onnx.values import INT64, Extent, Value, cast, constant, op, require

_FLOAT32 = np.dtype(np.float32)


@translates("Crop")
def _crop(p: OwnParams, x: Value, like: Value | None = None) -> Value:
    y = x
    for axis, size, offset in zip((2, 3), like.extents[2:] if like else p.h_w, p.offset, strict=True):
        start = (x.extents[axis] - size) // 2 if p.center_crop else offset
        y = sliced(y, axis, start, start + size)
    return y


def _scaled(extent: Extent, scale: float) -> Extent:
    """In float32, as MXNet computes it."""
    if isinstance(extent, int):
        return int(np.float32(extent) * np.float32(scale))
    return cast(cast(extent, _FLOAT32) * scale, INT64)


def _new_extent(mode: str, extent: Extent, size: int, scale: float | None) -> Extent:
    if mode.startswith("to_"):
        is_wrong = (extent + int("odd" in mode)) % 2
        return extent + is_wrong if mode.endswith("up") else extent - is_wrong
    if scale is None:
        return size
    return _scaled(extent - extent % 2, scale) + extent % 2 if mode == "odd_scale" else _scaled(extent, scale)


@translates("_contrib_BilinearResize2D")
def _bilinear_resize(p: OwnParams, x: Value, like: Value | None = None) -> Value:
    wanted = zip(x.extents[2:], (p.height, p.width), (p.scale_height, p.scale_width), strict=True)
    size = like.extents[2:] if like else [_new_extent(p.mode, *axis) for axis in wanted]
    corners = "align_corners" if p.align_corners else "pytorch_half_pixel"
    sizes = vector([*x.extents[:2], *size])
    return op("Resize", x, None, None, sizes, mode="linear", coordinate_transformation_mode=corners)


@translates("UpSampling")
def _up_sampling(p: OwnParams, x: Value, *others: Value) -> Value:
    if p.sample_type == "bilinear":
        (weight,), side = others, 2 * p.scale - p.scale % 2
        require(isinstance(weight.extents[0], int), "with a free number of channels")
        window = {"kernel_shape": [side] * 2, "strides": [p.scale] * 2, "pads": [p.scale // 2] * 4}
        return op("ConvTranspose", x, weight, group=weight.extents[0], **window)
    nearest = {"mode": "nearest", "coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    size = [extent * p.scale for extent in x.extents[2:]]
    enlarged = [op("Resize", x, None, constant([1, 1, p.scale, p.scale], _FLOAT32), **nearest)]
    enlarged += [op("Resize", y, None, None, vector([*y.extents[:2], *size]), **nearest) for y in others]
    return concat(enlarged, 1) if p.multi_input_mode == "concat" else functools.reduce(Value.__add__, enlarged)


def _never_empty(corners: Value) -> Value:
    """A side with no length, or a negative one, is read at its start. ONNX would take no sample there, or go back."""
    near, far = sliced(corners, 1, 0, 2), sliced(corners, 1, 2, None)
    shortest = (op("Abs", near) + 1) * float(2 * np.finfo(corners.dtype).eps)
    return concat([near, op("Max", far, near + shortest)], 1)


@translates("_contrib_ROIAlign")
def _roi_align(p: OwnParams, x: Value, rois: Value) -> Value:
    require(not p.position_sensitive, "with position_sensitive")
    rois = cast(rois, x.dtype)
    image = cast(squeeze(sliced(rois, 1, 0, 1), 1), INT64)
    within = op("Clip", image, 0, scalar(x.extents[0] - 1))
    corners = sliced(rois, 1, 1, None) * p.spatial_scale
    pooled = op(
        "RoiAlign",
        x,
        _never_empty(corners) if p.aligned else corners,
        within,
        output_height=p.pooled_size[0],
        output_width=p.pooled_size[1],
        sampling_ratio=max(p.sample_ratio, 0),
        coordinate_transformation_mode="half_pixel" if p.aligned else "output_half_pixel",
    )
    return op("Where", unsqueeze(op("Equal", image, within), 1, 2, 3), pooled, 0)


@translates("_image_normalize")
def _normalize(p: OwnParams, x: Value) -> Value:
    mean, deviation = (constant(np.reshape(numbers, (-1, 1, 1)), x.dtype) for numbers in (p.mean, p.std))
    return (x - mean) / deviation


translate(
    {
        "_image_to_tensor": lambda _, x: move_axis(cast(x, _FLOAT32), -1, -3, x.ndim) / 255,
        "BilinearSampler": lambda _, x, grid: op("GridSample", x, transpose(grid, (0, 2, 3, 1)), align_corners=1),
    }
)
