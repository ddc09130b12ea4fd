"""Every example in a public docstring, the README or the docs gives what it shows."""

import doctest
import inspect
import re
from pathlib import Path

import numpy as np
import pytest

import mxops
import public_names

ROOT = Path(__file__).resolve().parent.parent
ENTRIES = [entry for entry in public_names.entries() if entry.name == entry.main_name]
PAGES = [path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if ">>>" in path.read_text("utf-8")]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    """Examples may write files."""
    monkeypatch.chdir(tmp_path)


def run_examples(text, name):
    examples = doctest.DocTestParser().get_doctest(text, {"np": np, "mxops": mxops}, name, name, 0)
    report = []
    failed, _ = doctest.DocTestRunner(verbose=False).run(examples, out=report.append)
    assert not failed, "".join(report)


def test_everything_public_is_described_and_every_function_has_an_example():
    assert [entry.name for entry in ENTRIES if not entry.docstring()] == []
    functions = [entry for entry in ENTRIES if "." not in entry.name and not inspect.isclass(entry.value)]
    assert [entry.name for entry in functions if ">>>" not in entry.docstring()] == []


@pytest.mark.parametrize("entry", [entry for entry in ENTRIES if ">>>" in entry.docstring()], ids=lambda e: e.name)
def test_docstring(entry):
    run_examples(entry.docstring(), entry.name)


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_page(path):
    # A closing fence would be read as part of the last example's output.
    run_examples(re.sub(r"(?m)^ *```.*$", "", path.read_text("utf-8")), path.name)
