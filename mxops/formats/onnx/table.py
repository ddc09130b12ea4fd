"""The translators, by the name of the operator.

A translator takes a node's parameters and a `Value` for each input, and gives a value for each output, which is then
cast to the output's dtype. One for an operator with no input gets a value with the extents and dtype of the result.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from mxops.formats.onnx.values import Value

Translator: TypeAlias = Callable[..., Value | Sequence[Value]]

TRANSLATORS: dict[str, Translator] = {}


def translates(*names: str) -> Callable[[Translator], Translator]:
    def register(translator: Translator) -> Translator:
        TRANSLATORS.update(dict.fromkeys(names, translator))
        return translator

    return register


def translate(entries: dict[str, Translator]) -> None:
    """A key may hold several names."""
    for names, translator in entries.items():
        translates(*names.split())(translator)
