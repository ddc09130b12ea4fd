"""Running a model's ONNX export, and finding the extents of its inputs that may be free."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

import mxops

Shapes = Mapping[str, tuple[int | None, ...]]
Arrays = dict[str, np.ndarray]

# Networks halve an image up to five times, and may need it to divide evenly.
_IMAGE_STEP = 32


def exported_outputs(model: mxops.Model, shapes: Shapes, inputs: Arrays) -> list[np.ndarray]:
    """By ONNX Runtime, from a file that has passed ONNX's full check."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        mxops.export_onnx(model, path, shapes, dtypes={name: x.dtype for name, x in inputs.items()})
        onnx.checker.check_model(path, full_check=True)
        settings = onnxruntime.SessionOptions()
        settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
        return onnxruntime.InferenceSession(path, settings, providers=["CPUExecutionProvider"]).run(None, inputs)


def takes(model: mxops.Model, shapes: Shapes) -> bool:
    try:
        model.symbol.infer_shape({**{name: x.shape for name, x in model.params.items()}, **shapes})
    except ValueError:
        return False
    return True


def resized(model: mxops.Model, inputs: Arrays) -> tuple[Shapes, Arrays]:
    """Shapes with None wherever the model takes another extent, and inputs that have another one there.

    The first axes are tried together, then all axes of one extent, and then each alone.
    """
    given = {(name, axis): extent for name, x in inputs.items() for axis, extent in enumerate(x.shape)}
    groups = [[place for place in given if place[1] == 0]]
    groups += [[place for place in given if given[place] == extent] for extent in sorted(set(given.values()))]
    changed: dict[tuple[str, int], int | None] = {}

    def shapes_with(extents: Mapping[tuple[str, int], int | None]) -> Shapes:
        return {name: tuple({**given, **extents}[name, at] for at in range(x.ndim)) for name, x in inputs.items()}

    for group in [*groups, *([place] for place in given)]:
        others = {place: given[place] + (-_IMAGE_STEP if given[place] > 3 * _IMAGE_STEP else 1) for place in group}
        if takes(model, shapes_with(changed | others)):
            changed |= others
    rng = np.random.default_rng(0)
    drawn = {name: rng.choice(inputs[name].ravel(), shape) for name, shape in shapes_with(changed).items()}
    return shapes_with(dict.fromkeys(changed)), drawn
