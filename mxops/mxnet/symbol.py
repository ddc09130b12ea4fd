"""`mx.sym`: graphs. Every name that is not defined here is looked up in the operator table."""

from __future__ import annotations

import collections
import io
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import DTypeLike

from mxops.base import attributes
from mxops.base.dtypes import read_dtype
from mxops.base.errors import brief, listed, naming
from mxops.base.params import Params
from mxops.base.shapes import PartialShape, is_known
from mxops.core.operator import Operator
from mxops.formats.files import FilePath
from mxops.formats.mxnet.symbol_reading import load_symbol
from mxops.formats.mxnet.symbol_writing import save_symbol, symbol_json
from mxops.graph import symbols
from mxops.graph.inference import by_name
from mxops.graph.nodes import Entry, Node, output_names, topological_order
from mxops.mxnet._parts import operators
from mxops.mxnet._parts.arrays import NDArray
from mxops.mxnet._parts.operators import Computed, Tensor
from mxops.mxnet._parts.prediction import Arrays, variable_dtypes, variable_shapes
from mxops.mxnet.executor import Executor

__all__ = ["Group", "Symbol", "Variable", "arange", "full", "load", "load_json", "ones", "var", "zeros"]

# Keywords that only steer training. They are kept as a node's hidden attributes.
_HINTS = ("lr_mult", "wd_mult", "ctx_group", "force_mirroring", "mirror_stage")
_name_counters: dict[str, Iterator[int]] = collections.defaultdict(itertools.count)


def _read_shape(shape: object) -> PartialShape:
    """To MXNet an extent of 0 is unknown, and so is a shape without axes."""
    return tuple(extent if extent > 0 else None for extent in attributes.or_empty(attributes.integers)(shape)) or None


def _attrs(options: Mapping[str, Computed]) -> dict[str, str]:
    hints = {f"__{key}__" if key in _HINTS else key: value for key, value in options.get("attr", {}).items()}
    hints |= {f"__{key}__": options[key] for key in _HINTS if key in options}
    return {key: str(value) for key, value in hints.items()}


class Symbol(Tensor):
    """The outputs of a graph, under MXNet's names."""

    __slots__ = ("_graph",)
    _mxnet_name = "symbol.Symbol"
    _broadcasts = False
    _options = ("name", "attr", *_HINTS)

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._graph = symbols.Symbol(entries)

    @classmethod
    def _apply(
        cls, op: Operator, params: Params, inputs: Sequence[Computed], spelling: str, options: dict[str, Computed]
    ) -> Symbol:
        stem = spelling.lower()
        name = options.get("name") or f"{stem}{next(_name_counters[stem])}"
        graphs = [None if value is None else value._graph for value in inputs]
        node = symbols.Symbol(()).__mxops_call__(op, params, graphs, name)[0]._entries[0].node
        # Any other key would be taken for a parameter when the graph is read again.
        node.attrs = {key: value for key, value in _attrs(options).items() if key.startswith("__")}
        return cls(node.outputs())

    @property
    def name(self) -> str | None:
        return self._graph.name

    def __repr__(self) -> str:
        return f"<Symbol {self.name or 'group [' + ', '.join(str(output.name) for output in self) + ']'}>"

    def __bool__(self) -> bool:
        return bool(self._graph)

    def __len__(self) -> int:
        return len(self._graph)

    def __iter__(self) -> Iterator[Symbol]:
        return (Symbol([entry]) for entry in self._graph._entries)

    def __getitem__(self, key: int | str | slice) -> Symbol:
        return Symbol(self._graph._entries[key] if isinstance(key, slice) else self._graph[key]._entries)

    def __call__(self, *_args: object, **_keywords: object) -> None:
        raise TypeError("mxops.mxnet does not serve calling a Symbol: build the layers again on the new input")

    def astype(self, dtype: DTypeLike, name: str | None = None) -> Computed:
        """The output in another dtype."""
        return self.cast(dtype=dtype, name=name)

    def list_arguments(self) -> list[str]:
        """The names of the variables, but for states."""
        return self._graph.list_arguments()

    def list_auxiliary_states(self) -> list[str]:
        """The names of the states, such as BatchNorm's moving statistics."""
        return self._graph.list_auxiliary_states()

    def list_inputs(self) -> list[str]:
        """The names of all variables."""
        return list(dict.fromkeys(node.name for node in topological_order(self._graph._entries) if node.is_variable))

    def list_outputs(self) -> list[str]:
        """The names of the outputs."""
        return output_names(self._graph._entries, Node.mxnet_names)

    def get_internals(self) -> Symbol:
        """A group of every variable and every node's outputs."""
        return Symbol(self._graph.get_internals()._entries)

    def get_children(self) -> Symbol | None:
        """A group of the inputs of the last nodes, or None for a variable."""
        inputs = [entry for node in dict.fromkeys(node for node, _ in self._graph._entries) for entry in node.inputs]
        return Symbol(inputs) if inputs else None

    def _known(self, ordered: Sequence[Computed], named: Mapping[str, Computed]) -> dict[str, Computed]:
        given = dict(zip(self.list_arguments(), ordered, strict=False), **named)
        return {name: value for name, value in given.items() if value is not None}

    def _shapes(self, ordered: Sequence[object], named: Mapping[str, object]) -> Sequence[Sequence[PartialShape]]:
        known = self._known(ordered, named)
        return self._graph.infer_shape_partial({name: _read_shape(shape) for name, shape in known.items()})

    def infer_shape(self, *ordered: object, **named: object) -> tuple[Computed, ...]:
        """The shapes of the arguments, the outputs and the states; or three times None, if one stays open."""
        found = self._shapes(ordered, named)
        return tuple(found) if all(map(is_known, itertools.chain(*found))) else (None, None, None)

    def infer_shape_partial(self, *ordered: object, **named: object) -> tuple[Computed, ...]:
        """Like `infer_shape`, with 0 for an unknown extent and () for an unknown rank."""
        found = self._shapes(ordered, named)
        return tuple([tuple(extent or 0 for extent in shape or ()) for shape in shapes] for shapes in found)

    def infer_type(self, *ordered: object, **named: object) -> tuple[Computed, ...]:
        """The dtypes of the arguments, the outputs and the states; or three times None, if one stays open."""
        found = [
            [None if d is None else d.type for d in ds] for ds in self._graph.infer_type(self._known(ordered, named))
        ]
        return (None, None, None) if None in itertools.chain(*found) else tuple(found)

    def bind(
        self,
        ctx: object,
        args: Arrays | Sequence[NDArray],
        args_grad: object = None,
        grad_req: object = "write",
        aux_states: Arrays | Sequence[NDArray] | None = None,
        group2ctx: object = None,
        shared_exec: object = None,
    ) -> Executor:
        """An executor that reads these very arrays."""
        return Executor(self._graph, args, aux_states)

    def simple_bind(
        self,
        ctx: object,
        grad_req: object = "write",
        type_dict: Mapping[str, DTypeLike] | None = None,
        stype_dict: object = None,
        group2ctx: object = None,
        **shapes: object,
    ) -> Executor:
        """An executor with arrays of zeros, whose shapes follow from those that are given."""
        with naming("simple_bind"):
            names = self.list_inputs()
            given = {name: _read_shape(shape) for name, shape in shapes.items() if name in names}
            dtypes = variable_dtypes(self._graph, by_name(type_dict, {}, names))
            found = variable_shapes(self._graph, given, names)
        arrays = {name: NDArray(np.zeros(found[name], dtypes[name])) for name in names}
        return Executor(self._graph, arrays, arrays, given)

    def eval(self, ctx: object = None, **args: NDArray) -> list[NDArray]:
        """Bind these arguments, and run once."""
        return Executor(self._graph, args, None, args).forward()

    def save(self, fname: FilePath, remove_amp_cast: bool = True) -> None:
        """Write the graph as symbol JSON."""
        save_symbol(self._graph, fname)

    def tojson(self, remove_amp_cast: bool = True) -> str:
        """The graph as symbol JSON."""
        return symbol_json(self._graph)


_from_table = operators.members(Symbol, "mxnet.symbol")


def __getattr__(name: str) -> Computed:
    return _from_table(name)


def Variable(
    name: str,
    attr: Mapping[str, str] | None = None,
    shape: Sequence[int] | None = None,
    lr_mult: float | None = None,
    wd_mult: float | None = None,
    dtype: DTypeLike | None = None,
    init: object = None,
    stype: object = None,
    **hidden: object,
) -> Symbol:
    """A named input of a graph."""
    with naming("Variable"):
        if not isinstance(name, str):
            raise TypeError(f"name must be a string, not {brief(name)}")
        if unknown := [key for key in hidden if not key.startswith("__")]:
            raise TypeError(f"there is no parameter {listed(unknown)}")
        hints = {key: value for key, value in (("lr_mult", lr_mult), ("wd_mult", wd_mult)) if value is not None}
        attrs = _attrs({"attr": {**(attr or {}), **hidden}, **hints})
        return Symbol([Entry(Node(name, attrs=attrs, shape=_read_shape(shape), dtype=read_dtype(dtype)))])


var = Variable


def Group(symbols: Iterable[Symbol]) -> Symbol:
    """One Symbol with the outputs of several."""
    members = list(symbols)
    if not members or not all(isinstance(member, Symbol) for member in members):
        raise TypeError(f"Group takes a list of Symbols, not {brief(members)}")
    return Symbol(entry for member in members for entry in member._graph._entries)


def load(fname: FilePath) -> Symbol:
    """Read a `-symbol.json` file."""
    return Symbol(load_symbol(fname)._entries)


def load_json(json_str: str) -> Symbol:
    """Read the text of a `-symbol.json` file."""
    return Symbol(load_symbol(io.BytesIO(json_str.encode()))._entries)


def zeros(shape: object, dtype: DTypeLike | None = None, **options: object) -> Computed:
    """Zeros. An extent of 0 is inferred."""
    return Symbol._call("_zeros", shape=_read_shape(shape), dtype=dtype, **options)


def ones(shape: object, dtype: DTypeLike | None = None, **options: object) -> Computed:
    """Ones. An extent of 0 is inferred."""
    return Symbol._call("_ones", shape=_read_shape(shape), dtype=dtype, **options)


def full(shape: object, val: float, dtype: DTypeLike | None = None, **options: object) -> Computed:
    """One value. An extent of 0 is inferred."""
    return Symbol._call("_full", shape=_read_shape(shape), value=val, dtype=dtype, **options)


def arange(*args: object, **keywords: object) -> Computed:
    """Values from `start` to `stop`, or from 0 to the only bound."""
    return Symbol._call("_arange", *args, **keywords)
