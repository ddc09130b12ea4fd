"""`python -m mxops.mxnet script.py ARGS` runs a script in which `import mxnet` gives the stand-in."""

import importlib
import os
import runpy
import sys

_USAGE = "usage: python -m mxops.mxnet SCRIPT [ARGS...]\n       python -m mxops.mxnet -m MODULE [ARGS...]"


def _redirect_imports() -> None:
    """A folder on the path also reaches the workers that `multiprocessing` spawns."""
    sys.path.insert(1, os.path.join(os.path.dirname(__file__), "_redirect"))
    # Ahead of the script, which may put a checkout of MXNet first on the path.
    importlib.import_module("mxnet")


def main(arguments: list[str]) -> int:
    match arguments:
        case ["-h" | "--help", *_]:
            print(f"{_USAGE}\n\nRun a Python program in which `import mxnet` gives mxops.mxnet.")
        case ["-m", module, *rest]:
            _redirect_imports()
            sys.argv = [module, *rest]
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case [script, *_] if os.path.exists(script):
            _redirect_imports()
            sys.argv = arguments
            # As Python does for a script: its own folder takes the place of the working one.
            if not getattr(sys.flags, "safe_path", sys.flags.isolated):
                sys.path[0] = os.path.dirname(os.path.realpath(script))
            runpy.run_path(os.path.abspath(script), run_name="__main__")
        case [script, *_] if not script.startswith("-"):
            print(f"mxops.mxnet: there is no script {script}", file=sys.stderr)
            return 2
        case _:
            print(_USAGE, file=sys.stderr)
            return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
