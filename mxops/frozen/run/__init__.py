"""From a rewritten graph and the shapes of its inputs to steps over one arena."""
