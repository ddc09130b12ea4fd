"""`help` on anything public reads like NumPy's."""

import inspect
import pickle
import pydoc
import subprocess
import sys

import pytest

import mxops
import public_names
from mxops.core import docstrings

ENTRIES = [entry for entry in public_names.entries() if entry.name == entry.main_name]
CALLED = [entry for entry in ENTRIES if entry.signature() != entry.name]


def shown(value):
    return pydoc.render_doc(value, renderer=pydoc.plaintext)


def test_help_has_a_short_signature_and_the_shared_keywords():
    lines = shown(mxops.activation).splitlines()
    assert lines[2] == "activation(data, act_type, *, out=None, req='write', name=None)"
    assert "    out : ndarray, optional" in lines
    assert "    out : list of ndarray, optional" in shown(mxops.layer_norm).splitlines()


def test_no_annotation_is_spelled_out():
    assert [entry.name for entry in ENTRIES if inspect.isfunction(entry.value) and entry.value.__annotations__] == []


@pytest.mark.parametrize("entry", CALLED, ids=lambda entry: entry.name)
def test_each_parameter_is_described_once(entry):
    sections = public_names.sections(entry.docstring())
    described = list(public_names.items(sections.get("Parameters", "")))
    names = [name.lstrip("*") for item in described for name in item.names]
    assert sorted(names) == sorted(inspect.signature(entry.value).parameters.keys() - {"self"})
    assert all(item.text for item in described)


def test_examples_and_results_have_their_headings():
    sections = {entry.name: public_names.sections(entry.docstring()) for entry in ENTRIES}
    assert [name for name, parts in sections.items() if ">>>" in parts[""]] == []
    returning_nothing = {
        "custom_vjp.defvjp",
        "export_onnx",
        "RowSparse.add_to",
        "Symbol.save",
        "save_params",
        "set_num_threads",
        "show_config",
    }
    returning_nothing |= {f"optimizer.{name}.update" for name in mxops.optimizer.__all__}
    functions = [entry.name for entry in CALLED if inspect.isfunction(entry.value)]
    assert {name for name in functions if "Returns" not in sections[name]} == returning_nothing


@pytest.mark.parametrize("margin", ["", "    "])
def test_the_shared_keywords_follow_the_margin_that_python_left(margin):
    def function(data, *, out=None, req: str = "write", name: str = ""): ...

    own, rest = "Copy.\n\nParameters\n----------\ndata : array_like\n    Input.\n", "\nReturns\n-------\nndarray"
    function.__doc__ = (own + rest).replace("\n", f"\n{margin}").replace(f"\n{margin}\n", "\n\n")
    docstrings.document(function)
    assert inspect.getdoc(function) == own + docstrings.SEVERAL_RESULTS + rest


def test_mxops_imports_without_docstrings():
    subprocess.run([sys.executable, "-OO", "-B", "-c", "import mxops; mxops.grad"], check=True)


def test_an_inherited_method_can_still_be_found_by_its_name():
    assert pickle.loads(pickle.dumps(mxops.Symbol.__add__)) is mxops.Symbol.__add__
