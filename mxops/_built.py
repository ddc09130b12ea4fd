"""Importing this stops with advice if the compiled modules are missing."""

import importlib.util

if importlib.util.find_spec("mxops._cython_support") is None:
    raise ImportError(
        "this copy of mxops has not been compiled for this Python. Run `pip install -e .` in the checkout to build "
        "it in place; or, to use a copy that is installed already, start Python outside the checkout."
    )
