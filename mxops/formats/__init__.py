"""MXNet's model files."""

from mxops.formats.params_reading import load_params
from mxops.formats.params_writing import save_params

__all__ = ["load_params", "save_params"]
