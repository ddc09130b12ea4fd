"""Rewritings of a graph with fixed weights. Each keeps its results, knows no input's shape, and may be left out."""

from collections.abc import Callable

from mxops.frozen.graph import Graph
from mxops.frozen.passes.epilogues import with_epilogues
from mxops.frozen.passes.identities import without_identities
from mxops.frozen.passes.packing import with_packed_weights
from mxops.frozen.passes.padding import without_pads
from mxops.frozen.passes.recurrent import with_prepared_recurrences
from mxops.frozen.passes.scales import with_folded_scales

PASSES: tuple[Callable[[Graph], Graph], ...] = (
    without_identities,
    without_pads,
    with_packed_weights,
    with_folded_scales,
    with_epilogues,
    with_prepared_recurrences,
)
