"""How a library behaves in company: with a BLAS, with a busy neighbour, and in a program's start-up."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

import numpy as np

from benchmarks.groups.elementwise import CLIP, HIGH, LOW
from benchmarks.inputs import MATRIX
from benchmarks.workload import ACCUMULATED, Function, Workload, Yardstick, spelled

# It watches its parent, so that a killed benchmark leaves nothing spinning.
BUSY_PROGRAM = """
import os
parent = os.getppid()
print(flush=True)
while os.getppid() == parent:
    sum(range(100_000))
"""

IMPORT_PROGRAM = """
import time, numpy
start = time.perf_counter()
import {name}
print(time.perf_counter() - start)
"""


def product_then_clip(module: ModuleType, m: np.ndarray) -> np.ndarray:
    """For mxops, `@` is NumPy's BLAS, with a thread pool of its own."""
    return module.clip(m @ m, LOW, HIGH)


@contextmanager
def busy_process() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-S", "-c", BUSY_PROGRAM], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield
        finally:
            process.kill()


def clip_on_one_thread(mx: ModuleType, x: np.ndarray) -> np.ndarray:
    with mx.num_threads(1):
        return mx.clip(x, LOW, HIGH)


def import_seconds(name: str) -> Function:
    # An installed package has its bytecode, so a checkout must be allowed to write its own.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-c", IMPORT_PROGRAM.format(name=name)]
    return lambda module: float(subprocess.check_output(command, env=environment))


WORKLOADS = [
    Workload(
        "m @ m and clip in turn",
        lambda make: [make.floats((512, 512), -2, 2)],
        spelled(mxops=product_then_clip, numpy=product_then_clip, torch=product_then_clip, jax=product_then_clip),
        tolerance=ACCUMULATED,
        bytes_read=None,
        yardstick=Yardstick("the two apart", [lambda mx, m: m @ m, *CLIP["mxops"]]),
    ),
    Workload(
        "clip beside a busy process",
        lambda make: [make.floats(MATRIX)],
        CLIP,
        yardstick=Yardstick("one thread alone", [clip_on_one_thread]),
        surroundings=busy_process,
    ),
    Workload(
        "import after NumPy",
        lambda make: [],
        spelled(mxops=import_seconds("mxops"), torch=import_seconds("torch"), jax=import_seconds("jax")),
        bytes_read=None,
        self_timed=True,
    ),
]
