"""From one formula to a table entry. Inference, the plan, the gradient and the lowering of a graph all read it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias, cast

from mxops.base.dtypes import REALS, DTypes
from mxops.base.params import OwnParams, Params
from mxops.base.shapes import Extents, ShapeRule, Shapes, shape_rule
from mxops.base.types import DType
from mxops.base.views import View
from mxops.core.definition import ZERO_GRADIENT, Definition, Gradient, Role, reshaped_view
from mxops.core.gradients.formula import F, Value, apply_for_all, pulled_back
from mxops.core.gradients.recipe import plan_values
from mxops.core.operator import Operator
from mxops.core.table import register
from mxops.kernels.steps import Plan
from mxops.ops.numpy_mode.promotion import FLOAT32, NUMBERS, TypingRule, moved
from mxops.ops.numpy_mode.sketches import Sketch, Step, UndecidedError, replayed

# formula(params, *inputs)
Formula: TypeAlias = Callable[..., Sketch | list[Sketch]]
PAIR = ("lhs", "rhs")


def numbered(params: OwnParams) -> tuple[str, ...]:
    return tuple(f"arg{position}" for position in range(params.num_args))


def _call(step: Step, inputs: list[Value]) -> list[Value]:
    return apply_for_all(step.op, *inputs, **vars(step.params))


@dataclass(frozen=True)
class Meaning:
    formula: Formula
    typing: TypingRule
    # The position of the input, if any, that steers. It is never cast.
    index: int | None

    def _outputs(self, params: Params, inputs: Sequence[Sketch]) -> list[Sketch]:
        found = self.formula(params, *inputs)
        return found if isinstance(found, list) else [found]

    def results(self, params: Params, inputs: Sequence[Sketch]) -> list[Sketch]:
        operands, result = self.typing(params, *(each.dtype for at, each in enumerate(inputs) if at != self.index))
        ready = [each if at == self.index else each.astype(operands) for at, each in enumerate(inputs)]
        return [each.astype(result) for each in self._outputs(params, ready)]

    def shapes(self, params: Params, *shapes: Extents) -> Shapes:
        """Every formula takes float32, and no shape depends on a dtype."""
        try:
            return [each.shape for each in self._outputs(params, [Sketch(shape, FLOAT32) for shape in shapes])]
        except UndecidedError:
            return [None]

    def dtypes(self, op: Definition, params: Params, inputs: DTypes, outputs: DTypes) -> tuple[DTypes, DTypes]:
        for position, (name, dtype) in enumerate(zip(op.inputs_for(params), inputs, strict=True)):
            op.own_dtypes.get(position, NUMBERS).require(dtype, name)
        data = [dtype for at, dtype in enumerate(inputs) if at != self.index]
        if any(dtype is None for dtype in data):
            return inputs, outputs
        return inputs, [self.typing(params, *cast("list[DType]", data)).result] * len(outputs)

    def _values(self, params: Params, values: Sequence[Value]) -> list[Value]:
        inputs = {Sketch(value.shape, value.dtype): value for value in values}
        return replayed(self.results(params, list(inputs)), inputs, _call)

    def plan(self, params: Params, inputs: Sequence[View], outputs: Sequence[View | None]) -> Plan:
        found = self._values(params, [Value(view.shape, view.dtype, view) for view in inputs])
        return plan_values([(value, out) for value, out in zip(found, outputs, strict=True) if out and out.size])

    def gradient(self, params: Params, heads: Sequence[Value], inputs: Sequence[Value]) -> list[Value | None]:
        sources = [F.identity(value) for value in inputs]
        seeds = list(zip(self._values(params, sources), heads, strict=True))
        # Integers and bools are constants here, even where they are promoted.
        varying = [each for at, each in enumerate(sources) if at != self.index and each.dtype.kind == "f"]
        found = dict(zip(varying, pulled_back(seeds, varying), strict=True))
        return list(map(found.get, sources))


MEANINGS: dict[Definition, Meaning] = {}


def define(
    names: str,
    formula: Formula,
    typing: TypingRule = moved,
    params: type[Params] = Params,
    *,
    inputs: tuple[str, ...] | Callable[[OwnParams], tuple[str, ...]] = ("data",),
    outputs: int | Callable[[OwnParams], int] = 1,
    index: int | None = None,
    shapes: ShapeRule | None = None,
    is_flat: bool = False,
    only_reshapes: bool = False,
) -> None:
    """List an operator under its name and aliases. One that `is_flat` has the gradient zero.

    A formula tells only the outputs' shapes. With a rule in `shapes`, a model's input can be found from its weights.
    """
    meaning = Meaning(formula, typing, index)

    def plan(params: Params, *views: View) -> Plan:
        count = op.outputs_for(params)
        return meaning.plan(params, views[:-count], views[-count:])

    def gradient(params: Params, *values: Value) -> list[Value | None]:
        count = op.outputs_for(params)
        return meaning.gradient(params, values[:count], values[count:-count])

    name, *aliases = names.split()
    op: Operator = Operator(
        name=name,
        aliases=tuple(aliases),
        params=params,
        inputs=inputs,
        outputs=outputs,
        roles={} if index is None else {index: Role("index", REALS)},
        shapes=shapes or shape_rule(meaning.shapes),
        dtypes=meaning.dtypes,
        gradient=ZERO_GRADIENT if is_flat else Gradient(gradient, inputs="all"),
        plan=None if only_reshapes else plan,
        view=reshaped_view if only_reshapes else None,
        returns_view=only_reshapes,
        takes_strides=not only_reshapes,
    )
    MEANINGS[register(op)] = meaning
