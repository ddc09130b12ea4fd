"""Packed products of float32 or float64 matrices that lie in any way."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from mxops.base.views import View
from mxops.kernels.blocks.codes import Fold
from mxops.kernels.copy.plan import as_dense, plan_copy, plan_fill
from mxops.kernels.elementwise.plan import plan_elementwise
from mxops.kernels.elementwise.terms import term
from mxops.kernels.gemm.blocking import Blocking, cut_up
from mxops.kernels.gemm.matrices import Matrices
from mxops.kernels.gemm.packed import PackedProduct
from mxops.kernels.reduce.plan import plan_reduction
from mxops.kernels.steps import Plan, step


def plan_bias(bias: View | None, c: View) -> Plan:
    """In a pass of its own, for a product that is already in `c`."""
    return plan_elementwise({c._replace(adds=False): term("add", c, bias)}) if bias else []


class Product(NamedTuple):
    """c = scale * a @ b + bias. The bias broadcasts against c's view, and has one item for each row or each column."""

    a: Matrices
    b: Matrices
    c: Matrices
    bias: View | None = None
    scale: float = 1


def _plan_elsewhere(a: Matrices, b: Matrices, c: Matrices, blocking: Blocking, scale: float) -> Plan:
    """A dense result for each slab, which are then added up and put in place."""
    slabs = View.scratch((blocking.slabs, *c.view.shape), c.view.dtype)
    kernel = PackedProduct(a, b, Matrices(slabs, c.batch_axes + 1, c.row_axes), None, blocking, scale)
    plan, total = step(kernel, a.view, b.view, slabs, None), slabs
    if blocking.slabs > 1:
        total = View.scratch(c.view.shape, c.view.dtype)
        plan += plan_reduction(Fold.SUM, slabs, total)
    return plan + plan_copy(total.reshaped(c.view.shape), c.view)


def _ways(product: Product) -> Iterator[tuple[Blocking, Product, bool]]:
    """As it stands or transposed, and with b packed or not."""
    a, b, c, _, scale = product
    packings = (True, False) if scale == 1 else (True,)
    for swaps, packs_b in itertools.product((False,) if c.gap else (False, True), packings):
        if blocking := cut_up(*((b.swapped(), a.swapped(), c.swapped()) if swaps else (a, b, c)), packs_b):
            yield blocking, product, swaps


def plan_packed(product: Product, *others: Product) -> Plan:
    """Computed in the quickest way. The `others` are the same product with its axes grouped otherwise."""
    if 0 in product.a.shape or 0 in product.b.shape:
        return plan_fill(product.c.view) + plan_bias(product.bias, product.c.view)
    ways = [way for each in (product, *others) for way in _ways(each)]
    blocking, (a, b, c, added, scale), swaps = min(ways, key=lambda way: way[0].time)
    result, bias = c.view, added and c._replace(view=added.broadcast_to(c.view.shape))
    if swaps:
        a, b, c, bias = b.swapped(), a.swapped(), c.swapped(), bias and bias.swapped()
    plan: Plan = []
    if blocking.turns_a:
        plan, dense = as_dense(a.view)
        a = a._replace(view=dense)
    if blocking.turns_c or blocking.slabs > 1:
        return plan + _plan_elsewhere(a, b, c, blocking, scale) + plan_bias(added, result)
    return plan + step(PackedProduct(a, b, c, bias, blocking, scale), a.view, b.view, c.view, added)
