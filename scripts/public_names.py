"""The public interface of mxops, read from the package itself."""

import inspect
import re
from collections.abc import Iterator
from types import ModuleType
from typing import NamedTuple

import mxops
import mxops.mxnet

# The public modules beside the package itself.
_FAMILIES = [mxops.contrib, mxops.linalg, mxops.optimizer, mxops.random]
# Classes that users get from a call and never make, with their public members where those are not all.
_NOT_CONSTRUCTED = {
    *("Operator", "Symbol", "Executor", "Traced"),
    *("mxnet.executor.Executor", "mxnet.ndarray.NDArray", "mxnet.symbol.Symbol"),
}
_ONLY_MEMBERS = {
    "Operator": ("backward", "infer_shape", "infer_type", "input_names", "num_outputs"),
    "Traced": ("item",),
}


class Entry(NamedTuple):
    name: str  # dotted for a member of a class or of a family
    value: object
    main_name: str  # differs from `name` for another spelling of the same object

    def signature(self) -> str:
        is_exception = inspect.isclass(self.value) and issubclass(self.value, Exception)
        if not callable(self.value) or is_exception or self.name in _NOT_CONSTRUCTED:
            return self.name
        parameters = inspect.signature(self.value).parameters.values()
        bare = [parameter.replace(annotation=parameter.empty) for parameter in parameters if parameter.name != "self"]
        return f"{self.name}{inspect.Signature(bare)}"

    def docstring(self) -> str:
        return inspect.getdoc(self.value) or ""


class Item(NamedTuple):
    """One entry of a section such as Parameters."""

    names: list[str]
    kind: str
    text: str


def sections(docstring: str) -> dict[str, str]:
    """The text of a numpydoc docstring by heading. What comes before the first has the heading ""."""
    parts = ["", *re.split(r"\n\n(\w[\w ]*)\n-{3,}\n", docstring)]
    return dict(zip(parts[::2], parts[1::2], strict=True))


def items(section: str) -> Iterator[Item]:
    for head, text in re.findall(r"(?m)^(\S.*)((?:\n +.*)*)", section):
        names, _, kind = head.rpartition(" : ")
        yield Item(names.split(", ") if names else [], kind, " ".join(text.split()))


def top_level_names() -> list[str]:
    """Those in `__all__`, and those kept out of it because they are builtins' names too."""
    names = [name for name in dir(mxops) if not name.startswith("_") and not inspect.ismodule(getattr(mxops, name))]
    return sorted(names, key=lambda name: (name.lower(), name))


def _members(name: str, kind: type) -> Iterator[Entry]:
    own = {member for base in kind.__mro__ if base.__module__.startswith("mxops") for member in vars(base)}
    for member in _ONLY_MEMBERS.get(name, sorted(own)):
        value = getattr(kind, member)
        if (member == "__call__" or not member.startswith("_")) and (callable(value) or isinstance(value, property)):
            yield Entry(f"{name}.{member}", value, f"{name}.{member}")


def entries() -> Iterator[Entry]:
    for name in top_level_names():
        value = getattr(mxops, name)
        main_name = value.__name__ if getattr(mxops, value.__name__, None) is value else name
        yield Entry(name, value, main_name)
        if inspect.isclass(value) and name == main_name:
            yield from _members(name, value)
    for family in _FAMILIES:
        prefix = family.__name__.removeprefix("mxops.")
        for name in sorted(family.__all__, key=str.lower):
            value = getattr(family, name)
            yield Entry(f"{prefix}.{name}", value, f"{prefix}.{value.__name__}")
            if inspect.isclass(value):
                yield from _members(f"{prefix}.{name}", value)


def _stand_in_entries(module: ModuleType = mxops.mxnet) -> Iterator[Entry]:
    """Pinned, but not in the reference pages: their meanings are MXNet's."""
    prefix = module.__name__.removeprefix("mxops.")
    for member in sorted(module.__all__, key=lambda name: (name.lower(), name)):
        name, value = f"{prefix}.{member}", getattr(module, member)
        is_own = inspect.ismodule(value) or value.__module__ == module.__name__ or module is not mxops.mxnet
        main_name = f"{prefix}.{value.__name__.rpartition('.')[2]}" if is_own else f"{value.__module__}.{member}"
        yield (entry := Entry(name, value, main_name.removeprefix("mxops.")))
        if entry.main_name == name and inspect.isclass(value):
            yield from _members(name, value)
        elif entry.main_name == name and inspect.ismodule(value) and "__all__" in vars(value):
            yield from _stand_in_entries(value)


def listing() -> str:
    pinned = [*entries(), *_stand_in_entries()]
    lines = [e.signature() if e.name == e.main_name else f"{e.name} = {e.main_name}" for e in pinned]
    return "\n".join(lines) + "\n"
