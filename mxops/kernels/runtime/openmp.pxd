cdef double seconds() noexcept
cdef int start_team() except -1
