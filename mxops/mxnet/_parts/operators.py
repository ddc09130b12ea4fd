"""The operator table as `mx.nd` and `mx.sym` show it: functions, methods and operator signs."""

from __future__ import annotations

import numbers
import re
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, ClassVar, NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import DTypeLike

from mxops.base.errors import listed, naming
from mxops.base.params import Params
from mxops.core.operator import Operator
from mxops.core.table import find_op, get_op
from mxops.mxnet._parts import unserved

# An NDArray, a list of them or a Symbol: the operator and its parameters decide.
Computed: TypeAlias = Any

# The table does not list the parameters of these in MXNet's order, so they are taken by keyword only.
_OTHER_ORDER = re.compile(
    r"BatchNorm|[cC]onvolution|^Pooling|^LRN$|^RNN$|^SequenceMask$|^SpatialTransformer$|MultiBoxDetection"
    r"|gemm$|_update|_assign_scalar$|^_linspace$"
)
_FAMILIES = {
    "contrib": ("_contrib_",),
    "image": ("_image_",),
    "linalg": ("_linalg_",),
    "random": ("_random_", "_sample_", "_"),
    "op": ("",),
    "_internal": ("",),
}


class Forms(NamedTuple):
    """The operators behind a function of two operands, under the names from which MXNet names their nodes."""

    broadcast: str
    same_shape: str
    scalar_right: str
    scalar_left: str


BINARY = {
    "add": Forms("broadcast_add", "_Plus", "_PlusScalar", "_PlusScalar"),
    "subtract": Forms("broadcast_sub", "_Minus", "_MinusScalar", "_RMinusScalar"),
    "multiply": Forms("broadcast_mul", "_Mul", "_MulScalar", "_MulScalar"),
    "divide": Forms("broadcast_div", "_Div", "_DivScalar", "_RDivScalar"),
    "modulo": Forms("broadcast_mod", "_Mod", "_ModScalar", "_RModScalar"),
    "power": Forms("broadcast_power", "_Power", "_PowerScalar", "_RPowerScalar"),
    **{
        name.lower(): Forms(f"broadcast_{name.lower()}", f"_{name}", f"_{name}Scalar", f"_{name}Scalar")
        for name in ("Maximum", "Minimum", "Hypot")
    },
    **{
        name: Forms(f"broadcast_{name}", f"_{name}", f"_{name}_scalar", f"_{mirror}_scalar")
        for pair in [("greater", "lesser"), ("greater_equal", "lesser_equal")]
        + [(name, name) for name in ("equal", "not_equal", "logical_and", "logical_or", "logical_xor")]
        for name, mirror in (pair, pair[::-1])
    },
}
BINARY |= {"true_divide": BINARY["divide"], "pow": BINARY["power"]}


def _sign(name: str, *, reflected: bool = False) -> Callable[[Tensor, object], Computed]:
    def method(self: Tensor, other: object) -> Computed:
        if name in ("equal", "not_equal") and not isinstance(other, type(self) | numbers.Real):
            return NotImplemented
        return self._binary(name, other, self) if reflected else self._binary(name, self, other)

    return method


class Tensor(unserved.Partial):
    """What NDArray and Symbol share. Every operator is also a method, with the tensor as its first input."""

    __slots__ = ()
    _broadcasts: ClassVar[bool]
    # The keywords of a call that are neither inputs nor parameters.
    _options: ClassVar[tuple[str, ...]]
    # Makes `np.float32(2) * self` come here.
    __array_priority__ = 1000.0

    @classmethod
    def _apply(
        cls, op: Operator, params: Params, inputs: Sequence[Computed], spelling: str, options: dict[str, Computed]
    ) -> Computed:
        """An input that was not given is None."""
        raise NotImplementedError

    @classmethod
    def _call(cls, name: str, /, *args: object, **keywords: object) -> Computed:
        return _function(cls, get_op(name), name)(*args, **keywords)

    @classmethod
    def _binary(cls, name: str, lhs: object, rhs: object) -> Computed:
        forms = BINARY[name]
        if isinstance(lhs, cls) and isinstance(rhs, cls):
            return cls._call(forms.broadcast if cls._broadcasts else forms.same_shape, lhs, rhs)
        if isinstance(lhs, cls) and isinstance(rhs, numbers.Real):
            return cls._call(forms.scalar_right, lhs, scalar=rhs)
        if isinstance(rhs, cls) and isinstance(lhs, numbers.Real):
            return cls._call(forms.scalar_left, rhs, scalar=lhs)
        kinds = f"{type(lhs).__name__} and {type(rhs).__name__}"
        raise TypeError(f"{name} takes two {cls.__name__}s, or one and a number, not {kinds}")

    def __getattr__(self, name: str) -> Computed:
        if name.startswith("_") or not name.islower() or not find_op(name):
            return super().__getattr__(name)
        return lambda *args, **keywords: self._call(name, self, *args, **keywords)

    def __neg__(self) -> Computed:
        return self._binary("multiply", self, -1)

    def __abs__(self) -> Computed:
        return self._call("abs", self)

    __add__, __radd__ = _sign("add"), _sign("add", reflected=True)
    __sub__, __rsub__ = _sign("subtract"), _sign("subtract", reflected=True)
    __mul__, __rmul__ = _sign("multiply"), _sign("multiply", reflected=True)
    __truediv__, __rtruediv__ = _sign("divide"), _sign("divide", reflected=True)
    __mod__, __rmod__ = _sign("modulo"), _sign("modulo", reflected=True)
    __pow__, __rpow__ = _sign("power"), _sign("power", reflected=True)
    __gt__, __ge__, __lt__, __le__ = map(_sign, ("greater", "greater_equal", "lesser", "lesser_equal"))
    __eq__, __ne__ = _sign("equal"), _sign("not_equal")
    __hash__ = object.__hash__


def _read_call(
    kind: type[Tensor], op: Operator, args: Sequence[object], keywords: dict[str, object]
) -> tuple[Params, list[object]]:
    """The parameters, and the inputs in order. Positional inputs come before positional parameters."""
    fields = op.params.__dataclass_fields__
    if callable(op.inputs):
        count = next((at for at, value in enumerate(args) if not isinstance(value, kind | None)), len(args))
    else:
        count = len(op.inputs)
    inputs, values = list(args[:count]), args[count:]
    named = {key: value for key, value in keywords.items() if isinstance(value, kind)}
    attrs = {key: value for key, value in keywords.items() if key not in named and (value is not None or key in fields)}

    order = [] if _OTHER_ORDER.search(op.name) else [key for key in fields if key not in ("seed", "num_args")]
    if op.always_draws and "ctx" in order:
        del order[order.index("ctx") :]  # a sampler's two spellings differ from here on
    if len(values) > len(order) or not attrs.keys().isdisjoint(order[: len(values)]):
        raise TypeError(f"its inputs must be {kind.__name__}s; give each of its parameters once, by keyword")
    attrs.update(zip(order, values, strict=False))
    attrs.pop("ctx", None)
    if (dtype := attrs.pop("dtype", None)) is not None:
        attrs["dtype"] = np.dtype(cast(DTypeLike, dtype))
    if attrs and not fields:
        raise TypeError(f"it has no parameters, and its inputs must be {kind.__name__}s; got {listed(attrs)}")
    params = op.params_for(attrs, [*inputs, *named.values()])

    names = op.inputs_for(params)
    if "num_args" in fields and not named.keys() <= set(names):
        inputs, named = [*inputs, *named.values()], {}
    inputs += [named.pop(name, None) for name in names[len(inputs) :]]
    if named or any(value is not None for value in inputs[len(names) :]):
        raise TypeError(f"its inputs are {listed(names)}, but it got {listed(named) or len(inputs)} besides")
    for name, value in zip(names, inputs, strict=False):
        if not isinstance(value, kind | None):
            raise TypeError(f"{name} must be of type {kind.__name__}, not {type(value).__name__}")
    return params, inputs[: len(names)]


def _function(kind: type[Tensor], op: Operator, spelling: str) -> Callable[..., Computed]:
    def function(*args: object, **keywords: object) -> Computed:
        options = {key: value for key in kind._options if (value := keywords.pop(key, None)) is not None}
        with naming(spelling):
            params, inputs = _read_call(kind, op, args, keywords)
        return kind._apply(op, params, inputs, spelling, options)

    function.__name__ = function.__qualname__ = spelling
    function.__doc__ = f"The operator {op.name}; see docs/operators.md."
    return function


def members(kind: type[Tensor], owner: str) -> Callable[[str], object]:
    """The `__getattr__` of `mx.nd` or `mx.sym`."""

    def operator(name: str, prefixes: Sequence[str]) -> Callable[..., Computed] | None:
        if name == "exponential":
            return None  # `random.exponential` takes a scale, where the operator takes a rate
        op = next(filter(None, (find_op(prefix + name) for prefix in prefixes)), None)
        return _function(kind, op, name) if op else None

    def find(name: str) -> ModuleType | Callable[..., Computed] | None:
        if name in _FAMILIES:
            return unserved.namespace(f"{owner}.{name}", lambda member: operator(member, _FAMILIES[name]))
        if name in BINARY:
            return lambda lhs, rhs: kind._binary(name, lhs, rhs)
        return operator(name, [""])

    return unserved.lookup(owner, find)
