"""Reads an operator's attributes. Python values are first spelt as MXNet's strings."""

from collections.abc import Callable, Collection, Mapping
from typing import TypeVar

import numpy as np

from .checks import Refused, require

T = TypeVar("T")
Number = int | float


class Attrs:
    """Typed access to attributes. One that is read without a default is required."""

    def __init__(self, values: Mapping[str, object], known: Collection[str]) -> None:
        for key in values:
            require(key in known or (key.startswith("__") and key.endswith("__")), f"unknown parameter {key}")
        self._texts = {key: _spell(value) for key, value in values.items()}

    def given(self, key: str) -> bool:
        return self._texts.get(key, "None") != "None"

    def text(self, key: str, default: object = None) -> str:
        require(key in self._texts or default is not None, f"{key} is required")
        return self._texts.get(key, str(default))

    def choice(self, key: str, options: Collection[str], default: str | None = None) -> str:
        text = self.text(key, default)
        require(text in options, f"{key} cannot be {text!r}")
        return text

    def flag(self, key: str, default: bool = False) -> bool:
        text = self.text(key, default).lower()
        require(text in ("0", "1", "false", "true"), f"{key} is not a boolean")
        return text in ("1", "true")

    def integer(self, key: str, default: int | None = None) -> int:
        return _convert(key, self.text(key, default), _integer)

    def optional_integer(self, key: str) -> int | None:
        return self.integer(key) if self.given(key) else None

    def number(self, key: str, default: Number | None = None) -> Number:
        return _convert(key, self.text(key, default), _number)

    def integers(self, key: str, default: tuple[()] | None = None) -> tuple[int, ...]:
        return self._items(key, default, _integer)

    def optional_integers(self, key: str) -> tuple[int, ...] | None:
        return self.integers(key) if self.given(key) else None

    def bounds(self, key: str, default: tuple[()] | None = None) -> tuple[int | None, ...]:
        return self._items(key, default, lambda text: None if text == "None" else _integer(text))

    def numbers(self, key: str) -> tuple[Number, ...]:
        return self._items(key, None, _number)

    def dtype(self, key: str, default: str | None = None) -> np.dtype:
        return _convert(key, self.text(key, default), np.dtype)

    def _items(self, key: str, default: tuple[()] | None, read: Callable[[str], T]) -> tuple[T, ...]:
        parts = (part.strip() for part in self.text(key, default).strip("()[]").split(","))
        return tuple(_convert(key, part, read) for part in parts if part)


def _spell(value: object) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, tuple | list | range):
        return "(" + ",".join(map(_spell, value)) + ")"
    return np.dtype(value).name if isinstance(value, type | np.dtype) else str(value).strip()


def _convert(key: str, text: str, read: Callable[[str], T]) -> T:
    try:
        return read(text)
    except (ValueError, TypeError):
        raise Refused(f"{key} cannot be {text!r}") from None


def _integer(text: str) -> int:
    return int(text.removesuffix("L"))


def _number(text: str) -> Number:
    # An integer must not pass through a float, which would round it past 2**53.
    return int(text) if text.lstrip("+-").isdigit() else float(text)
