"""`mxops profile`."""

import argparse

import numpy as np

from mxops.base.errors import listed
from mxops.base.types import Array
from mxops.cli.arguments import AddParser, add_model, add_shapes, by_input, open_model, positive
from mxops.formats.terminal import in_columns, printable
from mxops.frozen.profiling import Timing, profile
from mxops.graph.examples import working_shapes
from mxops.graph.inference import SHAPE
from mxops.model import FrozenModel, Model


def _sample(model: Model, frozen: FrozenModel, options: argparse.Namespace) -> dict[str, Array]:
    """Items from 1 to 2, which also serve as indices and as lengths."""
    reader, stated = frozen._reader, by_input(options.shapes, model.input_names)
    given = {name: model.params[name].shape for name in reader.weights} | stated
    if (shapes := working_shapes(reader.graph, given, reader.names)) is None:
        reader.graph.infer(SHAPE, given)  # says what is wrong with the shapes, if anything is
        raise ValueError(f"no shapes were found that suit {listed(reader.names)}; give them with --shape")
    rng = np.random.default_rng(0)
    dtypes = {name: reader.fitting_dtype(name, reader.weights) for name in reader.names}
    return {name: np.asarray(rng.uniform(1, 2, shapes[name]), dtype) for name, dtype in dtypes.items()}


def _row(timing: Timing, total: float) -> list[str]:
    rate = f"{timing.operations / timing.seconds / 1e9:7.0f}" if timing.operations and timing.seconds else ""
    return [f"{1e3 * timing.seconds:9.3f}", f"{timing.seconds / total:6.1%}", rate, timing.label, timing.work]


def _profile(options: argparse.Namespace) -> None:
    model = open_model(options)
    frozen = model.freeze()
    sample = _sample(model, frozen, options)
    schedule, arrays = frozen._predictor.schedule_for(sample)
    if schedule is None:
        raise ValueError("a model with sparse values or states to update runs as a plain one, which has no profile")
    timings = profile(schedule, arrays, options.rounds)
    total = Timing("total", "", sum(each.operations for each in timings), sum(each.seconds for each in timings))
    rows = [["       ms", " share", "GFLOP/s", "step", "work"]]
    rows += [_row(timing, total.seconds or 1) for timing in [*timings, total]]
    inputs = ", ".join(f"{name} {array.shape}" for name, array in sample.items())
    print(printable(f"{inputs}: medians of {options.rounds} runs, in {schedule.arena_bytes / 1e6:.1f} MB of scratch"))
    print(*in_columns(rows), sep="\n")


def add_to(add_parser: AddParser) -> None:
    parser = add_parser("profile", help="freeze a model, and print each step's time and GFLOP/s")
    add_model(parser)
    add_shapes(parser)
    parser.add_argument("--rounds", type=positive, default=20, metavar="N", help="default: %(default)s")
    parser.set_defaults(run=_profile)
