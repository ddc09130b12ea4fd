"""Check that the real MXNet opens the files that mxops writes, and gets the right results from them.

Each recorded case becomes a symbol file and a .params file, and the sample models and arrays are saved again.

example:
  python scripts/check_saved_files.py mxnet-env/bin/python
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import mxops
from conformance.compare import difference
from conformance.mxnet_worker import ENVIRONMENT
from saved_files.jobs import Job, all_jobs

QUIET = {"MXNET_STORAGE_FALLBACK_LOG_VERBOSE": "0"}
RUNNER = Path(__file__).resolve().parent / "saved_files" / "run_in_mxnet.py"


def needs_np_shape(job: Job) -> bool:
    values = job.arrays.values() if isinstance(job.arrays, dict) else job.arrays
    return any(not value.shape or 0 in value.shape for value in (*values, *job.expected))


def write_jobs(jobs: Sequence[Job], folder: Path) -> None:
    for number, job in enumerate(jobs):
        mxops.save_params(folder / f"{number}.params", job.arrays)
        if job.symbol is not None:
            job.symbol.save(folder / f"{number}.json")
    modes = {number: (job.symbol is not None, needs_np_shape(job)) for number, job in enumerate(jobs)}
    (folder / "jobs.json").write_text(json.dumps(modes))


def problem_of(job: Job, stem: Path) -> str | None:
    if stem.with_suffix(".error").exists():
        return f"MXNet refused it: {stem.with_suffix('.error').read_text()}"
    with np.load(stem.with_suffix(".npz")) as archive:
        results = list(archive.values())
    if len(results) != len(job.expected):
        return f"MXNet gave {len(results)} results, not {len(job.expected)}"
    return next((f"a result {found}" for found in map(difference, results, job.expected) if found), None)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("interpreter", help="a Python that has MXNet 1.9.1")
    options = parser.parse_args(arguments)
    jobs = all_jobs()
    with tempfile.TemporaryDirectory() as folder:
        write_jobs(jobs, Path(folder))
        try:
            subprocess.run(
                [options.interpreter, RUNNER, folder], env={**os.environ, **ENVIRONMENT, **QUIET}, check=True
            )
        except (OSError, subprocess.CalledProcessError) as error:
            parser.exit(2, f"{parser.prog}: error: cannot run MXNet: {error}\n")
        problems = {job.label: problem_of(job, Path(folder, str(number))) for number, job in enumerate(jobs)}
    failures = [f"{label}: {problem}" for label, problem in problems.items() if problem]
    print(*failures, f"MXNet agrees on {len(jobs) - len(failures)} of {len(jobs)} saved graphs and files", sep="\n")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
