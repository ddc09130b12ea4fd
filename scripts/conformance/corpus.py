"""Reads and writes corpora: gzip files with one JSON case a line."""

import dataclasses
import gzip
import json
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

CORPUS_FOLDER = Path(__file__).resolve().parents[2] / "tests" / "data" / "conformance"
SUFFIX = ".jsonl.gz"


class CorpusError(Exception):
    """A file is missing, unreadable or not a corpus."""


@dataclasses.dataclass(frozen=True)
class Case:
    id: str  # "<operator>/<number>", whichever alias `op` is
    op: str
    attrs: dict[str, str]
    inputs: list[Array]
    outputs: list[Array] | None = None  # None: the request must be refused
    head_grads: list[Array] | None = None
    input_grads: list[Array | None] | None = None
    exact: bool = False
    scalar: bool = False

    @property
    def operator(self) -> str:
        return self.id.rpartition("/")[0] or self.op


def bundled_corpora() -> list[Path]:
    return sorted(CORPUS_FOLDER.glob(f"*{SUFFIX}"))


def read_corpus(path: Path) -> list[Case]:
    try:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            cases = [_decode_case(json.loads(line)) for line in lines if line.strip()]
    except KeyError as error:
        raise CorpusError(f"{path} is not a corpus: a case lacks {error}") from None
    except (gzip.BadGzipFile, zlib.error, EOFError, ValueError, TypeError, OverflowError) as error:
        raise CorpusError(f"{path} is not a corpus: {error}") from None
    except OSError as error:
        raise CorpusError(f"cannot read {path}: {error.strerror}") from None
    if not cases:
        raise CorpusError(f"{path} holds no cases")
    return cases


def write_corpus(path: Path, cases: Iterable[Case]) -> None:
    # Without a name or a time in the header, equal cases give equal files.
    with path.open("wb") as raw, gzip.GzipFile("", "wb", fileobj=raw, mtime=0) as out:
        for case in cases:
            out.write(json.dumps(_encode_case(case), separators=(",", ":")).encode() + b"\n")


def by_operator(cases: Iterable[Case]) -> dict[str, list[Case]]:
    groups: dict[str, list[Case]] = {}
    for case in cases:
        groups.setdefault(case.operator, []).append(case)
    return groups


def _decode_tensor(tensor: dict[str, Any]) -> Array:
    array = np.array(tensor["data"], tensor["dtype"]).reshape(tensor["shape"])
    array.flags.writeable = False  # so that no implementation can spoil a case for the next
    return array


def _encode_tensor(array: Array) -> dict[str, Any]:
    return {"dtype": array.dtype.name, "shape": list(array.shape), "data": array.ravel().tolist()}


def _decode_case(record: dict[str, Any]) -> Case:
    inputs = [_decode_tensor(x) for x in record["inputs"]]
    case = Case(str(record["id"]), str(record["op"]), dict(record["attrs"]), inputs)
    if record.get("error"):
        return case
    fields = {key: bool(record.get(key)) for key in ("exact", "scalar")}
    tensors = ("outputs", "head_grads", "input_grads") if "head_grads" in record else ("outputs",)
    arrays = {key: [None if x is None else _decode_tensor(x) for x in record[key]] for key in tensors}
    return dataclasses.replace(case, **fields, **arrays)


def _encode_case(case: Case) -> dict[str, Any]:
    record: dict[str, Any] = {"id": case.id, "op": case.op, "attrs": case.attrs}
    for key in ("inputs", "outputs", "head_grads", "input_grads"):
        if (arrays := getattr(case, key)) is not None:
            record[key] = [None if x is None else _encode_tensor(x) for x in arrays]
    record.update({"error": True} if case.outputs is None else {"exact": case.exact})
    if case.scalar:
        record["scalar"] = True
    return record
