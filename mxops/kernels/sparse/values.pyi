from collections.abc import Sequence

from mxops.kernels.codes import Function
from mxops.kernels.planning.view import Array

def apply_to_values(function: Function, operands: Sequence[Array], packed_constants: bytes = ...) -> Array: ...
