"""Result arrays, drawn from a small cache of freed buffers.

The system hands out a large buffer as fresh pages, and faulting those in costs several times what a kernel
does. So large results get a NumPy allocator of ours (NEP 49), set only around our own allocation. They are
ordinary arrays that own their data. NumPy allocates and frees with the GIL held, which guards the cache.
"""

import os

from cpython.pycapsule cimport PyCapsule_New
from cpython.ref cimport Py_INCREF
from libc.stdint cimport uint8_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memmove, memset, strcpy

cnp.import_array()


cdef extern from "numpy/arrayobject.h":
    ctypedef struct PyDataMemAllocator:
        void* (*malloc)(void* context, size_t size) noexcept
        void* (*calloc)(void* context, size_t count, size_t size) noexcept
        void* (*realloc)(void* context, void* data, size_t size) noexcept
        void (*free)(void* context, void* data, size_t size) noexcept

    ctypedef struct PyDataMem_Handler:
        char name[127]
        uint8_t version
        PyDataMemAllocator allocator

    object PyDataMem_SetHandler(object handler)
    object PyArray_Empty(int ndim, cnp.npy_intp* shape, cnp.dtype dtype, int fortran)


cdef extern from "pages.h":
    void prefer_huge_pages(void* start, size_t size)

cdef enum:
    SLOTS = 256  # a training step frees a buffer for each weight and each kept result
    SMALLEST_CACHED = 32 << 10
    PAGE = 4 << 10
    HUGE_PAGE = 2 << 20

# Sits just before the data.
cdef struct Header:
    void* allocation
    size_t capacity


def _limit_in_environment():
    text = os.environ.get("MXOPS_CACHE_MB", "").strip() or "256"
    if not text.isdecimal():
        raise ValueError(f"MXOPS_CACHE_MB must be a whole number of mebibytes, not {text!r}")
    return min(int(text), 1 << 40) << 20


CACHE_LIMIT = _limit_in_environment()

# NumPy has refused any value but a number by now.
cdef bint wants_huge_pages = int(os.environ.get("NUMPY_MADVISE_HUGEPAGE", "1")) != 0
cdef size_t limit = CACHE_LIMIT, held = 0
cdef Header* cached[SLOTS]  # oldest first
cdef int count = 0


cdef Header* take_slot(int slot) noexcept:
    global count, held
    cdef Header* header = cached[slot]
    count -= 1
    held -= header.capacity
    memmove(&cached[slot], &cached[slot + 1], (count - slot) * sizeof(Header*))
    return header


cdef void* acquire(void* _context, size_t size) noexcept:
    cdef int slot
    for slot in range(count - 1, -1, -1):
        if size <= cached[slot].capacity <= size + size // 8:
            return take_slot(slot) + 1
    # Starting on a page also keeps a result from lying just ahead of an input within the page, where the
    # processor would take each load for a read of the store before it.
    cdef size_t alignment = HUGE_PAGE if wants_huge_pages and size >= 2 * HUGE_PAGE else PAGE
    cdef void* allocation = malloc(size + alignment + sizeof(Header))
    while allocation == NULL and count:
        free(take_slot(0).allocation)
        allocation = malloc(size + alignment + sizeof(Header))
    if allocation == NULL:
        return NULL
    cdef Header* data = <Header*>((<size_t>allocation + sizeof(Header) + alignment - 1) & -alignment)
    (data - 1)[0] = Header(allocation, size)
    if alignment == HUGE_PAGE:
        prefer_huge_pages(data, size)
    return data


cdef void release(void* _context, void* data, size_t _size) noexcept:
    global count, held
    if data == NULL:
        return
    cdef Header* header = <Header*>data - 1
    if header.capacity > limit:
        free(header.allocation)
        return
    while count == SLOTS or held + header.capacity > limit:
        free(take_slot(0).allocation)
    cached[count] = header
    count += 1
    held += header.capacity


cdef void* acquire_zeroed(void* context, size_t items, size_t size) noexcept:
    cdef void* data = acquire(context, items * size)
    return memset(data, 0, items * size) if data else NULL


cdef void* resize(void* context, void* data, size_t size) noexcept:
    cdef void* moved = acquire(context, size)
    if moved and data:
        memcpy(moved, data, min(size, (<Header*>data - 1).capacity))
        release(context, data, 0)
    return moved


cdef PyDataMem_Handler handler
strcpy(handler.name, b"mxops")
handler.version = 1
handler.allocator = PyDataMemAllocator(acquire, acquire_zeroed, resize, release)
cdef object handler_capsule = PyCapsule_New(&handler, b"mem_handler", NULL)


cdef cnp.ndarray allocate(int ndim, cnp.npy_intp* shape, cnp.dtype dtype, Py_ssize_t size):
    """An uninitialised C-contiguous array of `size` bytes."""
    Py_INCREF(dtype)  # NumPy takes over one reference
    if size < SMALLEST_CACHED:
        return PyArray_Empty(ndim, shape, dtype, False)
    previous = PyDataMem_SetHandler(handler_capsule)
    try:
        return PyArray_Empty(ndim, shape, dtype, False)
    finally:
        PyDataMem_SetHandler(previous)


def empty(tuple shape not None, cnp.dtype dtype not None):
    """Like `numpy.empty`."""
    cdef cnp.npy_intp[64] extents
    cdef int axis
    if len(shape) > 64:
        raise ValueError(f"NumPy cannot hold an array of {len(shape)} axes")
    size = dtype.itemsize
    for axis, extent in enumerate(shape):
        extents[axis] = extent
        size *= extent
    return allocate(len(shape), extents, dtype, min(size, SMALLEST_CACHED))


def cached_bytes():
    """The size of the freed buffers that wait to be used again."""
    return held
