"""Measuring rows: the workers take turns, so that a row's times are taken close together."""

import math
import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from benchmarks.array_files import save_values
from benchmarks.copying import COPIES
from benchmarks.inputs import InputMaker, describe
from benchmarks.libraries import LIBRARIES, OURS
from benchmarks.machine import MEMORY_STATUS
from benchmarks.results import Row
from benchmarks.worker_process import WorkerError, WorkerProcess
from benchmarks.workload import Workload

# Always at hand, so it checks results and copies bytes even when it is not being timed.
REFEREE = "numpy"


@dataclass(frozen=True)
class Effort:
    medians: int  # the best of these counts
    duration: float  # seconds of samples in each


THOROUGH = Effort(medians=3, duration=0.04)
QUICK = Effort(medians=1, duration=0.02)
# A whole model's call is long, and the first few after a pause are slow.
THOROUGH_ON_MODELS = Effort(medians=5, duration=0.3)
QUICK_ON_MODELS = Effort(medians=2, duration=0.1)


class Runner:
    def __init__(self, libraries: Sequence[str], threads: int, scale: str, dtype: str, effort: Effort) -> None:
        self.libraries = libraries
        self.scale = scale
        self.dtype = dtype
        self.effort = effort
        # Ours comes last, so that a peer's result is the reference.
        names = sorted(dict.fromkeys([REFEREE, *libraries]), key=lambda name: name == OURS)
        self.workers = {name: WorkerProcess(LIBRARIES[name], threads) for name in names}

    def close(self) -> None:
        for worker in self.workers.values():
            worker.close()

    def versions(self) -> dict[str, str]:
        versions = {}
        for name in self.libraries:
            try:
                versions[name] = self.workers[name].ask("version")
            except WorkerError as error:
                raise WorkerError(f"cannot load {name}: {error}") from None
        return versions

    def measure(self, group: str, workload: Workload) -> Row:
        """A library that fails or disagrees gets an error in place of a time."""
        row = self._prepare(group, workload)
        timed = [name for name in self.libraries if name in workload.spellings]
        for _ in range(self.effort.medians):
            for name in timed:
                if name not in row.errors:
                    self._time_library(row, workload, name)
            if row.bytes_moved and not workload.yardstick:
                self._time_copy(row)
        return row

    def _prepare(self, group: str, workload: Workload) -> Row:
        inputs = list(workload.inputs(InputMaker(self.scale, self.dtype)))
        row = Row(workload.name, group, describe(inputs))
        if workload.yardstick:
            row.yardstick = workload.yardstick.label
        with tempfile.TemporaryDirectory(prefix="mxops-benchmark-") as folder:
            save_values(Path(folder, "inputs"), inputs)
            for name, worker in self.workers.items():
                if name not in workload.spellings:
                    continue
                try:
                    bytes_written = worker.ask("prepare", workload.pattern or workload.name, folder)
                except WorkerError as error:
                    row.errors[name] = str(error)
                    continue
                if workload.bytes_read:
                    row.bytes_moved = int(workload.bytes_read(*inputs)) + bytes_written
            if workload.measures_memory and MEMORY_STATUS.exists():
                self._measure_memory(row, workload, folder)
        return row

    def _measure_memory(self, row: Row, workload: Workload, folder: str) -> None:
        for name in self.libraries:
            if name in workload.spellings and name not in row.errors:
                with closing(WorkerProcess(LIBRARIES[name], self.workers[name].threads)) as fresh:
                    seconds, row.peak_bytes[name] = fresh.ask("start_up", workload.pattern or workload.name, folder)
                if workload.pattern:
                    row.first_seconds[name] = seconds

    def _time_library(self, row: Row, workload: Workload, name: str) -> None:
        worker = self.workers[name]
        try:
            seconds = worker.ask("time_row", self.effort.duration)
            row.seconds[name] = min(seconds, row.seconds.get(name, math.inf))
            if name == OURS and workload.yardstick:
                seconds = worker.ask("time_yardstick", self.effort.duration)
                row.yardstick_seconds = min(seconds, row.yardstick_seconds or math.inf)
        except WorkerError as error:
            row.errors[name] = str(error)
            row.seconds.pop(name, None)

    def _time_copy(self, row: Row) -> None:
        for name, worker in self.workers.items():
            if name in COPIES:
                # A copy's time is steady, so fewer samples do.
                seconds = worker.ask("time_copy", row.bytes_moved, self.effort.duration / 4)
                row.yardstick_seconds = min(seconds, row.yardstick_seconds or math.inf)
