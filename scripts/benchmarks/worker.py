"""The process that holds one library: it answers JSON requests, one a line, until its input closes."""

import json
import os
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.agreement import WrongResultError, check_agreement, result_arrays
from benchmarks.array_files import load_arrays, load_inputs, save_values
from benchmarks.copying import COPIES, copy_buffers
from benchmarks.frozen.engines import PREDICTION
from benchmarks.groups import WORKLOADS
from benchmarks.libraries import LIBRARIES, Call, Library
from benchmarks.machine import memory_bytes
from benchmarks.timing import median_seconds, wait_until_quiet
from benchmarks.workload import Workload

# A spelling this many times slower than its library's best is not timed again.
HOPELESS = 2.0


def _workload(name: str) -> Workload:
    return PREDICTION if name == PREDICTION.name else WORKLOADS[name]


class Worker:
    """Each public method is a request. `prepare` starts a row, and the timing requests refer to that row."""

    workload: Workload

    def __init__(self, library: Library) -> None:
        self.library = library
        self.inputs: list[Any] = []
        self.calls: list[Call] = []

    def version(self) -> str:
        return self.library.version()

    def prepare(self, name: str, folder: str) -> int:
        """Bind and check the row's spellings; return the bytes written. The first result is the reference."""
        self.inputs, self.calls = [], []
        self.workload = _workload(name)
        self.inputs = self.library.adopt(load_inputs(Path(folder, "inputs")))
        spellings = self.workload.spellings[self.library.name]
        if self.workload.self_timed:
            self.calls = [partial(spelling, self.library.module(), *self.inputs) for spelling in spellings]
            return 0
        self.calls = [self.library.bind(spelling, self.inputs) for spelling in spellings]
        reference = Path(folder, "reference")
        for number, call in enumerate(self.calls, start=1):
            try:
                results = result_arrays(self.library, call(), self.inputs)
                if reference.exists():
                    check_agreement(
                        results, load_arrays(reference), self.workload.tolerance, self.workload.agrees_on_average
                    )
                else:
                    save_values(reference, results)
            except WrongResultError as error:
                raise WrongResultError(f"spelling {number}: {error}") from None
        return sum(result.nbytes for result in results)

    def start_up(self, name: str, folder: str) -> tuple[float, int]:
        """For the row's first spelling, the seconds to a first result, and how far two calls raise the resident memory.

        It needs a fresh process.
        """
        self.library.module()
        # Kept to the end: once freed, they would count in the peak but not in the level before it.
        originals = load_inputs(Path(folder, "inputs"))
        inputs = self.library.adopt(originals)
        before, start = memory_bytes("VmRSS"), time.perf_counter()
        call = self.library.bind(_workload(name).spellings[self.library.name][0], inputs)
        call()
        seconds = time.perf_counter() - start
        call()
        return seconds, memory_bytes("VmHWM") - before

    def time_row(self, duration: float) -> float:
        with self.workload.surroundings():
            times = [call() if self.workload.self_timed else median_seconds(call, duration) for call in self.calls]
        best = min(times)
        self.calls = [call for call, taken in zip(self.calls, times, strict=True) if taken <= HOPELESS * best]
        return best

    def time_yardstick(self, duration: float) -> float:
        total = 0.0
        for part in self.workload.yardstick.parts:
            wait_until_quiet()
            total += median_seconds(self.library.bind(part, self.inputs), duration)
        return total

    def time_copy(self, bytes_moved: int, duration: float) -> float:
        buffers = self.library.adopt(copy_buffers(bytes_moved))
        copies = COPIES[self.library.name]
        return min(median_seconds(self.library.bind(copy, buffers), duration) for copy in copies)


def serve(worker: Worker) -> None:
    # Whatever a library prints must not land among the replies.
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as replies:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        for line in sys.stdin:
            request, arguments = json.loads(line)
            try:
                reply = {"value": getattr(worker, request)(*arguments)}
            except Exception as error:
                reply = {"error": f"{type(error).__name__}: {error}"}
            wait_until_quiet()
            print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    serve(Worker(LIBRARIES[sys.argv[1]]))
