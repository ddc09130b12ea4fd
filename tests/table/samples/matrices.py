from table.sample import Sample

SAMPLES = [
    Sample("dot", [(3, 3), (3, 3)]),
    Sample("dot", [(2, 3, 4), (4, 2)]),
    Sample("dot", [(4, 2), (3, 4)], {"transpose_a": True, "transpose_b": True}),
    Sample("dot", [(2, 4), (4,)]),
    Sample("dot", [(4,), (4,)]),
    Sample("dot", [(2, 0), (0, 3)]),
    Sample("batch_dot", [(2, 3, 4), (2, 4, 2)]),
    Sample("batch_dot", [(2, 4, 3), (2, 4, 2)], {"transpose_a": True}),
    Sample("batch_dot", [(2, 1, 3, 2), (2, 1, 4, 2)], {"transpose_b": True}),
    Sample("batch_dot", [(0, 3, 4), (0, 4, 2)]),
]
