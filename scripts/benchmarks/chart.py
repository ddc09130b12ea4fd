"""A run's ratios as a bar chart."""

import math
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from benchmarks.groups import HEADLINE_GROUP
from benchmarks.results import Run
from benchmarks.tables import partial_note, setting_line, title

WIN_COLOUR = "#2b6cb0"
LOSS_COLOUR = "#dd6b20"
# Text stays text, and a fixed salt makes the same run give the same file.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "mxops", "font.size": 9}


def draw_chart(run: Run, path: Path) -> None:
    """Chart the large rows, or all rows of a run that has none. Bars grow from 1 on a logarithmic axis."""
    rows = run.compared_rows(HEADLINE_GROUP) or [row for row in run.rows if row.ratio is not None]
    if not rows:
        raise ValueError("a chart needs times of mxops and of at least one peer")
    rows.sort(key=lambda row: row.ratio)
    doublings = [math.log2(row.ratio) for row in rows]
    heading = "Speed of mxops over the fastest peer on each row"
    if mean := run.geometric_mean(HEADLINE_GROUP):
        heading += f" (geometric mean {mean:.2f})"
    if means := [f"{mean:.2f} ({group})" for group in run.frozen_groups if (mean := run.geometric_mean(group))]:
        heading += f"\nGeometric mean: {', '.join(means)}"

    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(8, 1.3 + 0.22 * len(rows)), layout="constrained")
        axes = figure.subplots()
        colours = [WIN_COLOUR if row.ratio >= 1 else LOSS_COLOUR for row in rows]
        bars = axes.barh([row.name for row in rows], doublings, height=0.7, color=colours)
        axes.bar_label(bars, [f"{row.ratio:.2f} vs {title(row.fastest_peer)}" for row in rows], padding=3)
        axes.axvline(0, color="black", linewidth=0.8)
        low, high = min(*doublings, 0), max(*doublings, 1)
        label_room = 0.45 * (high - low)
        ticks = range(math.ceil(low - label_room), math.floor(high + label_room) + 1)
        axes.set_xticks(ticks, [f"{2**tick}" if tick >= 0 else f"1/{2**-tick}" for tick in ticks])
        axes.set(xlim=(low - label_room if low < 0 else 0, high + label_room), ylim=(-0.7, len(rows) - 0.3))
        axes.tick_params(axis="y", length=0)
        axes.spines[["top", "right", "left"]].set_visible(False)
        figure.suptitle(heading)
        figure.supxlabel("\n".join([*setting_line(run).split("; ", 1), *partial_note(run)]), fontsize=7)
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
