"""One of everything that can be pickled. Run with a folder's name, this stores it there at every protocol.

Each value lies beside plain data from which a later version can make the same again. Store them for each release,
as data/pickles/VERSION, and never change those that are there.
"""

import functools
import pickle
import sys
from pathlib import Path

import numpy as np

import mxops
from mxnet2_samples import expression_cases, model_cases, numpy_mode_calls
from table.samples import SAMPLES

DATA = Path(__file__).parents[1] / "data"
MODEL_FILES = [DATA / "models" / "factorisation" / name for name in ("model-symbol.json", "model-0000.params")]
UNRUNNABLE = DATA / "pickles" / "unrunnable-symbol.json"
PROTOCOLS = range(pickle.HIGHEST_PROTOCOL + 1)


def graph_of(calls):
    """A node for each call, on variables that declare their shapes."""
    outputs = []
    for name, (attrs, shapes) in calls.items():
        op = mxops.get_op(name)
        inputs = [mxops.Variable(f"{name}_{position}", shape) for position, shape in enumerate(shapes)]
        outputs += mxops.Variable("unused").__mxops_call__(op, op.params.parse(attrs), inputs, name)
    return mxops.Group(outputs)


def everything():
    public = {name: getattr(mxops, name) for name in dir(mxops) if not name.startswith("_")}
    fullest_last = sorted(SAMPLES, key=lambda sample: len(sample.attrs))
    calls = {s.op: (s.attrs_for("float32"), [x.shape for x in s.draw("float32")]) for s in fullest_last}
    parameters = {name: attrs for name, (attrs, _) in calls.items()}
    for case in (*expression_cases(), *model_cases()):
        parameters |= {node.op.name: dict(vars(node.params)) for node in numpy_mode_calls(case.model.symbol)}
    product = mxops.Variable("w", dtype="float64") * mxops.Variable("x")
    return {
        "tables": {
            "public": {name: value for name, value in public.items() if callable(value)},
            "method": mxops.Operator.infer_shape,
            "operators": {name: (mxops.get_op(name), mxops.get_op(name).params) for name in mxops.list_ops()},
            "params": {name: (attrs, mxops.get_op(name).params.parse(attrs)) for name, attrs in parameters.items()},
            "partial": functools.partial(mxops.repeat, repeats=2),
            "rows": mxops.RowSparse([[1.0, 2.0]], [1], (2, 2)),
            "warning": mxops.DenseFallbackWarning("made dense"),
        },
        "graphs": {
            "calls": (calls, graph_of(calls)),
            "unrunnable": mxops.load_symbol(UNRUNNABLE),
            "executor": product.bind({"w": np.array([2.0])}, grad_req={"w": "write"}),
            "model": mxops.load_model(*MODEL_FILES),
        },
    }


class _PortablePickler(pickle.Pickler):
    def reducer_override(self, value):
        """NumPy 1 cannot read the form that NumPy 2 gives an array at protocol 5."""
        return value.__reduce__() if isinstance(value, np.ndarray) else NotImplemented


def store(folder):
    folder.mkdir(parents=True)
    for group, values in everything().items():
        # 0.1.0 could not pickle a graph at the first two.
        for protocol in PROTOCOLS[2:] if (group, mxops.__version__) == ("graphs", "0.1.0") else PROTOCOLS:
            with open(folder / f"{group}-{protocol}.pickle", "wb") as file:
                _PortablePickler(file, protocol).dump(values)


if __name__ == "__main__":
    store(Path(sys.argv[1]))
