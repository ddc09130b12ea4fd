"""Time mxops beside NumPy, PyTorch and JAX, each in its own process, after checking that they agree.

examples:
  python scripts/benchmark.py                          every row, in a few minutes
  python scripts/benchmark.py --quick transpose tiny   rows and groups chosen by name
  python scripts/benchmark.py large --scale odd --json odd.json
  python scripts/benchmark.py frozen                   frozen models beside ONNX Runtime and OpenVINO
  python scripts/benchmark.py frozen resnet bert --models FOLDER --batches 1 --quick
  python scripts/benchmark.py --load run.json --markdown --chart ratios.svg
  python scripts/benchmark.py --load run.json odd.json       a column of ratios for each run
"""

import argparse
import dataclasses
import importlib.util
import re
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TextIO

from benchmarks import tables
from benchmarks.frozen.engines import PREDICTION
from benchmarks.groups import GROUPS
from benchmarks.inputs import DTYPES, SCALES
from benchmarks.libraries import LIBRARIES, RUNTIMES
from benchmarks.machine import available_cores, describe_machine
from benchmarks.results import FROZEN, Run
from benchmarks.runner import QUICK, QUICK_ON_MODELS, REFEREE, THOROUGH, THOROUGH_ON_MODELS, Runner
from benchmarks.worker_process import WorkerError
from benchmarks.workload import Workload

CACHE = Path(__file__).resolve().parents[1] / "build" / "frozen-models"


def batch_sizes(text: str) -> list[int]:
    sizes = [int(size) for size in text.split(",")]
    if min(sizes) < 1:
        raise ValueError(text)
    return sizes


def parse_options(arguments: Sequence[str] | None) -> argparse.Namespace:
    installed = [name for name, library in LIBRARIES.items() if library.is_installed()]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add(
        "rows",
        nargs="*",
        help=f"groups ({', '.join(GROUPS)}) or regular expressions for row names; "
        f"or {FROZEN}, and regular expressions for its models",
    )
    add("--libraries", help=f"separated by commas (default: those of {','.join(installed)} that suit the rows)")
    add("--threads", type=int, default=available_cores(), help="default: %(default)s")
    add("--dtype", choices=DTYPES, default="float32")
    add("--scale", choices=SCALES, default="listed", help="large: ten times the elements; short: short rows")
    add("--quick", action="store_true", help="one short median in place of the best of three")
    add("--rounds", type=int, help="take the best of this many medians, which steadies a noisy machine")
    add("--json", type=Path, metavar="FILE", help="save the run")
    add("--load", type=Path, metavar="FILE", nargs="+", help="report on saved runs, measuring nothing")
    add("--markdown", action="store_true", help="print a Markdown table; progress goes to standard error")
    add("--chart", type=Path, metavar="FILE.svg", help="draw the ratios (of the first run, if several)")
    add = parser.add_argument_group(f"for {FROZEN}, where --quick also leaves out First and MB").add_argument
    add(
        "--models", type=Path, action="append", default=[], metavar="FOLDER", help="more, as check_models.py reads them"
    )
    add("--batches", type=batch_sizes, default=[1, 16], metavar="N,...", help="default: 1,16")
    add("--cache", type=Path, default=CACHE, metavar="FOLDER", help="keeps the exports (default: build/frozen-models)")
    options = parser.parse_intermixed_args(arguments)

    suitable = PREDICTION.spellings.keys() - {REFEREE} if FROZEN in options.rows else LIBRARIES.keys() - set(RUNTIMES)
    chosen = options.libraries.split(",") if options.libraries else [name for name in installed if name in suitable]
    if unavailable := [name for name in chosen if name not in installed]:
        parser.error(f"not among the installed libraries ({', '.join(installed)}): {', '.join(unavailable)}")
    if unsuitable := [name for name in chosen if name not in suitable]:
        parser.error(f"these rows do not run in {', '.join(unsuitable)}")
    if FROZEN in options.rows and (options.dtype, options.scale) != ("float32", "listed"):
        parser.error(f"{FROZEN} takes neither --dtype nor --scale")
    if options.models and FROZEN not in options.rows:
        parser.error(f"--models is for the group {FROZEN}")
    options.libraries = [name for name in LIBRARIES if name in chosen]
    for name, count in ("--threads", options.threads), ("--rounds", options.rounds):
        if count is not None and count < 1:
            parser.error(f"{name} must be at least 1, not {count}")
    if options.load and (options.rows or options.json):
        parser.error("--load reports on whole saved runs, so it takes neither rows nor --json")
    # Found now, and not after minutes of measuring.
    if options.chart and not importlib.util.find_spec("matplotlib"):
        parser.error("--chart needs matplotlib")
    for path in (options.json, options.chart):
        if path and not path.parent.is_dir():
            parser.error(f"no such directory: {path.parent}")
    return options


def select_workloads(patterns: Sequence[str]) -> dict[str, list[Workload]]:
    """The rows of each group that some pattern asks for; with no patterns, all of them."""

    def matches(pattern: str, group: str, workload: Workload) -> bool:
        if pattern in GROUPS:
            return pattern == group
        return re.search(pattern, workload.name, re.IGNORECASE) is not None

    for pattern in patterns:
        if not any(matches(pattern, group, workload) for group in GROUPS for workload in GROUPS[group]):
            raise ValueError(f"no row or group matches {pattern!r}")
    selected = {
        group: [row for row in workloads if any(matches(pattern, group, row) for pattern in patterns or GROUPS)]
        for group, workloads in GROUPS.items()
    }
    return {group: workloads for group, workloads in selected.items() if workloads}


def measure(options: argparse.Namespace, progress: TextIO) -> Run:
    selected = select_workloads(options.rows)
    effort = QUICK if options.quick else THOROUGH
    effort = dataclasses.replace(effort, medians=options.rounds or effort.medians)
    with closing(Runner(options.libraries, options.threads, options.scale, options.dtype, effort)) as runner:
        run = Run(describe_machine(), runner.versions(), options.threads, options.dtype, options.scale)
        print(tables.setting_line(run), file=progress)
        for group, workloads in selected.items():
            print(tables.text_heading(run, group), file=progress)
            for workload in workloads:
                if absent := [name for name in workload.needs if not importlib.util.find_spec(name)]:
                    print(f"{workload.name}: skipped, needs {', '.join(absent)}", file=progress)
                    continue
                run.rows.append(runner.measure(group, workload))
                print(tables.text_row(run, run.rows[-1]), file=progress, flush=True)
    print("", *tables.summary_lines(run), sep="\n", file=progress)
    return run


def measure_frozen(options: argparse.Namespace, progress: TextIO) -> Run:
    from benchmarks.frozen.exports import Source, select_models  # it loads mxops, which other rows leave to workers

    models = select_models(options.models, [pattern for pattern in options.rows if pattern != FROZEN])
    effort = QUICK_ON_MODELS if options.quick else THOROUGH_ON_MODELS
    effort = dataclasses.replace(effort, medians=options.rounds or effort.medians)
    with closing(Runner(options.libraries, options.threads, options.scale, options.dtype, effort)) as runner:
        run = Run(describe_machine(), runner.versions(), options.threads, options.dtype, options.scale)
        print(tables.setting_line(run), file=progress)
        for batch in options.batches:
            group = f"{FROZEN}, batch {batch}"
            print(tables.text_heading(run, group), file=progress)
            for name, path in models.items():
                try:
                    workload = Source(name, path, options.cache).workload(batch)
                except ValueError as error:
                    print(f"{name}: skipped, {' '.join(str(error).split())}", file=progress)
                    continue
                run.rows.append(runner.measure(group, dataclasses.replace(workload, measures_memory=not options.quick)))
                print(tables.text_row(run, run.rows[-1]), file=progress, flush=True)
    print("", *tables.summary_lines(run), sep="\n", file=progress)
    return run


def load_run(path: Path) -> Run:
    try:
        return Run.load(path)
    except (ValueError, TypeError, KeyError):
        raise ValueError(f"{path} is not a run saved by --json") from None


def report(options: argparse.Namespace) -> list[Run]:
    if options.load:
        runs = [load_run(path) for path in options.load]
    else:
        progress = sys.stderr if options.markdown else sys.stdout
        runs = [(measure_frozen if FROZEN in options.rows else measure)(options, progress)]
    if options.json:
        runs[0].save(options.json)
    if options.markdown or (options.load and not options.chart):
        print(tables.markdown(runs[0]) if len(runs) == 1 else tables.markdown_of_ratios(runs))
    if options.chart:
        from benchmarks.chart import draw_chart  # matplotlib is optional

        draw_chart(runs[0], options.chart)
    return runs


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status is 1 if any library failed on a row or disagreed with the others."""
    options = parse_options(arguments)
    try:
        runs = report(options)
    except (OSError, ValueError, re.error, WorkerError) as error:
        print(f"benchmark.py: error: {error}", file=sys.stderr)
        return 2
    return int(any(row.errors for run in runs for row in run.rows))


if __name__ == "__main__":
    sys.exit(main())
