"""Import statements for the stand-in's modules that have no file of that name."""

import functools
from importlib.machinery import ModuleSpec
from sys import modules
from types import ModuleType


class Finder:
    """Answers `import ROOT.a.b` with the attribute `a.b` of `package`."""

    def __init__(self, root: str, package: ModuleType) -> None:
        self._prefix, self._package = f"{root}.", package

    def find_spec(self, name: str, _path: object = None, _target: object = None, /) -> ModuleSpec | None:
        if not name.startswith(self._prefix):
            return None
        try:
            found = functools.reduce(getattr, name.removeprefix(self._prefix).split("."), self._package)
        except AttributeError as error:
            # Not a ModuleNotFoundError, whose message `from ... import` would drop.
            raise ImportError(str(error), name=name) from None
        if not isinstance(found, ModuleType):
            return None
        return ModuleSpec(name, self, loader_state=found)  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        """The usual kind will do, since it is replaced."""

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        modules[module.__name__] = module.__spec__.loader_state
