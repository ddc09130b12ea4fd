"""`mxops export`."""

import argparse
import importlib
import importlib.util
import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from mxops.base.types import Array
from mxops.cli.arguments import AddParser, add_model, add_shapes, by_input, checked_target, open_model
from mxops.export import Port, exported
from mxops.formats.terminal import in_columns, printable
from mxops.graph.examples import working_shapes
from mxops.graph.inference import FlatGraph
from mxops.graph.passes.prediction import for_prediction
from mxops.model import Model

_DEFAULT_TARGET = Path("model.onnx")
# Of an output's largest value.
_TOLERANCE = 1e-4


def _sample(model: Model, inputs: Mapping[str, Port]) -> dict[str, Array]:
    """Items from 1 to 2, which also serve as indices and as lengths."""
    graph = FlatGraph(for_prediction(model.symbol._entries))
    if any(call.node.op.always_draws for call in graph.calls):
        raise ValueError("the model draws random numbers")
    given = {name: x.shape for name, x in {**model.params, **inputs}.items() if name in graph.arguments}
    if (shapes := working_shapes(graph, given, list(inputs))) is None:
        raise ValueError("no sizes were found that suit the free extents")
    rng = np.random.default_rng(0)
    return {name: np.asarray(rng.uniform(1, 2, shapes[name]), x.dtype) for name, x in inputs.items()}


def _difference(found: Array, wanted: Array) -> float:
    """As a share of the largest value."""
    if found.shape != wanted.shape:
        return np.inf
    differs = (found != wanted) & ~(np.isnan(found) & np.isnan(wanted))
    with np.errstate(all="ignore"):
        found, wanted = found.astype(np.float64), wanted.astype(np.float64)
        gaps = np.abs(found - wanted)[differs] / np.abs(wanted).max(initial=0, where=np.isfinite(wanted))
    return float(np.where(np.isnan(gaps), np.inf, gaps).max(initial=0))


def _compare(model: Model, path: Path, inputs: Mapping[str, Port]) -> None:
    runtime = importlib.import_module("onnxruntime")
    runtime.set_default_logger_severity(4)  # its errors are raised too
    try:
        sample = _sample(model, inputs)
        wanted = model(sample)
        found = runtime.InferenceSession(path, providers=["CPUExecutionProvider"]).run(None, sample)
    except Exception as error:  # ONNX Runtime's errors have no narrower base
        warnings.warn(f"it was not compared in ONNX Runtime: {error}", stacklevel=1)
        return
    difference = max(_difference(y, np.asarray(z)) for y, z in zip(found, wanted, strict=True))
    print(f"On a sample, ONNX Runtime differs from mxops by {difference:.1e} of an output's largest value.")
    if difference > _TOLERANCE:
        warnings.warn("that is more than float32 rounding, unless the model ranks nearly equal scores", stacklevel=1)


def _rows(role: str, ports: Mapping[str, Port]) -> list[list[str]]:
    return [[role, name, str(port.shape).replace("None", "N"), str(port.dtype)] for name, port in ports.items()]


def _export(options: argparse.Namespace) -> None:
    target = checked_target(options.output, _DEFAULT_TARGET, [options.params or options.model])
    model = open_model(options)
    shapes, dtypes = by_input(options.shapes, model.input_names), by_input(options.dtypes, model.input_names)
    inputs, outputs = exported(model, target, shapes, dtypes)
    rows = [*_rows("input", inputs), *_rows("output", outputs)]
    print(printable(f"wrote {target}"), *(f"  {line}" for line in in_columns(rows)), sep="\n", flush=True)
    if importlib.util.find_spec("onnxruntime"):
        _compare(model, target, inputs)
    else:
        print("With onnxruntime installed, the file is also run and compared with mxops.")


def _named_dtype(text: str) -> tuple[str | None, str]:
    name, _, dtype = text.rpartition("=")
    return name or None, dtype


def add_to(add_parser: AddParser) -> None:
    parser = add_parser("export", help="write a model as ONNX, and compare it in ONNX Runtime")
    add_model(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="ONNX", help=f"default: {_DEFAULT_TARGET}")
    add_shapes(parser)
    parser.add_argument(
        "--dtype",
        dest="dtypes",
        type=_named_dtype,
        action="append",
        default=[],
        metavar="[NAME=]DTYPE",
        help="an input's dtype, such as tokens=int64; default: that of the weights, and float32 for indices",
    )
    parser.set_defaults(run=_export)
