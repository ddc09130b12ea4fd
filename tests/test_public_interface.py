"""What is public stays so, and its reference pages are current."""

import builtins
import inspect

import pytest

import make_reference
import mxops
import public_names

FUNCTIONS = [entry for entry in public_names.entries() if inspect.isfunction(entry.value)]
KEYWORD_ONLY = {
    *("reverse", "target_shape", "keep_highest", "transpose_a", "transpose_b", "forward_stype", "keepdims"),
    *("exclude", "mode", "sparse_grad", "inplace", "out", "req"),
}


def test_names_and_signatures_are_the_pinned_ones():
    pinned = make_reference.PINNED_INTERFACE.read_text(encoding="utf-8")
    assert public_names.listing() == pinned, "to add to the interface, run: python scripts/make_reference.py --pin"


def test_a_star_import_gives_every_public_name_but_those_of_builtins():
    names = [name for name in public_names.top_level_names() if not hasattr(builtins, name)]
    assert sorted(mxops.__all__) == sorted([*names, "__version__"])


def test_flags_and_rare_parameters_are_keyword_only():
    assert not [
        (entry.name, name)
        for entry in FUNCTIONS
        for name, parameter in inspect.signature(entry.value).parameters.items()
        if name in KEYWORD_ONLY and parameter.kind is not parameter.KEYWORD_ONLY
    ]


@pytest.mark.parametrize("path", make_reference.PAGES, ids=lambda path: path.name)
def test_reference_pages_are_current(path):
    is_current = path.read_text(encoding="utf-8") == make_reference.PAGES[path]()
    assert is_current, "run: python scripts/make_reference.py"
