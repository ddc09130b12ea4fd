"""The rows of the group. Each model's files, export, inputs and plain results are made once, and kept in a folder."""

import dataclasses
import functools
import json
import re
import shutil
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

import check_models
import mxops
from benchmarks.array_files import load_arrays, save_values
from benchmarks.frozen import networks
from benchmarks.frozen.engines import EXPECTED, EXPORT, FACTS, GRAPH, INPUTS, PREDICTION, WEIGHTS
from benchmarks.workload import Workload
from onnx_trials import takes

Arrays = dict[str, np.ndarray]

_EXPORTER = Path(mxops.__file__).parent / "formats" / "onnx"


def _at_batch(model: mxops.Model, inputs: Arrays, batch: int) -> Arrays:
    """Items drawn from the given ones. The batch is the shorter of the first two axes that is free in all inputs."""

    def shapes(axis: int, extent: int) -> dict[str, tuple[int, ...]]:
        return {name: (*x.shape[:axis], extent, *x.shape[axis + 1 :]) for name, x in inputs.items()}

    found = []
    for axis in range(min(2, *(x.ndim for x in inputs.values()))):
        extent, *others = {x.shape[axis] for x in inputs.values()}
        if not others and ((axis, extent) == (0, batch) or takes(model, shapes(axis, extent + 1))):
            found.append((extent, axis))
    if not found:
        raise ValueError(f"it takes no batch of {batch}")
    rng = np.random.default_rng(0)
    return {name: rng.choice(inputs[name].ravel(), shape) for name, shape in shapes(min(found)[1], batch).items()}


class Source:
    """A model as check_models.py reads it, or with no path one of `networks.py`."""

    def __init__(self, name: str, path: Path | None, cache: Path) -> None:
        self.name, self.path = name, path
        origin = path or Path(networks.__file__)
        stamp = 0
        for file in [*(sorted(origin.rglob("*")) if origin.is_dir() else [origin]), *sorted(_EXPORTER.rglob("*.py"))]:
            stamp = zlib.crc32(file.read_bytes(), stamp) if file.is_file() else stamp
        self.folder = cache.resolve() / f"{name}-{stamp:08x}"

    @functools.cached_property
    def _loaded(self) -> tuple[mxops.Model, Arrays, list[int]]:
        """With the outputs that can be checked. Those with no recorded values depend on near ties."""
        if self.path is None:
            model, inputs = networks.NETWORKS[self.name]()
            return model, inputs, list(range(len(model.symbol.list_outputs())))
        model, inputs, recorded = check_models.read_case(self.path)
        checked = [number for number, output in enumerate(recorded) if len(output.values)]
        return model, {name: inputs[name] for name in model.input_names}, checked

    def _write(self, folder: Path, batch: int) -> None:
        model, sample, checked = self._loaded
        inputs, states = _at_batch(model, sample, batch), model.symbol.list_auxiliary_states()
        shutil.rmtree(folder, ignore_errors=True)  # what an interrupted run left
        folder.mkdir(parents=True)
        shapes, dtypes = ({name: getattr(x, key) for name, x in inputs.items()} for key in ("shape", "dtype"))
        mxops.export_onnx(model, folder / EXPORT, shapes, dtypes=dtypes)
        if not (self.folder / WEIGHTS).exists():
            model.symbol.save(self.folder / GRAPH)
            stored = {f"{'aux' if name in states else 'arg'}:{name}": x for name, x in model.params.items()}
            mxops.save_params(self.folder / WEIGHTS, stored)
        save_values(folder / INPUTS, list(inputs.values()))
        save_values(folder / EXPECTED, model(inputs))
        (folder / FACTS).write_text(json.dumps({"inputs": list(inputs), "checked": checked}), "utf-8")

    def workload(self, batch: int) -> Workload:
        folder = self.folder / f"batch-{batch}"
        if not (folder / FACTS).exists():
            self._write(folder, batch)
        inputs = [str(folder), *load_arrays(folder / INPUTS)]
        return dataclasses.replace(PREDICTION, name=f"{self.name}, batch {batch}", inputs=lambda _make: inputs)


def select_models(folders: Iterable[Path], patterns: Sequence[str]) -> Mapping[str, Path | None]:
    """By name, those that some pattern matches; with no patterns, all."""
    models: dict[str, Path | None] = dict.fromkeys(networks.NETWORKS)
    for folder in folders:
        if not (paths := check_models.models_in(folder)):
            raise ValueError(f"no model in {folder}")
        models |= {path.name.removesuffix(".json.gz"): path for path in paths}
    matches = {pattern: [name for name in models if re.search(pattern, name, re.IGNORECASE)] for pattern in patterns}
    if unmatched := [pattern for pattern, names in matches.items() if not names]:
        raise ValueError(f"no model matches {unmatched[0]!r}; there are {', '.join(models)}")
    return {name: models[name] for names in matches.values() for name in names} or models
