"""Matrix products and their generalisations, through `dot` and `batch_dot`."""

import re
from collections.abc import Sequence

from mxops.base import attributes
from mxops.base.errors import brief
from mxops.base.params import Params, attribute
from mxops.base.shapes import read_axes, require_rank
from mxops.ops.numpy_mode import promotion
from mxops.ops.numpy_mode.entries import PAIR, define, numbered
from mxops.ops.numpy_mode.sketches import C, Sketch, broadcast

_TERM = r"[a-zA-Z]*(\.\.\.[a-zA-Z]*)?"


class SummedAxesParams(Params):
    a_axes_summed: tuple[int, ...] = attribute(attributes.integers)
    b_axes_summed: tuple[int, ...] = attribute(attributes.integers)


class AxisCountParams(Params):
    axes: int = attribute(attributes.count)


class EinsumParams(Params):
    num_args: int = attribute(attributes.at_least(1))
    subscripts: str = attribute(lambda value: attributes.text(value).replace(" ", ""))
    optimize: int = attribute(attributes.integer, 0)

    def check(self) -> None:
        if not re.fullmatch(rf"{_TERM}(,{_TERM})*(->{_TERM})?", self.subscripts):
            raise ValueError(f"subscripts {brief(self.subscripts)} are not in Einstein's notation")
        if self.subscripts.count(",") + 1 != self.num_args:
            raise ValueError(f"subscripts {brief(self.subscripts)} do not name {self.num_args} operands")


def _merged(data: Sketch, start: int, count: int) -> Sketch:
    """With one axis in place of `count`."""
    if count == 0:
        return C.expand_dims(data, axis=start)
    for _ in range(count - 1):
        data = C.Reshape(data, shape=(*[0] * start, -3, -2))
    return data


def _unmerged(data: Sketch, axis: int, like: Sketch, start: int, count: int) -> Sketch:
    """With `count` axes of `like` in place of one."""
    if count < 2:
        return data if count else data.without([axis])
    return C.reshape_like(data, like, lhs_begin=axis, lhs_end=axis + 1, rhs_begin=start, rhs_end=start + count)


def _tensordot(lhs: Sketch, rhs: Sketch, left: Sequence[int], right: Sequence[int]) -> Sketch:
    left, right = read_axes(left, lhs.ndim), read_axes(right, rhs.ndim)
    extents = [lhs.shape[axis] for axis in left], [rhs.shape[axis] for axis in right]
    if len(left) != len(right) or any(a != b and None not in (a, b) for a, b in zip(*extents, strict=True)):
        raise ValueError(f"axes {left} of shape {lhs.shape} do not match axes {right} of shape {rhs.shape}")
    rows, columns = (
        [axis for axis in range(each.ndim) if axis not in summed] for each, summed in ((lhs, left), (rhs, right))
    )
    lhs = _merged(lhs.transposed([*rows, *left]), len(rows), len(left))
    product = C.dot(lhs, _merged(rhs.transposed([*right, *columns]), 0, len(right)))
    return product if rows or columns else product.without([0])


def _dot(_params: Params, lhs: Sketch, rhs: Sketch) -> Sketch:
    if not (lhs.ndim and rhs.ndim):
        return C.broadcast_mul(lhs, rhs)
    return _tensordot(lhs, rhs, [-1], [max(rhs.ndim - 2, 0)])


def _matmul(params: Params, lhs: Sketch, rhs: Sketch) -> Sketch:
    require_rank(lhs.shape, 1, "lhs")
    require_rank(rhs.shape, 1, "rhs")
    if rhs.ndim <= 2 or lhs.ndim == 1:
        return _dot(params, lhs, rhs)
    return C.batch_dot(*broadcast(lhs, rhs, matrix_axes=2))


def _labelled(params: EinsumParams, arrays: Sequence[Sketch]) -> tuple[list[str], str]:
    """A letter for each axis of each operand, and of the result. Those of an ellipsis are Greek."""
    given, arrow, wanted = params.subscripts.partition("->")
    terms = given.split(",")
    unnamed = [each.ndim - len(term.replace("...", "")) for term, each in zip(terms, arrays, strict=True)]
    greek = "".join(chr(0x3B1 + position) for position in range(max(unnamed)))
    terms = [term.replace("...", greek[len(greek) - count :]) for term, count in zip(terms, unnamed, strict=True)]
    if not arrow:
        wanted = "..." + "".join(sorted(letter for letter in given if letter.isalpha() and given.count(letter) == 1))
    wanted = wanted.replace("...", greek)
    if [len(term) for term in terms] != [each.ndim for each in arrays]:
        raise ValueError(f"subscripts {brief(params.subscripts)} do not fit shapes {[each.shape for each in arrays]}")
    if any(len(set(term)) < len(term) for term in (*terms, wanted)):
        raise ValueError(f"subscripts {brief(params.subscripts)} repeat a letter within one term")
    if not set(greek) <= set(wanted) <= set("".join(terms)):
        raise ValueError(f"subscripts {brief(params.subscripts)} give the result axes that the operands do not")
    return terms, wanted


def _arranged(data: Sketch, letters: str, wanted: str) -> Sketch:
    """Summed over the letters that are not wanted, and in the order of those that are."""
    if summed := [axis for axis, letter in enumerate(letters) if letter not in wanted]:
        data = C.sum(data, axis=summed, keepdims=True).without(summed)
    kept = [letter for letter in letters if letter in wanted]
    return data.transposed([kept.index(letter) for letter in wanted])


def _contracted(lhs: Sketch, left: str, rhs: Sketch, right: str, needed: str) -> tuple[Sketch, str]:
    def letters(term: str, other: str, is_shared: bool, is_needed: bool) -> str:
        return "".join(each for each in term if (each in other, each in needed) == (is_shared, is_needed))

    batch, summed = letters(left, right, True, True), letters(left, right, True, False)
    rows, columns = letters(left, right, False, True), letters(right, left, False, True)
    lhs, rhs = _arranged(lhs, left, batch + summed + rows), _arranged(rhs, right, batch + summed + columns)
    start, shared = len(batch), len(batch + summed)
    lhs, rhs = lhs.stretched_like(rhs, range(shared)), rhs.stretched_like(lhs, range(shared))
    matrices = [_merged(_merged(each, shared, each.ndim - shared), start, len(summed)) for each in (lhs, rhs)]
    product = (C.batch_dot if batch else C.dot)(*matrices, transpose_a=True)
    product = _unmerged(product, start + 1, rhs, shared, len(columns))
    return _unmerged(product, start, lhs, shared, len(rows)), batch + rows + columns


def _einsum(params: EinsumParams, *arrays: Sketch) -> Sketch:
    """From left to right."""
    terms, wanted = _labelled(params, arrays)
    result, letters = arrays[0], terms[0]
    for position in range(1, len(arrays)):
        needed = "".join(terms[position + 1 :]) + wanted
        result, letters = _contracted(result, letters, arrays[position], terms[position], needed)
    return _arranged(result, letters, wanted)


define("_npi_dot", _dot, promotion.arithmetic, inputs=PAIR)
define("_npi_matmul", _matmul, promotion.arithmetic, inputs=PAIR)
define(
    "_npi_tensordot",
    lambda params, lhs, rhs: _tensordot(lhs, rhs, params.a_axes_summed, params.b_axes_summed),
    promotion.arithmetic,
    SummedAxesParams,
    inputs=PAIR,
)
define(
    "_npi_tensordot_int_axes",
    lambda params, lhs, rhs: _tensordot(lhs, rhs, range(-params.axes, 0), range(params.axes)),
    promotion.arithmetic,
    AxisCountParams,
    inputs=PAIR,
)
define("_npi_einsum", _einsum, promotion.rounded_once(promotion.arithmetic), EinsumParams, inputs=numbered)
