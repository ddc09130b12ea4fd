"""The nodes of a graph, and walking them without recursion."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from mxops.base.errors import listed, shortened
from mxops.base.params import Params
from mxops.base.shapes import PartialShape
from mxops.base.types import DType
from mxops.core.operator import Operator
from mxops.graph.exclusions import explanations

# These were released with outputs listed by number, where MXNet has other names.
_LISTED_BY_NUMBER = ("LayerNorm", "SliceChannel", "make_loss")
_MOST_PROBLEMS_SHOWN = 5


class Entry(NamedTuple):
    """One output of a node."""

    node: Node
    output: int = 0


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """A variable, a call of `op`, or a call that cannot be run. Nodes are told apart by identity, not by name."""

    name: str
    op: Operator | None = None
    params: Params | None = None
    inputs: tuple[Entry, ...] = ()
    # Attributes kept as text: all that are not read into one of the other fields.
    attrs: Mapping[str, str] = field(default_factory=dict)
    # What a variable declares.
    shape: PartialShape = None
    dtype: DType | None = None
    # For a call that cannot be run: its operator's name, how many outputs it has, and why, if the table has it.
    foreign_op: str | None = None
    foreign_outputs: int = 1
    problem: str | None = None

    @property
    def is_variable(self) -> bool:
        return self.op is None and self.foreign_op is None

    @property
    def op_name(self) -> str | None:
        return self.op.name if self.op else self.foreign_op

    @property
    def label(self) -> str:
        """How errors speak of this node."""
        name = repr(shortened(self.name))
        return f"variable {name}" if self.is_variable else f"node {name} ({shortened(str(self.op_name))})"

    @property
    def num_outputs(self) -> int:
        return self.op.outputs_for(self.params) if self.op and self.params else self.foreign_outputs

    def outputs(self) -> list[Entry]:
        return [Entry(self, output) for output in range(self.num_outputs)]

    def mxnet_names(self) -> list[str]:
        """What MXNet calls the outputs."""
        if self.op and self.params and self.op.output_names:
            return [f"{self.name}_{suffix}" for suffix in self.op.output_names(self.params)]
        return self._numbered_names()

    def listed_names(self) -> list[str]:
        """What `list_outputs` calls them."""
        return self._numbered_names() if self.op_name in _LISTED_BY_NUMBER else self.mxnet_names()

    def _numbered_names(self) -> list[str]:
        if self.is_variable:
            return [self.name]
        count = self.num_outputs
        return [f"{self.name}_output{output if count > 1 else ''}" for output in range(count)]


class RunnableNode(Protocol):
    """A node that is known to be a call of an operator in the table."""

    name: str
    op: Operator
    params: Params

    @property
    def label(self) -> str: ...


def output_names(entries: Sequence[Entry], names_of: Callable[[Node], Sequence[str]]) -> list[str]:
    """Each node is asked once, however many of its outputs are wanted."""
    names = {node: names_of(node) for node in {node for node, _ in entries}}
    return [names[node][output] for node, output in entries]


def topological_order(entries: Iterable[Entry]) -> list[Node]:
    """Every node that `entries` depend on, each after its inputs: depth first from the left, as in MXNet."""
    order: list[Node] = []
    seen: set[Node] = set()
    path: list[Node] = []
    unvisited = [iter(entries)]
    while unvisited:
        for node, _ in unvisited[-1]:
            if node not in seen:
                seen.add(node)
                if not node.inputs:
                    order.append(node)
                    continue
                path.append(node)
                unvisited.append(iter(node.inputs))
                break
        else:
            unvisited.pop()
            if path:
                order.append(path.pop())
    return order


def state_names(nodes: Iterable[Node]) -> dict[str, None]:
    """The variables that some call takes as a state, in order."""
    taken = (node.inputs[position].node for node in nodes if node.op for position in sorted(node.op.states))
    return dict.fromkeys(node.name for node in taken if node.is_variable)


def require_runnable(nodes: Sequence[Node]) -> None:
    """Refuse a graph with calls that cannot be run, naming all of them at once."""
    foreign = [node for node in nodes if node.foreign_op is not None]
    lacking = sorted({str(node.foreign_op) for node in foreign if node.problem is None})
    reasons = [f"mxops lacks the operator{'s' * (len(lacking) > 1)} {listed(lacking, 50)}"] if lacking else []
    faulty = [node for node in foreign if node.problem is not None]
    reasons += [f"{node.label}: {node.problem}" for node in faulty[:_MOST_PROBLEMS_SHOWN]]
    if len(faulty) > _MOST_PROBLEMS_SHOWN:
        reasons.append(f"and {len(faulty) - _MOST_PROBLEMS_SHOWN} more nodes")
    if reasons:
        raise ValueError("\n".join(["this graph cannot be run: " + "; ".join(reasons), *explanations(lacking)]))
