"""Runs as text: for the terminal, and as Markdown."""

from collections.abc import Sequence

from benchmarks.groups import AVERAGED_GROUPS, GROUPS, WORKLOADS
from benchmarks.libraries import LIBRARIES, MAIN_PEERS, RUNTIMES
from benchmarks.results import COPY, FROZEN, Row, Run

MISSING = "-"
NAME_WIDTH = max(map(len, WORKLOADS))
COLUMN_WIDTH = 9
LEGEND = "Times are in milliseconds. Ratio: the fastest peer's time over mxops's, so above 1 mxops is faster."
COPY_LEGEND = "Copy: a threaded copy of the bytes that the row reads and writes."
START_UP_LEGEND = (
    "First: from loading the model to its first result. MB: the peak memory. Both are for each library in turn, "
    "in a fresh process."
)


def title(library: str) -> str:
    return LIBRARIES[library].title


def threads_phrase(run: Run) -> str:
    return "1 thread" if run.threads == 1 else f"{run.threads} threads"


def software_line(run: Run) -> str:
    return f"{run.machine}; " + ", ".join(f"{title(name)} {version}" for name, version in run.versions.items())


def setting_line(run: Run) -> str:
    return f"{software_line(run)}; {threads_phrase(run)}, {run.dtype}, {run.scale} sizes."


def partial_note(run: Run) -> list[str]:
    absent = [title(name) for name in (RUNTIMES if run.frozen_groups else MAIN_PEERS) if name not in run.versions]
    return [f"The ratios are partial: measured without {', '.join(absent)}."] if absent else []


def averaged_groups(run: Run) -> dict[str, str]:
    """By group, what its rows are called."""
    return AVERAGED_GROUPS | {group: group.replace(f"{FROZEN},", "models at") for group in run.frozen_groups}


def summary_lines(run: Run) -> list[str]:
    lines = [f"{title(name)} failed on {row.name}: {error}" for row in run.rows for name, error in row.errors.items()]
    for row in () if run.frozen_groups else run.rows:
        if peaks := [f"{title(name)} {peak / 1e6:.0f} MB" for name, peak in row.peak_bytes.items()]:
            lines.append(f"Peak memory of {row.name}, beyond its inputs: {', '.join(peaks)}.")
    for group, rows in averaged_groups(run).items():
        if lowest := run.lowest_row(group):
            count = len(GROUPS.get(group) or [row for row in run.rows if row.group == group])
            lines.append(
                f"Geometric mean over {len(run.compared_rows(group))} of the {count} {rows}: "
                f"{run.geometric_mean(group):.2f}. Lowest ratio: {lowest.ratio:.2f} ({lowest.name})."
            )
    return lines + partial_note(run)


def _figure(value: float | None, decimals: int = 2) -> str:
    return MISSING if value is None else f"{value:.{decimals}f}"


def _milliseconds(seconds: float | None) -> str:
    if seconds is None:
        return MISSING
    return f"{seconds * 1e3:.0f}" if seconds >= 0.1 else f"{seconds * 1e3:.3g}"


def _headings(run: Run, group: str) -> list[str]:
    others = ["First", "MB"] if group.startswith(FROZEN) else ["GB/s", "Copy", "Time/copy"]
    return [*map(title, run.versions), "Ratio", *others]


def _start_up_cells(run: Run, row: Row) -> list[str]:
    """Each has a figure for each library, in the order of the columns."""
    if not row.first_seconds:
        return [MISSING, MISSING]
    firsts = [_milliseconds(row.first_seconds.get(name)) for name in run.versions]
    peaks = [f"{row.peak_bytes[name] / 1e6:.0f}" if name in row.peak_bytes else MISSING for name in run.versions]
    return [" / ".join(firsts), " / ".join(peaks)]


def _cells(run: Run, row: Row) -> list[str]:
    times = ["failed" if name in row.errors else _milliseconds(row.seconds.get(name)) for name in run.versions]
    if row.group.startswith(FROZEN):
        return [*times, _figure(row.ratio), *_start_up_cells(run, row)]
    against = _figure(row.times_yardstick)
    if row.yardstick != COPY and row.times_yardstick is not None:
        against += f" of {row.yardstick}"
    copy_seconds = row.yardstick_seconds if row.yardstick == COPY else None
    return [
        *times,
        _figure(row.ratio),
        _figure(row.gigabytes_per_second, 1),
        _milliseconds(copy_seconds),
        against,
    ]


def _text_line(run: Run, group: str, name: str, cells: Sequence[str]) -> str:
    wide = dict.fromkeys(["First", "MB"], 7 * len(run.versions))
    widths = [max(len(heading), wide.get(heading, COLUMN_WIDTH)) for heading in _headings(run, group)]
    return " ".join([name.ljust(NAME_WIDTH), *map(str.rjust, cells, widths)])


def text_heading(run: Run, group: str) -> str:
    return "\n" + _text_line(run, group, f"{group} (ms)", _headings(run, group))


def text_row(run: Run, row: Row) -> str:
    return _text_line(run, row.group, row.name, _cells(run, row))


def _markdown_table(headings: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int) -> str:
    rule = ["---"] * text_columns + ["---:"] * (len(headings) - text_columns)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [headings, rule, *rows])


def markdown(run: Run) -> str:
    """Every figure of one run, with each row's best time in bold."""
    rows = []
    for row in run.rows:
        cells = _cells(run, row)
        if row.seconds:
            best = list(run.versions).index(min(row.seconds, key=row.seconds.get))
            cells[best] = f"**{cells[best]}**"
        rows.append([row.name, row.inputs, *cells])
    group, legend = (FROZEN, START_UP_LEGEND) if run.frozen_groups else ("", COPY_LEGEND)
    table = _markdown_table(["Workload", "Inputs", *_headings(run, group)], rows, text_columns=2)
    return "\n\n".join([setting_line(run), f"{LEGEND} {legend}", table, *summary_lines(run)])


def _run_labels(runs: Sequence[Run]) -> list[str]:
    """Name each run by the settings in which the runs differ."""
    settings = [(run.scale, run.dtype, threads_phrase(run), run.machine) for run in runs]
    differing = [values for values in zip(*settings, strict=True) if len(set(values)) > 1]
    labels = [", ".join(values) for values in zip(*differing, strict=True)]
    return labels or [f"run {number}" for number in range(1, len(runs) + 1)]


def markdown_of_ratios(runs: Sequence[Run]) -> str:
    """One table with a column of ratios for each run."""
    ratios = [{row.name: row.ratio for row in run.rows} for run in runs]
    names = dict.fromkeys(name for by_name in ratios for name in by_name)
    rows = [[name, *(_figure(by_name.get(name)) for by_name in ratios)] for name in names]
    for group, label in averaged_groups(runs[0]).items():
        if any(lowest := [run.lowest_row(group) for run in runs]):
            rows.append([f"**Geometric mean, {label}**", *(_figure(run.geometric_mean(group)) for run in runs)])
            rows.append([f"**Lowest, {label}**", *(_figure(row and row.ratio) for row in lowest)])
    table = _markdown_table(["Workload", *_run_labels(runs)], rows, text_columns=1)
    software = dict.fromkeys(f"{software_line(run)}." for run in runs)
    notes = dict.fromkeys(note for run in runs for note in partial_note(run))
    return "\n\n".join([*software, table, *notes])
