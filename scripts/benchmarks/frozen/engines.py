"""How each library loads a model from a folder of `exports.py`, and predicts with it.

Every worker imports this, so at the top it imports only NumPy.
"""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from benchmarks.array_files import load_arrays
from benchmarks.workload import Function, Staged, Workload, spelled

# A model's folder has these two, and a folder for each batch size with the rest.
GRAPH, WEIGHTS = "model-symbol.json", "model-0000.params"
EXPORT, INPUTS, EXPECTED, FACTS = "model.onnx", "inputs", "expected", "facts.json"

# What a frozen model may differ by, as a share of an output's largest value.
BOUND = 1e-4

Predict = Callable[..., Sequence[Any]]


def _threads() -> int:
    return int(os.environ["OMP_NUM_THREADS"])


def _mxops(mxops: ModuleType, folder: Path, inputs: dict[str, Any]) -> Predict:
    frozen = mxops.load_model(folder.parent / GRAPH, folder.parent / WEIGHTS).freeze()
    return lambda: frozen(inputs)


def _onnxruntime(onnxruntime: ModuleType, folder: Path, inputs: dict[str, Any]) -> Predict:
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = _threads()
    session = onnxruntime.InferenceSession(folder / EXPORT, settings, providers=["CPUExecutionProvider"])
    return lambda: session.run(None, inputs)


def _openvino(openvino: ModuleType, folder: Path, inputs: dict[str, Any]) -> Predict:
    # Left alone, it computes in bfloat16 where the processor has that.
    settings = {"INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": _threads()}
    request = openvino.Core().compile_model(folder / EXPORT, "CPU", settings).create_infer_request()
    return lambda: request.infer(inputs, share_inputs=True).to_tuple()


def _mxnet(mx: ModuleType, folder: Path, inputs: dict[str, Any]) -> Predict:
    os.environ["MXNET_SUBGRAPH_BACKEND"] = "NONE"  # its fusion gives wrong results for some models
    symbol, weights, states = mx.model.load_checkpoint(str(folder.parent / "model"), 0)
    shapes = {name: x.shape for name, x in {**weights, **inputs}.items()}
    executor = symbol.simple_bind(mx.cpu(), "null", {name: x.dtype for name, x in inputs.items()}, **shapes)
    executor.copy_params_from(weights, states)

    def predict() -> Sequence[Any]:
        outputs = executor.forward(**inputs)
        mx.nd.waitall()
        return outputs

    return predict


def _staged(load: Callable[[ModuleType, Path, dict[str, Any]], Predict]) -> Staged:
    def stage(module: ModuleType, folder: str, *arrays: Any) -> tuple[Function, Sequence[Any]]:
        facts = json.loads(Path(folder, FACTS).read_text("utf-8"))
        predict = load(module, Path(folder), dict(zip(facts["inputs"], arrays, strict=True)))

        def checked_outputs(_module: ModuleType) -> list[Any]:
            outputs = predict()
            return [outputs[number] for number in facts["checked"]]

        return checked_outputs, ()

    return Staged(stage)


# Each row is this with a name and inputs of its own. The referee only reads what the plain model gave.
PREDICTION = Workload(
    "prediction",
    lambda _make: (),
    spelled(
        numpy=_staged(lambda _numpy, folder, _inputs: lambda: load_arrays(folder / EXPECTED)),
        mxops=_staged(_mxops),
        onnxruntime=_staged(_onnxruntime),
        openvino=_staged(_openvino),
        mxnet=_staged(_mxnet),
    ),
    tolerance=BOUND / float(np.finfo(np.float32).eps),
    bytes_read=None,
    pattern="prediction",
)
