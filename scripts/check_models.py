"""Run every model in some folders through `load_model`, and compare its outputs with those recorded from MXNet.

A folder may hold models of two forms:
  NAME/          a checkpoint or its archive, and io.npz with the arrays in:INPUT and out:NUMBER
  NAME.json.gz   a graph with a recipe for its values and a sample of its outputs; see docs/mxnet-models.md

example:
  python scripts/check_models.py tests/data/models
"""

import argparse
import gzip
import json
import math
import re
import sys
import tempfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

import mxops

TOLERANCE = 1e-4  # of an output's largest value
GRAPH, WEIGHTS = "model-symbol.json", "model-0000.params"


class Recorded(NamedTuple):
    """An output. Its `values` are evenly spaced through its items, from the first to the last."""

    shape: Sequence[int]
    dtype: str
    values: Sequence[float] = ()

    @classmethod
    def whole(cls, output: np.ndarray) -> "Recorded":
        return cls(output.shape, output.dtype.name, output.ravel())

    def error(self, output: np.ndarray) -> float:
        if (output.shape, output.dtype) != (tuple(self.shape), self.dtype):
            return math.inf
        wanted = np.asarray(self.values, np.float64)
        found = output.ravel()[np.linspace(0, output.size - 1, len(wanted)).astype(np.int64)]
        with np.errstate(all="ignore"):
            gaps = np.abs(found - wanted) / np.abs(wanted).max(initial=0, where=np.isfinite(wanted))
        gaps[(found == wanted) | (np.isnan(found) & np.isnan(wanted))] = 0
        return float(np.where(np.isnan(gaps), math.inf, gaps).max(initial=0))


class Case(NamedTuple):
    model: mxops.Model
    inputs: dict[str, np.ndarray]
    recorded: Sequence[Recorded]

    def error(self, outputs: Sequence[np.ndarray]) -> float:
        return max(wanted.error(np.asarray(output)) for output, wanted in zip(outputs, self.recorded, strict=True))


def _trained_case(folder: Path) -> Case:
    with np.load(folder / "io.npz") as io:
        inputs = {key.removeprefix("in:"): io[key] for key in io if key.startswith("in:")}
        outputs = [io[f"out:{number}"] for number in range(sum(key.startswith("out:") for key in io))]
    return Case(mxops.load_model(folder), inputs, [Recorded.whole(y) for y in outputs])


def seeded(name: str, shape: Sequence[int], dtype: str, low: float, high: float, is_whole: bool) -> np.ndarray:
    unit = np.random.default_rng(zlib.crc32(name.encode())).random(shape, np.float32)
    spread = unit * np.float32(high - low) + np.float32(low)
    return (np.floor(spread) if is_whole else spread).astype(dtype, copy=False)


def _seeded_case(path: Path) -> Case:
    model = json.loads(gzip.decompress(path.read_bytes()))
    weights = {name: seeded(name, *recipe) for name, recipe in model["variables"].items()}
    inputs = {name: weights.pop(name) for name in model["inputs"]}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, GRAPH).write_text(json.dumps(model["graph"]), "utf-8")
        mxops.save_params(Path(folder, WEIGHTS), weights)
        loaded = mxops.load_model(Path(folder, GRAPH), Path(folder, WEIGHTS))
    return Case(loaded, inputs, [Recorded(**output) for output in model["outputs"]])


def models_in(folder: Path) -> list[Path]:
    return sorted([*folder.glob("*.json.gz"), *(io.parent for io in folder.glob("*/io.npz"))])


def read_case(path: Path) -> Case:
    return _trained_case(path) if path.is_dir() else _seeded_case(path)


def _exported_error(case: Case) -> tuple[float, str]:
    """With fixed extents against MXNet, and then with free ones against mxops, on inputs of other shapes."""
    import onnx_trials

    fixed = {name: case.inputs[name] for name in case.model.input_names}
    error = case.error(onnx_trials.exported_outputs(case.model, {name: x.shape for name, x in fixed.items()}, fixed))
    shapes, inputs = onnx_trials.resized(case.model, fixed)
    outputs = [np.asarray(y) for y in case.model(inputs)]
    # An output with no recorded values depends on near ties.
    wanted = [
        Recorded.whole(y) if len(known.values) else Recorded(y.shape, y.dtype.name)
        for y, known in zip(outputs, case.recorded, strict=True)
    ]
    free = Case(case.model, inputs, wanted).error(onnx_trials.exported_outputs(case.model, shapes, inputs))
    return max(error, free), f" with {' '.join(map(str, shapes.values()))}"


def verdict(path: Path, *, exports: bool = False, freezes: bool = False) -> tuple[str, str]:
    """One word, and its details."""
    try:
        case = read_case(path)
        predict = case.model.freeze() if freezes else case.model
        error, note = _exported_error(case) if exports else (case.error(predict(case.inputs)), "")
    except (OSError, EOFError, ValueError, TypeError, LookupError) as problem:
        missing = re.findall(r"(?m)lacks the operators? ([^;\n]*)$|^  (.*), at ", str(problem))
        return (
            ("lacks", ", ".join(map("".join, missing)))
            if missing
            else ("FAILED", f"{type(problem).__name__}: {problem}")
        )
    return "agrees" if error <= TOLERANCE else "FAILED", f"error {error:.1e}{note}"


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status is 1 if a model whose operators are all there does not agree."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--only", default="", metavar="TEXT", help="the models whose names contain this")
    ways = parser.add_mutually_exclusive_group()
    ways.add_argument("--onnx", action="store_true", help="export each, check the file, and run it in ONNX Runtime")
    ways.add_argument("--frozen", action="store_true", help="freeze each first")
    options = parser.parse_args(arguments)
    paths = []
    for folder in options.folders:
        found = models_in(folder)
        paths += [path for path in found if options.only in path.name]
        if not found:
            parser.error(f"no model in {folder}")
    words = []
    for path in paths:
        word, details = verdict(path, exports=options.onnx, freezes=options.frozen)
        print(f"{path.name.removesuffix('.json.gz'):40} {word:8} {details}", flush=True)
        words.append(word)
    print(f"{words.count('agrees')} of {len(words)} models agree with MXNet, and {words.count('FAILED')} failed")
    return int("FAILED" in words)


if __name__ == "__main__":
    sys.exit(main())
