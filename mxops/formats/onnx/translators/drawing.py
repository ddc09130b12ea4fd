"""Uniform and normal samples, which the runtime draws with a generator of its own."""

from collections.abc import Sequence

from mxops.base.params import OwnParams
from mxops.formats.onnx.arranging import filled, unsqueeze
from mxops.formats.onnx.table import translate
from mxops.formats.onnx.values import Extent, Value, op, require


def _drawn(kind: str, p: OwnParams, extents: Sequence[Extent], like: Value) -> Value:
    """From the standard distribution."""
    require(p.seed is None, "with a seed")
    drawn = op(f"Random{kind}Like", filled(extents, 0, like.dtype))
    drawn.dtype = like.dtype
    return drawn


def _for_each(kind: str, p: OwnParams, origin: Value, scale: Value) -> Value:
    added = range(origin.ndim, origin.ndim + len(p.shape))
    return unsqueeze(origin, *added) + unsqueeze(scale, *added) * _drawn(kind, p, [*origin.extents, *p.shape], origin)


translate(
    {
        "_random_normal _random_normal_like": lambda p, x: _drawn("Normal", p, x.extents, x) * p.scale + p.loc,
        "_random_uniform _random_uniform_like": lambda p, x: (
            _drawn("Uniform", p, x.extents, x) * (p.high - p.low) + p.low
        ),
        "_sample_normal": lambda p, mu, sigma: _for_each("Normal", p, mu, sigma),
        "_sample_uniform": lambda p, low, high: _for_each("Uniform", p, low, high - low),
    }
)
