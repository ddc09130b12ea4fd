"""MXNet's model files."""

from mxops.formats.model import load_model
from mxops.formats.params_reading import load_params
from mxops.formats.params_writing import save_params
from mxops.formats.symbol_reading import load_symbol

__all__ = ["load_model", "load_params", "load_symbol", "save_params"]
