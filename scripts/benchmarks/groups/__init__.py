"""The rows of the benchmark. To add a group, write a module with a `WORKLOADS` list and name it here.

Row names must be unique. Every worker imports these modules, so at the top they import only NumPy.
"""

from benchmarks.groups import (
    arithmetic,
    attention,
    company,
    detection,
    differentiation,
    elementwise,
    encoder,
    graph,
    indexing,
    layers,
    matrices,
    models,
    movement,
    ordering,
    products,
    recurrent,
    reductions,
    resnet,
    sparse,
    stepping,
    tiny,
    training,
)

HEADLINE_GROUP = "large"
# Each of these has a geometric mean of its own. By group, what its rows are called.
AVERAGED_GROUPS = {HEADLINE_GROUP: "large rows", "layers": "layer rows", "differentiation": "NumPy programs"}

GROUPS = {
    HEADLINE_GROUP: [
        *movement.WORKLOADS,
        *elementwise.WORKLOADS,
        *reductions.WORKLOADS,
        *indexing.WORKLOADS,
        *matrices.WORKLOADS,
    ],
    "layers": [*layers.WORKLOADS, *attention.WORKLOADS, *recurrent.WORKLOADS, *ordering.WORKLOADS, *stepping.WORKLOADS],
    "products": products.WORKLOADS,
    "tiny": tiny.WORKLOADS,
    "arithmetic": arithmetic.WORKLOADS,
    "company": company.WORKLOADS,
    "graph": graph.WORKLOADS,
    "differentiation": differentiation.WORKLOADS,
    "sparse": sparse.WORKLOADS,
    "training": [*training.WORKLOADS, *resnet.WORKLOADS, *encoder.WORKLOADS],
    "models": models.WORKLOADS,
    "detection": detection.WORKLOADS,
}

WORKLOADS = {workload.name: workload for workloads in GROUPS.values() for workload in workloads}
