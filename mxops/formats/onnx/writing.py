"""Values as an ONNX model. Only what the outputs depend on is written."""

from collections.abc import Iterable, Sequence

import onnx

from mxops._version import __version__
from mxops.formats.onnx.values import OPSET, Call, Value, op, type_code

# The oldest that has the opset, so that the most runtimes load it.
_IR_VERSION = 8


def _calls_behind(outputs: Iterable[Value]) -> list[Call]:
    calls: set[Call] = set()
    waiting = list(outputs)
    while waiting:
        if (call := waiting.pop().call) and call not in calls:
            calls.add(call)
            waiting += filter(None, call.inputs)
    return sorted(calls, key=lambda call: call.age)


class _Names(dict[Value, str]):
    """A name that is taken gets a number."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}

    def give(self, value: Value, stem: str) -> str:
        name = stem
        while name in self._counts:
            self._counts[stem] += 1
            name = f"{stem}_{self._counts[stem]}"
        self._counts[name], self[value] = 0, name
        return name

    def __missing__(self, value: Value) -> str:
        return self.give(value, value.name or (value.call.kind if value.call else "constant"))


def _declared(value: Value, name: str) -> onnx.ValueInfoProto:
    if value.shape is None:
        raise ValueError(f"this model cannot be exported, since the rank of {name} depends on a free extent")
    extents = [f"{name}_{axis}" if extent is None else extent for axis, extent in enumerate(value.shape)]
    return onnx.helper.make_tensor_value_info(name, type_code(value.dtype), extents)


def serialized(
    inputs: Sequence[Value], outputs: Sequence[Value], output_names: Sequence[str]
) -> tuple[bytes, dict[str, Value]]:
    """The file, and the outputs by the names that they have there."""
    model = onnx.ModelProto(ir_version=_IR_VERSION, producer_name="mxops", producer_version=__version__)
    model.opset_import.add(domain="", version=OPSET)
    graph, names, results = model.graph, _Names(), []
    graph.name = "model"
    graph.input.extend(_declared(value, names[value]) for value in inputs)
    for value, name in zip(outputs, output_names, strict=True):
        can_take_the_name = value not in names if value.call else names.get(value) == name and value not in results
        result = value if can_take_the_name else op("Identity", value)
        graph.output.append(_declared(value, names.get(result) or names.give(result, name)))
        results.append(result)
    calls = _calls_behind(results)
    constants = {x: x.items for call in calls for x in call.inputs if x and x.items is not None}
    if (size := sum(items.nbytes for items in constants.values())) >= onnx.checker.MAXIMUM_PROTOBUF:
        raise ValueError(f"the weights take {size / 2**30:.1f} GiB, and an ONNX file holds less than 2")
    for call in calls:
        sources, targets = [names[x] if x else "" for x in call.inputs], [names[y] for y in call.outputs]
        attributes = [onnx.helper.make_attribute(name, value) for name, value in call.attributes.items()]
        graph.node.add(op_type=call.kind, input=sources, output=targets, name=targets[0], attribute=attributes)
    for value, items in constants.items():
        graph.initializer.append(onnx.numpy_helper.from_array(items, names[value]))
    return model.SerializeToString(), {info.name: y for info, y in zip(graph.output, outputs, strict=True)}
