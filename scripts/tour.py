"""Take a digit reader that MXNet trained, and run it, export it to ONNX, and run its old script without MXNet.

The model and its data are described in tests/data/models/digits/README.md.
"""

import argparse
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def show_and_run(module: str, *arguments: str) -> None:
    print(f"\n$ {shlex.join(['python', '-m', module, *arguments])}", flush=True)
    if status := subprocess.run([sys.executable, "-m", module, *arguments]).returncode:
        sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default="build", help="for the results; default: %(default)s")
    folder = parser.parse_args(arguments).folder
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot write to {folder}: {error}")
    model = os.path.relpath(ROOT / "tests/data/models/digits")
    show_and_run("mxops", "run", model, f"{model}/digits.npz:test_images", "-o", f"{folder}/digits.npz")
    show_and_run("mxops", "export", model, "-o", f"{folder}/digits.onnx", "--shape", "N,1,8,8")
    show_and_run("mxops.mxnet", os.path.relpath(ROOT / "scripts/read_digits_in_mxnet.py"), model)


if __name__ == "__main__":
    main()
