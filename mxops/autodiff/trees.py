"""Lists, tuples, named tuples, dicts and dataclasses of arrays, nested in any way."""

import copy
import dataclasses
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

# A leaf, or a container of trees. Only the caller knows which.
Tree: TypeAlias = Any
_SEQUENCES = (list, tuple)


def _is_dataclass(tree: Tree) -> bool:
    return hasattr(tree, "__dataclass_fields__") and not isinstance(tree, type)


def _is_setting(value: object) -> bool:
    return value is None or isinstance(value, str | bool) or (callable(value) and not _is_dataclass(value))


def _branch_names(tree: Tree) -> list[str]:
    """A dataclass may also hold settings, such as a name or an activation function. They are no leaves."""
    return [field.name for field in dataclasses.fields(tree) if not _is_setting(getattr(tree, field.name, None))]


def map_leaves(function: Callable[[Tree], object], tree: Tree) -> Tree:
    """The same structure, with `function` applied to whatever is not a container."""
    if isinstance(tree, dict):
        return {key: map_leaves(function, branch) for key, branch in tree.items()}
    if isinstance(tree, _SEQUENCES):
        branches = [map_leaves(function, branch) for branch in tree]
        if isinstance(tree, list):
            return branches
        return type(tree)._make(branches) if hasattr(tree, "_fields") else tuple(branches)  # type: ignore[attr-defined]
    if not _is_dataclass(tree):
        return function(tree)
    # Not through the constructor, whose checks and conversions are meant for values and would spoil gradients.
    mapped = copy.copy(tree)
    for name in _branch_names(tree):
        object.__setattr__(mapped, name, map_leaves(function, getattr(tree, name)))
    return mapped


def leaves(tree: Tree) -> list[Tree]:
    """In the order in which `map_leaves` visits them."""
    found: list[Tree] = []
    map_leaves(found.append, tree)
    return found


def paired_leaves(tree: Tree, other: object, name: str) -> Iterator[tuple[Tree, object]]:
    """Each leaf of `tree` with what `other`, which errors call `name`, has in its place."""
    if isinstance(tree, dict):
        if not isinstance(other, dict) or other.keys() != tree.keys():
            raise ValueError(f"{name} must be a dict with the keys {list(tree)}")
        for key, branch in tree.items():
            yield from paired_leaves(branch, other[key], f"{name}[{key!r}]")
    elif isinstance(tree, list | tuple):
        if not isinstance(other, list | tuple) or len(other) != len(tree):
            raise ValueError(f"{name} must be a list or tuple of {len(tree)} entries")
        for position, branch in enumerate(tree):
            yield from paired_leaves(branch, other[position], f"{name}[{position}]")
    elif _is_dataclass(tree):
        if not isinstance(other, type(tree)):
            raise ValueError(f"{name} must be a {type(tree).__name__}")
        for field in _branch_names(tree):
            yield from paired_leaves(getattr(tree, field), getattr(other, field), f"{name}.{field}")
    else:
        yield tree, other
