"""Imports run down the layers and never in a circle, wherever they stand and in whichever language."""

import ast
import graphlib
import importlib.util
import re
from pathlib import Path

import pytest

import mxops

# From the top down. The package's own `__init__` and its other private modules stand above them all.
LAYERS = [
    "cli contrib linalg mxnet random _config",
    "export",
    "model optimizer",
    "formats frozen",
    "graph autodiff",
    "tracing",
    "ops",
    "core",
    "sparse",
    "kernels",
    "base",
    "_version",
]
DEPTHS = {part: depth for depth, line in enumerate(LAYERS, 1) for part in line.split()}
PYTHON, CYTHON = {".py", ".pyi"}, {".pyx", ".pxd"}
CYTHON_IMPORT = re.compile(r"(?m)^ *((?:from +[\w.]+ +)?c?import +(?:\([^)]*\)|[\w.]+(?: *,.*| +as .*| *#.*)?$|\*))")


def statements(path):
    source = path.read_text("utf-8")
    if path.suffix in CYTHON:
        source = "\n".join(CYTHON_IMPORT.findall(source)).replace("cimport ", "import ")
    return ast.walk(ast.parse(source))


def imported_names(path, package):
    for node in statements(path):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{origin}.{alias.name}" for alias in node.names)


def read_imports(root):
    """The modules under `root` that each one there imports. A module's source, stub and header count as one."""
    names = {}
    for path in root.rglob("*"):
        if path.suffix in PYTHON | CYTHON:
            package = ".".join(path.parent.relative_to(root.parent).parts)
            module = package if path.stem == "__init__" else f"{package}.{path.stem}"
            names.setdefault(module, set()).update(imported_names(path, package))
    return {
        module: {name if name in names else name.rpartition(".")[0] for name in found} & names.keys() - {module}
        for module, found in names.items()
    }


def part_of(module):
    return module.removeprefix("mxops").removeprefix(".").partition(".")[0]


IMPORTS = read_imports(Path(mxops.__file__).parent)
EDGES = sorted((importer, imported) for importer, found in IMPORTS.items() for imported in found)


def test_every_part_has_a_layer():
    assert {part for part in map(part_of, IMPORTS) if part and not part.startswith("_")} <= DEPTHS.keys()


def test_no_import_runs_upwards():
    depth = {module: DEPTHS.get(part_of(module), 0) for module in IMPORTS}
    assert [(importer, imported) for importer, imported in EDGES if depth[imported] < depth[importer]] == []


def test_graphs_and_tapes_do_not_know_each_other():
    assert [edge for edge in EDGES if set(map(part_of, edge)) == {"graph", "autodiff"}] == []


def test_no_modules_import_each_other_in_a_circle():
    graphlib.TopologicalSorter(IMPORTS).prepare()


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        (".py", "import top.b"),
        (".py", "from . import b"),
        (".py", "if TYPE_CHECKING:\n    from top.b import name"),
        (".py", "def f():\n    from .b import *"),
        (".pyi", "from top import b as c"),
        (".pyx", "cimport top.b as c"),
        (".pyx", "cdef int f():\n    from top.b import name  # late"),
        (".pxd", "from top.b cimport (\n    one,\n    two,\n)"),
        (".pxd", "from top.b cimport *"),
    ],
)
def test_every_kind_of_import_is_seen(suffix, source, tmp_path):
    root = tmp_path / "top"
    root.mkdir()
    (root / f"a{suffix}").write_text(source)
    (root / "b.pyx").write_text("import numpy")
    assert read_imports(root) == {"top.a": {"top.b"}, "top.b": set()}
