"""Write docs/operators.md and docs/numpy-functions.md from their tables, and docs/api.md from the public names."""

import argparse
import dataclasses
import itertools
from collections.abc import Iterable
from pathlib import Path

import mxops
import public_names
from mxops.autodiff import protocols
from mxops.autodiff.functions import special
from mxops.core import docstrings
from mxops.formats.onnx.translation import is_exportable

ROOT = Path(__file__).resolve().parent.parent
PINNED_INTERFACE = ROOT / "tests" / "data" / "public_interface.txt"

OPERATORS_INTRODUCTION = """\
# Operators

Every entry of the operator table, as `mxops.get_op` and `mxops.invoke` name it. The functions that call them are in
the [API reference](api.md). `python scripts/make_reference.py` writes this page.

- **Inputs** in italics are indices or labels: each has a dtype of its own and no gradient.
- A **parameter** with no default is required. It takes a Python value or MXNet's string for one.
- A **gradient** is a formula of forward operators. Some also have a backward entry, which is named here.
- **In place** lists pairs of an input and an output that may be one array at no cost. Any other overlap gives the
  same result through a copy.
- **Flags**: `scratch` is `needs_scratch`, and `random` is the absence of `deterministic`.
- **ONNX** marks the operators that can be [exported](onnx.md).
"""

API_INTRODUCTION = """\
# API reference

The public interface is `mxops.__version__` and the names on this page. Subpackages, such as `mxops.core`, are private
and may change in any release. `from mxops import *` leaves out the names that would hide a builtin.
`python scripts/make_reference.py` writes this page. Examples assume `import mxops` and `import numpy as np`.

An *array_like* is anything that `np.asarray` or DLPack can read. In an operator function it may also be a Symbol or a
traced value, and then so is the result.

Operator functions share three keywords. With several results, `out` is a list, and `req` may be one.
"""

NUMPY_INTRODUCTION = """\
# NumPy's functions on traced values

These work inside [`grad` and the other transforms](gradients.md), to any order. Any other raises a `TypeError` that
names it, as does an argument that has no rule, such as `initial`. `python scripts/make_reference.py` writes this page.

Ufuncs also have `outer`, and take `dtype`, `out`, and `where` together with `out`. An `out` must be a traced value,
given by keyword. `linalg.svd` needs `compute_uv=False`. `pad` takes the modes `constant`, `edge`, `reflect`,
`symmetric` and `wrap`.
"""


def _code(texts: Iterable[str]) -> str:
    return ", ".join(f"`{text}`" for text in texts)


def _parameters(op: mxops.Operator) -> str:
    return _code(
        field.name if field.default is dataclasses.MISSING else f"{field.name}={field.default!r}"
        for field in dataclasses.fields(op.params)
    )


def _inputs(op: mxops.Operator) -> str:
    try:
        names = op.input_names()
    except ValueError:
        return "set by the parameters"
    listed = ", ".join(f"*{name}*" if position in op.indices else name for position, name in enumerate(names))
    return listed + (" (by default)" if callable(op.inputs) else "")


def _gradient(op: mxops.Operator) -> str:
    if op.gradient is None:
        return "none"
    return _code([op.gradient.entry.name]) if op.gradient.entry.name else "a formula" if op.gradient.formula else "zero"


def _cells(op: mxops.Operator) -> dict[str, str]:
    flags = {"scratch": op.needs_scratch, "random": not op.deterministic}
    return {
        "Operator": _code([op.name]),
        "Aliases": _code(op.aliases),
        "Inputs": _inputs(op),
        "Outputs": "set by the parameters" if callable(op.outputs) else str(op.outputs),
        "Parameters": _parameters(op),
        "Gradient": _gradient(op),
        "In place": ", ".join(f"{source}→{target}" for source, target in op.inplace),
        "Flags": ", ".join(flag for flag, is_set in flags.items() if is_set),
        "ONNX": "yes" if is_exportable(op) else "",
    }


def _table(operators: Iterable[mxops.Operator], *left_out: str) -> str:
    rows = [_cells(op) for op in operators]
    columns = [column for column in rows[0] if column not in left_out]
    lines = [columns, ["---"] * len(columns), *([row[column] for column in columns] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def operators_page() -> str:
    operators = [mxops.get_op(name) for name in sorted(mxops.list_ops(), key=lambda name: name.lower().lstrip("_"))]
    return "\n".join(
        [
            OPERATORS_INTRODUCTION,
            "## Forward operators\n",
            _table(op for op in operators if not op.is_backward),
            "## Backward operators\n",
            "Each takes its forward operator's parameters and has one output for each forward input. One that cannot\n"
            "tell that input's shape from its own inputs takes it from `out`.\n",
            _table((op for op in operators if op.is_backward), "Parameters", "Gradient", "ONNX"),
        ]
    )


def numpy_page() -> str:
    members = [name for name in vars(mxops.Traced) if not name.startswith("_")]
    rows = {
        **protocols.FAMILIES,
        "Methods of ufuncs": protocols.METHODS,
        "`scipy.special`": special.FUNCTIONS,
        "Give constants": protocols.CONSTANT,
        "Attributes and methods": members,
    }
    lines = [f"| {title} | {_code(sorted(names))} |\n" for title, names in rows.items()]
    return "".join([NUMPY_INTRODUCTION, "\n| Kind | Names |\n| --- | --- |\n", *lines])


def _prose(text: str) -> list[str]:
    """The paragraphs, with examples fenced."""
    blocks = []
    for is_example, group in itertools.groupby(text.split("\n\n"), lambda text: text.startswith(">>>")):
        text = "\n\n".join(group)
        blocks.append(f"```pycon\n{text}\n```" if is_example else text)
    return blocks


def _bullets(section: str) -> str:
    return "\n".join(
        f"- {_code(item.names)} (*{item.kind}*): {item.text}" if item.names else f"- *{item.kind}*: {item.text}"
        for item in public_names.items(section)
    )


def _markdown(docstring: str) -> list[str]:
    """Without the shared keywords, which the page gives once."""
    for shared in docstrings.ONE_RESULT, docstrings.SEVERAL_RESULTS:
        docstring = docstring.replace(shared, "")
    blocks = []
    for title, text in public_names.sections(docstring).items():
        if title in {"Parameters", "Attributes", "Returns", "Raises"}:
            blocks += [f"**{title}**", _bullets(text)]
        else:
            blocks += _prose(text)
    return blocks


def api_page() -> str:
    entries = list(public_names.entries())
    blocks = [API_INTRODUCTION.rstrip(), _bullets(docstrings.ONE_RESULT)]
    for entry in entries:
        if entry.name == entry.main_name:
            is_member = any(owner[0].isupper() for owner in entry.name.split(".")[:-1])
            blocks.append(f"{'###' if is_member else '##'} `{entry.name}`")
            if entry.signature() != entry.name:
                blocks.append(f"```text\n{entry.signature()}\n```")
            if spellings := [other.name for other in entries if other.main_name == entry.name != other.name]:
                blocks.append(f"Also spelled {_code(spellings)}.")
            blocks += _markdown(entry.docstring())
    return "\n\n".join(blocks) + "\n"


PAGES = {
    ROOT / "docs" / "operators.md": operators_page,
    ROOT / "docs" / "api.md": api_page,
    ROOT / "docs" / "numpy-functions.md": numpy_page,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pin", action="store_true", help="also accept today's public names and signatures for good")
    files = PAGES | ({PINNED_INTERFACE: public_names.listing} if parser.parse_args().pin else {})
    for path, make in files.items():
        path.write_text(make(), encoding="utf-8")
        print(f"wrote {path.relative_to(ROOT)}")


if __name__ == "__main__":
    main()
