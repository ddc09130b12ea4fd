cpdef int team_size(double stale_seconds) except -1
