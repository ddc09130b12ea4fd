"""Text for a terminal. Names come from files, and must not break its lines or columns, or steer it."""

import contextlib
import sys
import unicodedata
from collections.abc import Callable, Iterator, Sequence

# A longer cell pushes the rest of its own row to the right, and does not widen every other.
_WIDEST_COLUMN = 100
# The vowels and final consonants of Hangul join the syllable that came before.
_JOINING_LETTERS = ("HANGUL JUNGSEONG", "HANGUL JONGSEONG")
_BAR_WIDTH = 30


def printable(text: str) -> str:
    """With escapes for control characters, and for those that the terminal's encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    visible = "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
    return visible.encode(encoding, "backslashreplace").decode(encoding)


def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me") or unicodedata.name(character, "").startswith(_JOINING_LETTERS):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_character_width, text))


def in_columns(rows: Sequence[Sequence[str]]) -> list[str]:
    columns = []
    for column in zip(*rows, strict=True):
        cells = list(map(printable, column))
        widths = list(map(_width, cells))
        widest = max((width for width in widths if width <= _WIDEST_COLUMN), default=0)
        columns.append([cell + " " * (widest - width) for cell, width in zip(cells, widths, strict=True)])
    return ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]


@contextlib.contextmanager
def progress_bar(total: int) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with how much is done. The bar is drawn only on a terminal, and wiped at the end."""
    drawn = ""

    def show(done: int) -> None:
        nonlocal drawn
        bar = f"[{'#' * (_BAR_WIDTH * done // total):{_BAR_WIDTH}}] {100 * done // total:3}% of {total:,} rows"
        if bar != drawn and sys.stderr.isatty():
            drawn = bar
            print(f"\r{bar}", end="", file=sys.stderr, flush=True)

    show(0)
    try:
        yield show
    finally:
        if drawn:
            print(f"\r{' ' * len(drawn)}\r", end="", file=sys.stderr, flush=True)
