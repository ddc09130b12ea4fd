cimport numpy as cnp


cdef cnp.ndarray allocate(int ndim, cnp.npy_intp* shape, cnp.dtype dtype, Py_ssize_t size)
