"""Lists of arrays and scalars passed between processes as .npy files, which any NumPy version reads."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.inputs import Input


def save_values(folder: Path, values: Sequence[Input]) -> None:
    folder.mkdir()
    for position, value in enumerate(values):
        np.save(folder / f"{position:05}.npy", value)


def load_arrays(folder: Path) -> list[np.ndarray]:
    return [np.load(path) for path in sorted(folder.iterdir())]


def load_inputs(folder: Path) -> list[Input]:
    return [array if array.ndim else array.item() for array in load_arrays(folder)]
