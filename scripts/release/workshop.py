"""A folder outside the checkout, in which each distribution and environment is made once."""

import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
# From a C compiler, or from Cython.
WARNING = re.compile(r"^(\S+:\d+:\d+: warning: |(warning|performance hint): \S+\.(pyx|pxd):).*", re.MULTILINE)
TOOLS = ["build", "auditwheel", "patchelf", "setuptools>=77", "Cython>=3.1.4,<4"]
SECONDS_FOR_A_COMMAND = 3600

T = TypeVar("T")


class Failure(Exception):
    """A check did not hold."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Failure(problem)


def require_no_warning(build_output: str) -> None:
    warnings = [match.group() for match in WARNING.finditer(build_output)]
    require(not warnings, "\n".join([f"{len(warnings)} compiler warnings", *sorted(set(warnings))]))


def run(*command: object, cwd: Path, **variables: str) -> str:
    """The command's output. Nothing in its environment leads back to the checkout or alters the build."""
    words = list(map(str, command))
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHONPATH", "MXOPS_"))}
    finished = subprocess.run(
        words,
        cwd=cwd,
        env=inherited | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=SECONDS_FOR_A_COMMAND,
    )
    require(finished.returncode == 0, f"{shlex.join(words)} failed\n{finished.stdout}")
    return finished.stdout


def once(make: Callable[..., T]) -> Callable[..., T]:
    """The first step to ask makes it; the others wait, and share its result or its failure."""
    lock, outcomes = threading.Lock(), {}

    @functools.wraps(make)
    def shared(*arguments: Any) -> T:
        with lock:
            if arguments not in outcomes:
                try:
                    outcomes[arguments] = make(*arguments)
                except Failure as failure:
                    outcomes[arguments] = failure
        if isinstance(outcomes[arguments], Failure):
            raise outcomes[arguments]
        return outcomes[arguments]

    return shared


class Workshop:
    def __init__(self, folder: Path, secondary_levels: str, secondary_tests: list[str]) -> None:
        self.folder = folder
        self.secondary_build = {"MXOPS_BUILD_LEVELS": secondary_levels, "MXOPS_BUILD_OPENMP": "required"}
        self.secondary_tests = secondary_tests

    def pip(self, python: Path, *arguments: object, **variables: str) -> str:
        return run(sys.executable, "-m", "pip", "--python", python, *arguments, cwd=self.folder, **variables)

    def environment(
        self, name: str, *requirements: object, base: Path = Path(sys.executable), **variables: str
    ) -> Path:
        """The interpreter of a new virtual environment."""
        run(base, "-m", "venv", "--without-pip", name, cwd=self.folder)
        python = self.folder / name / "bin" / "python"
        self.pip(python, "install", "--no-compile", *requirements, **variables)
        return python

    @once
    def clone(self) -> Path:
        """What is released is what is committed."""
        run("git", "clone", "--quiet", ROOT, "clone", cwd=self.folder)
        return self.folder / "clone"

    @once
    def tools(self) -> Path:
        return self.environment("tools", *TOOLS)

    @once
    def sdist(self) -> Path:
        run(self.tools(), "-m", "build", "--sdist", "--outdir", "sdist", self.clone(), cwd=self.folder)
        return next(self.folder.glob("sdist/*.tar.gz"))

    def unpacked(self, name: str) -> Path:
        with tarfile.open(self.sdist()) as archive:
            archive.extractall(self.folder / name, filter="data")
        return next((self.folder / name).iterdir())

    @once
    def checks(self) -> Path:
        """The sdist without the package, so that its tests and scripts can only import an installed copy."""
        folder = self.unpacked("checks")
        for path in [folder / "mxops", *folder.glob("*.egg-info")]:
            shutil.rmtree(path)
        return folder

    @once
    def wheel(self) -> tuple[Path, str]:
        """This Python's wheel with every SIMD level, built from the sdist, and the build's output."""
        command = [self.tools(), "-m", "build", "--wheel", "--outdir", "wheel", self.unpacked("source")]
        output = run(*command, cwd=self.folder, CC="gcc", MXOPS_BUILD_OPENMP="required")
        return next(self.folder.glob("wheel/*.whl")), output

    @once
    def repaired_wheel(self) -> Path:
        path = f"{self.tools().parent}{os.pathsep}{os.environ['PATH']}"
        run(self.tools(), "-m", "auditwheel", "repair", self.wheel()[0], cwd=self.folder, PATH=path)
        return next(self.folder.glob("wheelhouse/*.whl"))
