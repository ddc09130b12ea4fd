from mxops.kernels.planning.view import Array
from mxops.kernels.sparse.csr import Csr

def multiply(csr: Csr, factor_array: Array) -> Array: ...
