"""Symbolic graphs: building them, inferring their shapes and dtypes, and running them."""

from mxops.graph.executor import Executor
from mxops.graph.symbol import Group, Symbol, Variable

__all__ = ["Executor", "Group", "Symbol", "Variable"]
