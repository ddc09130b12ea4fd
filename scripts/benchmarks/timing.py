"""Timing of one call."""

import statistics
import time
import timeit

from benchmarks.libraries import Call

SHORTEST_SAMPLE = 100e-6  # long enough to hide the cost of reading the clock
LONG_CALL = 0.2  # a call this long needs neither a warm-up nor repeats
FEWEST_SAMPLES = 3
QUIET_WINDOW = 0.012  # longer than a scheduler tick, which is when other threads' CPU time is counted
LONGEST_WAIT = 1.0


def median_seconds(call: Call, duration: float) -> float:
    """The median time of a call, allocating and freeing its result, over about `duration` seconds."""
    timer = timeit.Timer(call)
    warm_up = timer.timeit(1)
    if warm_up > LONG_CALL:
        return warm_up
    calls = 1
    while timer.timeit(calls) < SHORTEST_SAMPLE:
        calls *= 4
    samples = []
    deadline = time.perf_counter() + duration
    while len(samples) < FEWEST_SAMPLES or time.perf_counter() < deadline:
        samples.append(timer.timeit(calls) / calls)
    return statistics.median(samples)


def wait_until_quiet() -> None:
    """Return once this process's idle threads have stopped spinning, so that they slow nobody else."""
    deadline = time.perf_counter() + LONGEST_WAIT
    while time.perf_counter() < deadline:
        before = time.process_time()
        time.sleep(QUIET_WINDOW)
        if time.process_time() - before < QUIET_WINDOW / 10:
            return
