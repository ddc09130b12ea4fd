"""What holds for every operator: the table, parameters, inference, the checks on a call, and the call."""
