"""Replacing a file whole, and telling what a file of the wrong kind really is."""

import contextlib
import os
import re
import stat
from collections.abc import Iterator
from typing import BinaryIO, TypeAlias

FilePath: TypeAlias = str | os.PathLike[str]

HEAD_BYTES = 64

_SIGNATURES = (
    (rb"\Z", "empty"),
    (rb"version https://git-lfs", "a Git LFS pointer; fetch the real file with `git lfs pull`"),
    (rb"PK(\x03\x04|\x05\x06)", "a zip archive; give a model's archive to load_model alone"),
    (rb"\x1f\x8b", "compressed with gzip; give a model's .tar.gz to load_model alone, and unpack anything else"),
    (rb"\x93NUMPY", "a NumPy .npy file; read it with numpy.load"),
    (rb"\x80[\x02-\x05]", "a Python pickle, which mxops never reads"),
    (rb"\x12\x01\0{6}", "a .params file; are the two paths swapped?"),
    (rb"(?i)\s*<(!doctype|html)", "a web page; download the raw file"),
)


def recognise(head: bytes) -> str | None:
    """What a file that starts with `head` is, in words that complete "it is ..."."""
    return next((kind for pattern, kind in _SIGNATURES if re.match(pattern, head)), None)


@contextlib.contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` only if the block ends well. A symbolic link is followed."""
    target = os.path.realpath(path)
    exists = os.path.exists(target)
    if exists and not os.path.isfile(target):
        raise ValueError("it exists and is not a regular file")
    draft = os.path.join(os.path.dirname(target), f".mxops-{os.urandom(8).hex()}.tmp")
    try:
        if exists:
            os.close(os.open(target, os.O_WRONLY))  # renaming would pass over the file's write protection
        with open(draft, "xb") as file:
            if exists:
                os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        # The caller has never heard of the draft.
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        with contextlib.suppress(OSError):
            os.remove(draft)
