import os
import sys

import mxnet.ndarray as F
import numpy as np

MODELS = sys.argv[1]
DIGITS = os.path.join(MODELS, "digits", "model")
RANDOM = np.random.RandomState(0)


def digits(count):
    """Images as uint8, and their labels."""
    stored = np.load(os.path.join(MODELS, "digits", "digits.npz"))
    return stored["test_images"][:count].reshape(-1, 1, 8, 8), stored["test_labels"][:count]


def show(title, array):
    """The kind of array, a few of its items, and a sum that depends on each item and its place."""
    values = array if isinstance(array, np.ndarray) else array.asnumpy()
    flat = values.ravel().astype("float64")
    numbers = [*flat[:: max(1, flat.size // 4)], flat @ np.cos(np.arange(flat.size))]
    print(title, type(array).__name__, values.dtype, values.shape, *(f"{number:.6f}" for number in numbers))


def random_weights(symbol, **shapes):
    arguments, _, _ = symbol.infer_shape(**shapes)
    named = zip(symbol.list_arguments(), arguments, strict=True)
    return {
        name: F.array(RANDOM.uniform(-0.5, 0.5, shape))
        for name, shape in named
        if name not in shapes and not name.endswith("label")
    }
