"""Requests for the matrix products."""

from .draw import Draw, Request, Shape


def _product(draw: Draw, op: str, dtype: str, batch: Shape, free_a: Shape, free_b: Shape) -> Request:
    vectors = not (free_a or free_b)
    flip_a, flip_b = (not vectors and draw.chance(0.45) for _ in "ab")
    inner = draw.shape(1)
    a = draw.reals(batch + (inner + free_a if flip_a else free_a + inner), dtype)
    b = draw.reals(batch + (free_b + inner if flip_b else inner + free_b), dtype)
    defaults = {"transpose_a": False, "transpose_b": False, "forward_stype": None}
    stype = "default" if draw.chance(0.1) else None
    return draw.request(op, [a, b], defaults, transpose_a=flip_a, transpose_b=flip_b, forward_stype=stype)


def dot(draw: Draw, op: str, dtype: str, rank: int) -> Request:
    ranks = draw.pick([(rank, draw.between(1, min(5, 7 - rank)))] * 4 + [(2, 2), (1, 1)])
    free_a, free_b = (draw.shape(r - 1, 8) for r in draw.rng.sample(ranks, 2))
    return _product(draw, op, dtype, (), free_a, free_b)


def batch_dot(draw: Draw, op: str, dtype: str, rank: int) -> Request:
    batch = draw.shape(max(rank - 2, 1), 4)
    return _product(draw, op, dtype, batch, draw.shape(1, 4), draw.shape(1, 4))
