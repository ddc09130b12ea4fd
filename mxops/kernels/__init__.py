"""Threaded loops over ready buffers. Nothing here validates a user's arguments or knows an operator.

planning/   Python: turns views of arrays into a kernel, once for each signature
*.pyx       the kernels: typed memoryviews, cut into parts that `prange` shares out
blocks/     what kernels share: the loop nest, and staging of strided or float16 operands
sparse/     the kernels for CSR and row-sparse storage
loops/      inner loops, compiled once for each instruction set
runtime/    threads, result buffers and the processor
"""

# The runtime comes first, because it decides how the OpenMP library is loaded.
from mxops.kernels import runtime  # noqa: F401
