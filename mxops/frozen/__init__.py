"""A graph with fixed weights, rewritten and planned for prediction."""
