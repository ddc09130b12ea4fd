"""The layers of a frozen model: float32 images with channels last, and weights that were packed beforehand."""

from mxops.kernels.runtime.levels import load_loops_from_level

load_loops_from_level(__path__)
