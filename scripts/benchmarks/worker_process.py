"""Starting a library's worker and talking to it."""

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchmarks.libraries import Library
from benchmarks.machine import on_first_cores

SCRIPTS = Path(__file__).resolve().parents[1]
THREAD_VARIABLES = ("MXOPS_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# Some machines set these, and they slow NumPy's BLAS.
UNSET_VARIABLES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


class WorkerError(Exception):
    """A request failed, or the worker died on it."""


def worker_environment(threads: int) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if name not in UNSET_VARIABLES}
    environment.update(dict.fromkeys(THREAD_VARIABLES, str(threads)))
    environment["JAX_PLATFORMS"] = "cpu"
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(SCRIPTS), os.environ.get("PYTHONPATH")]))
    return environment


class WorkerProcess:
    """A long-lived worker. It starts on the first request, and again after a crash."""

    def __init__(self, library: Library, threads: int) -> None:
        self.library = library
        self.threads = threads
        self.process: subprocess.Popen[str] | None = None

    def ask(self, request: str, *arguments: Any) -> Any:
        """Call a method of `Worker`. Waiting for the reply is what keeps two libraries from overlapping."""
        if self.process is None:
            self.process = self._start()
        with suppress(BrokenPipeError):
            print(json.dumps([request, arguments]), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        if not line:
            status = self.process.wait()
            self.close()
            raise WorkerError(f"its process ended with status {status}")
        reply = json.loads(line)
        if "error" in reply:
            raise WorkerError(reply["error"])
        return reply["value"]

    def close(self) -> None:
        if self.process is not None:
            self.process.kill()
            self.process.communicate()
            self.process = None

    def _start(self) -> subprocess.Popen[str]:
        # JAX has no thread setting: it sizes its pool by the cores that it inherits.
        with on_first_cores(self.threads):
            return subprocess.Popen(
                [self.library.interpreter, "-m", "benchmarks.worker", self.library.name],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                # Not the checkout's root, where mxops/ would shadow the installed build.
                cwd=SCRIPTS,
                env=worker_environment(self.threads),
            )
