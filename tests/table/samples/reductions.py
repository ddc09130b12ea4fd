from table.sample import Sample

CALLS = [
    ((2, 3), {}),
    ((2, 3, 2), {"axis": (0, -1), "keepdims": True}),
    ((2, 3, 2), {"axis": 0, "exclude": True}),
    ((0, 3), {"axis": 1}),
    ((), {}),
]

SAMPLES = [
    *(Sample(op, [shape], attrs) for op in ("prod", "nanprod", "sum", "mean", "max", "min") for shape, attrs in CALLS),
    *(Sample(op, [(2, 0)], {"axis": 1}) for op in ("prod", "nanprod", "sum")),
]
