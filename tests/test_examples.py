"""Every example in a public docstring, the README or the docs gives what it shows."""

import doctest
import inspect
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import mxops
import public_names
from mxops import cli

ROOT = Path(__file__).resolve().parent.parent
ENTRIES = [entry for entry in public_names.entries() if entry.name == entry.main_name]
PAGES = {path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    """Examples may write files."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def stored_models(tmp_path):
    """The test models and the scripts, where a clone has them."""
    shutil.copytree(ROOT / "tests/data/models", tmp_path / "tests/data/models")
    (tmp_path / "scripts").symlink_to(ROOT / "scripts")


def fenced(page, language):
    """The page's blocks in that language, but for those that doctest reads."""
    blocks = re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```", PAGES[page])
    return [textwrap.dedent(block) for block in blocks if ">>>" not in block]


def python(arguments):
    print(subprocess.run([sys.executable, *arguments], stdout=subprocess.PIPE, text=True, check=True).stdout, end="")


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


@pytest.mark.usefixtures("stored_models")
@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if ">>>" in text])
def test_interactive_examples(page):
    # A closing fence would be read as part of the last example's output.
    run_examples(re.sub(r"(?m)^ *```.*$", "", PAGES[page]), page)


@pytest.mark.usefixtures("stored_models")
@pytest.mark.parametrize("page", [page for page in PAGES if fenced(page, "python")])
def test_programs(page):
    """A page's blocks run in order. They may assume a user's own model in the folder, and a `batch` for it."""
    mxops.dot(mxops.Variable("data"), mxops.Variable("weight")).save("model-symbol.json")
    mxops.save_params("model-0000.params", {"arg:weight": np.ones((3, 2), "float32")})
    names = {"np": np, "mxops": mxops, "batch": np.ones((4, 3), "float32")}
    for number, block in enumerate(fenced(page, "python"), 1):
        exec(compile(block, f"{page}, block {number}", "exec"), names)


@pytest.mark.usefixtures("stored_models")
@pytest.mark.parametrize("page", [page for page in PAGES if fenced(page, "console")])
def test_commands(page, monkeypatch, capsys):
    for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(fenced(page, "console"))):
        program, *arguments = shlex.split(command)
        assert not {"cd": lambda to: monkeypatch.chdir(*to), "mxops": cli.main, "python": python}[program](arguments)
        printed = capsys.readouterr().out
        assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed
