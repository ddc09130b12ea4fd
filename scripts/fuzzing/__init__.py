"""Random calls through the operator table, and the checks on what they do."""
