"""Inner loops: a pointer and a length, no threads, no Python objects.

Each module here is compiled once for every instruction set, into a folder named after it. Adding one of
those folders to this package's path is the whole of run-time dispatch: a kernel's `cimport` then finds
that build.
"""

import os

from mxops.kernels.runtime import cpu


def _choose_level(levels: list[str]) -> str:
    level = os.environ.get("MXOPS_SIMD") or levels[-1]
    if level not in levels:
        raise ImportError(f"MXOPS_SIMD is {level!r}, but this build and processor offer {', '.join(levels)}")
    return level


_HERE = os.path.dirname(__file__)
LEVELS = [level for level in cpu.supported_levels() if os.path.isdir(os.path.join(_HERE, level))]
LEVEL = _choose_level(LEVELS)
__path__.insert(0, os.path.join(_HERE, LEVEL))
