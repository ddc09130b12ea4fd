"""What `help` shows of a public function: a bare signature, and the keywords that all operator functions share."""

import inspect
from types import FunctionType

from mxops.core.types import Output

ONE_RESULT = """\
out : ndarray, optional
    An array of the result's shape and dtype to fill and return. It may be strided and may overlap an input.
req : {"write", "add", "null"}, default "write"
    Whether to overwrite `out`, add to it, or compute nothing.
name : str, optional
    The name of the new node, when the inputs are Symbols.
"""
SEVERAL_RESULTS = """\
out : list of ndarray, optional
    For each result, an array of its shape and dtype to fill and return. It may be strided and may overlap an input.
req : {"write", "add", "null"} or a list of them, default "write"
    Whether to overwrite `out`, add to it, or compute nothing.
name : str, optional
    The name of the new node, when the inputs are Symbols.
"""
# The updates share these. One that gives a keyword another meaning describes it itself.
_OF_UPDATES = {
    "wd": """\
wd : float, default 0
    The factor of the weight that is added to the gradient.
""",
    "rescale_grad": """\
rescale_grad : float, default 1
    Multiplies the gradient first.
""",
    "clip_gradient": """\
clip_gradient : float, default -1
    Bounds the magnitude of the gradient before `wd` is applied. If negative, nothing is clipped.
""",
    "lazy_update": """\
lazy_update : bool, default True
    With a `RowSparse` gradient, change only its stored rows. Otherwise the rest step too, with a gradient of 0.
""",
}


def _with_parameters(docstring: str, parameters: str) -> str:
    """Parameters is the section before Returns. From Python 3.13 on, docstrings come without their margin."""
    for margin in "    ", "":
        before, heading, after = docstring.partition(f"\n\n{margin}Returns\n")
        if heading:
            return f"\n{margin}".join([before, *parameters.splitlines()]) + heading + after
    return docstring


def document(function: FunctionType) -> None:
    """Type checkers read the source, so the annotations can go. Spelled out, they would fill a screen."""
    annotations = function.__annotations__
    if function.__doc__ and "req" in annotations and "name" in annotations:
        shared = ONE_RESULT if annotations.get("out") is Output else SEVERAL_RESULTS
        left = [text for key, text in _OF_UPDATES.items() if key in annotations and f"{key} : " not in function.__doc__]
        function.__doc__ = _with_parameters(function.__doc__, "".join([*left, shared]))
    function.__annotations__ = inspect.unwrap(function).__annotations__ = {}
