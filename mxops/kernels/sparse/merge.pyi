from mxops.kernels.codes import Function
from mxops.kernels.sparse.csr import Csr

def merge_entries(function: Function, left: Csr, right: Csr, keeps_zeros: bool) -> Csr: ...
