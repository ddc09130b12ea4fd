"""The rows of the benchmark. To add a group, write a module with a `WORKLOADS` list and name it here.

Row names must be unique. Every worker imports these modules, so at the top they import only NumPy.
"""

from benchmarks.groups import (
    arithmetic,
    company,
    elementwise,
    graph,
    indexing,
    matrices,
    models,
    movement,
    reductions,
    sparse,
    tiny,
    training,
)

# The geometric mean is taken over this group alone.
HEADLINE_GROUP = "large"

GROUPS = {
    HEADLINE_GROUP: [
        *movement.WORKLOADS,
        *elementwise.WORKLOADS,
        *reductions.WORKLOADS,
        *indexing.WORKLOADS,
        *matrices.WORKLOADS,
    ],
    "tiny": tiny.WORKLOADS,
    "arithmetic": arithmetic.WORKLOADS,
    "company": company.WORKLOADS,
    "graph": graph.WORKLOADS,
    "sparse": sparse.WORKLOADS,
    "training": training.WORKLOADS,
    "models": models.WORKLOADS,
}

WORKLOADS = {workload.name: workload for workloads in GROUPS.values() for workload in workloads}
