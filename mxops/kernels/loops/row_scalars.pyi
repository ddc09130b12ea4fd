FUNCTIONS: frozenset[int]
