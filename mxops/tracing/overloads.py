"""Python's arithmetic operators, for Symbols."""

from mxops.core.types import Deferred, Operand, Result
from mxops.ops.math.arithmetic import add, divide, multiply, subtract
from mxops.ops.math.binary import power
from mxops.ops.math.rounding import mod
from mxops.ops.math.unary import abs as absolute
from mxops.ops.math.unary import negative


def _operand(value: Operand | None) -> Operand:
    """A function would make a new variable of None, but beside an operator sign it is a slip."""
    if value is None:
        raise TypeError("None cannot be an operand of + - * / % or **")
    return value


class Arithmetic:
    """`+ - * / % **`, negation and `abs` as calls of the public functions."""

    __slots__ = ()
    # Makes `array + self` come here, and NumPy's ufuncs raise.
    __array_ufunc__ = None

    def __add__(self: Deferred, other: Operand) -> Result:
        return add(self, _operand(other))

    def __radd__(self: Deferred, other: Operand) -> Result:
        return add(_operand(other), self)

    def __sub__(self: Deferred, other: Operand) -> Result:
        return subtract(self, _operand(other))

    def __rsub__(self: Deferred, other: Operand) -> Result:
        return subtract(_operand(other), self)

    def __mul__(self: Deferred, other: Operand) -> Result:
        return multiply(self, _operand(other))

    def __rmul__(self: Deferred, other: Operand) -> Result:
        return multiply(_operand(other), self)

    def __truediv__(self: Deferred, other: Operand) -> Result:
        return divide(self, _operand(other))

    def __rtruediv__(self: Deferred, other: Operand) -> Result:
        return divide(_operand(other), self)

    def __mod__(self: Deferred, other: Operand) -> Result:
        return mod(self, _operand(other))

    def __rmod__(self: Deferred, other: Operand) -> Result:
        return mod(_operand(other), self)

    def __pow__(self: Deferred, other: Operand) -> Result:
        return power(self, _operand(other))

    def __rpow__(self: Deferred, other: Operand) -> Result:
        return power(_operand(other), self)

    def __neg__(self: Deferred) -> Result:
        return negative(self)

    def __abs__(self: Deferred) -> Result:
        return absolute(self)
