"""Rows so small that they measure the cost of a call. They are the same at every scale."""

from benchmarks.groups.elementwise import CLIP
from benchmarks.workload import Workload, spelled

WORKLOADS = [
    Workload(
        "tiny repeat",
        lambda make: [make.floats((4, 4))],
        spelled(
            mxops=lambda mx, x: mx.repeat(x, 2, 1),
            numpy=lambda np, x: x.repeat(2, 1),
            torch=lambda torch, x: x.repeat_interleave(2, 1),
            jax=lambda jnp, x: jnp.repeat(x, 2, 1),
        ),
        bytes_read=None,
    ),
    Workload(
        "tiny take",
        lambda make: [make.floats((8, 4)), make.ids((4,), 8)],
        spelled(
            mxops=lambda mx, x, ids: mx.take(x, ids, 0),
            numpy=lambda np, x, ids: x.take(ids, 0),
            torch=[lambda torch, x, ids: x.index_select(0, ids), lambda torch, x, ids: x[ids]],
            jax=lambda jnp, x, ids: x[ids],
        ),
        bytes_read=None,
    ),
    Workload("tiny clip", lambda make: [make.floats((4, 4))], CLIP, bytes_read=None),
]
