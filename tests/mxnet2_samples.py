"""What scripts/export_mxnet2_samples.py recorded."""

import functools
import gzip
import json
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.testing import assert_allclose

import mxops
from mxops.graph.nodes import topological_order
from mxops.ops.numpy_mode.entries import MEANINGS

DATA = Path(__file__).parent / "data" / "mxnet2"
MODELS = ["attention", "convolutional", "recurrent"]


class Case(NamedTuple):
    label: str
    model: mxops.Model
    inputs: dict
    expected: list

    def __str__(self):
        return self.label

    def check(self, results):
        for got, want in zip(results, self.expected, strict=True):
            tolerance = {"float16": 1e-3, "float32": 1e-5, "float64": 1e-7}.get(want.dtype.name, 0)
            assert (got.shape, got.dtype) == (want.shape, want.dtype), self.label
            assert_allclose(got, want, rtol=tolerance, atol=tolerance, err_msg=self.label)


def _read(name):
    sample = json.loads(gzip.decompress((DATA / f"{name}.json.gz").read_bytes()))
    batches = [[[np.array(values, dtype) for dtype, values in group] for group in batch] for batch in sample["batches"]]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model-symbol.json")
        path.write_text(sample["symbol"])
        loaded = mxops.load_model(path, DATA / f"{name}-0000.params") if name in MODELS else mxops.load_symbol(path)
    return loaded, sample["labels"], batches


@functools.cache
def model_cases():
    """Each model on the batch that it was exported with, and then on one of another shape."""
    return [
        Case(f"{name}-{inputs[0].shape}", model, {"data": inputs[0]}, outputs)
        for name in MODELS
        for model, _, batches in [_read(name)]
        for inputs, outputs in batches
    ]


@functools.cache
def expression_cases():
    """Each expression as a model without weights."""
    symbol, labels, ((inputs, outputs),) = _read("expressions")
    arrays = {f"data{position}": array for position, array in enumerate(inputs)}
    parts = [symbol[position] for position in range(len(symbol))]
    return [
        Case(label, mxops.Model(part, {}), {name: arrays[name] for name in part.list_arguments()}, [output])
        for label, part, output in zip(labels, parts, outputs, strict=True)
    ]


def numpy_mode_calls(symbol):
    return [node for node in topological_order(symbol._entries) if node.op in MEANINGS]


def numpy_mode_operators():
    """Those that some sample calls."""
    return {node.op for case in (*expression_cases(), *model_cases()) for node in numpy_mode_calls(case.model.symbol)}
