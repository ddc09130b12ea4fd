"""The optimisers against PyTorch's documented formulas, written in plain NumPy."""

import collections
import copy
import dataclasses
import pickle
import pickletools
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mxops
from mxops.optimizer import SGD, Adam, AdamW

STORED = Path(__file__).parents[1] / "data" / "pickles" / "optimizers.pickle"


def sgd(w, g, state, _t, learning_rate, momentum=0, nesterov=False, weight_decay=0):
    g = g + weight_decay * w
    state[0] = momentum * state[0] + g
    return w - learning_rate * (g + momentum * state[0] if nesterov else state[0])


def adam(w, g, state, t, learning_rate, beta1=0.9, beta2=0.999, epsilon=1e-8, weight_decay=0):
    g = g + weight_decay * w
    state[0], state[1] = beta1 * state[0] + (1 - beta1) * g, beta2 * state[1] + (1 - beta2) * g**2
    return w - learning_rate * (state[0] / (1 - beta1**t)) / (np.sqrt(state[1] / (1 - beta2**t)) + epsilon)


def adamw(w, g, state, t, learning_rate, weight_decay=0.01, **others):
    return adam(w * (1 - learning_rate * weight_decay), g, state, t, learning_rate, **others)


FORMULAS = {SGD: sgd, Adam: adam, AdamW: adamw}
UNUSUAL = {"beta1": 0.6, "beta2": 0.8, "epsilon": 0.1, "weight_decay": 0.3}
CASES = [
    (SGD, {}),
    (SGD, {"weight_decay": 0.3}),
    (SGD, {"momentum": 0.8, "weight_decay": 0.3}),
    (SGD, {"momentum": 0.8, "nesterov": True, "weight_decay": 0.3}),
    (Adam, {}),
    (Adam, UNUSUAL),
    (AdamW, {}),
    (AdamW, UNUSUAL),
]
every_case = pytest.mark.parametrize(("kind", "settings"), CASES)
RATES = [0.0, 0.1, 0.02, 0.0, 0.3]


def normal(seed, shape, dtype="float64"):
    return np.random.default_rng(seed).normal(size=shape).astype(dtype)


def unaligned(array):
    moved = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    moved[...] = array
    return moved


LAYOUTS = {
    "packed": np.copy,
    "transposed": np.asfortranarray,
    "strided": lambda array: np.repeat(array, 2, 0)[::2],
    "swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "unaligned": unaligned,
}


@every_case
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("shape", [(), (0, 3), (37, 131)])
def test_steps_follow_the_formula_under_a_schedule(kind, settings, dtype, shape):
    weight, optimizer = normal(0, shape, dtype), kind(1.0, **settings)
    state, tolerance = np.zeros((2, *shape)), np.finfo(dtype).eps * (1 if dtype == "float16" else 16)
    for t, rate in enumerate(RATES, 1):
        gradient, optimizer.learning_rate = normal(t, shape, dtype), rate
        expected = FORMULAS[kind](weight.astype(float), gradient.astype(float), state, t, rate, **settings)
        optimizer.update(weight, gradient)
        assert_allclose(weight, expected, rtol=tolerance, atol=tolerance)


@every_case
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_row_sparse_gradient_steps_only_its_rows(kind, settings, layout):
    expected, optimizer, state = normal(0, (6, 2, 3)), kind(0.1, **settings), np.zeros((2, 6, 2, 3))
    weight = LAYOUTS[layout](expected)
    for t, rows in enumerate([[1, 4], [], [0, 1, 2, 3, 4, 5], [0, 4]], 1):
        values, part, before = normal(t, (len(rows), 2, 3)), state[:, rows], weight.copy()
        expected[rows] = FORMULAS[kind](expected[rows], values, part, t, 0.1, **settings)
        state[:, rows] = part
        optimizer.update(
            weight, LAYOUTS[layout](values) if len(rows) == 6 else mxops.RowSparse(values, rows, (6, 2, 3))
        )
        assert_allclose(weight, expected, rtol=1e-13, atol=1e-15)
        assert_array_equal(np.delete(weight, rows, 0), np.delete(before, rows, 0))


def test_float16_gradients_whose_squares_underflow_still_step_by_the_rate():
    weight = np.zeros(1, "float16")
    Adam(0.5).update(weight, np.full(1, 1e-4, "float16"))
    assert weight.tolist() == [-0.5]


def test_bits_do_not_depend_on_the_thread_count():
    weights = [normal(0, 200_000, "float32") for _ in range(2)]
    for threads, weight in zip((1, 3), weights, strict=True):
        with mxops.num_threads(threads):
            AdamW().update(weight, normal(1, 200_000, "float32"))
    assert_array_equal(*weights)


@dataclasses.dataclass(frozen=True)
class Layer:
    name: str
    weight: np.ndarray
    activation: object
    extras: dict


Ends = collections.namedtuple("Ends", "first last")


def test_it_takes_the_structures_that_grad_takes():
    arrays = [np.full(2, number) for number in (1.0, 2.0, 3.0, 4.0)]
    params = [Layer("a", arrays[0], mxops.relu, {7: arrays[1]}), Ends(arrays[2], (arrays[3],))]

    def loss(params):
        layer, ends = params
        return mxops.sum(layer.weight + 2 * layer.extras[7] + 3 * ends.first + 4 * ends.last[0])

    optimizer = SGD(0.25, momentum=0.5)
    for _ in range(2):
        optimizer.update(params, mxops.grad(loss)(params))
    assert_array_equal(arrays, 0.375 * np.arange(1, 5).repeat(2).reshape(4, 2))
    assert b"Layer" not in pickle.dumps(optimizer)


def test_states_follow_keys_and_count_their_own_steps():
    together, apart = {"a": np.ones(2), "b": np.ones(2)}, {"a": np.ones(2), "b": np.ones(2)}
    optimizer, own = Adam(0.1), {"a": Adam(0.1), "b": Adam(0.1)}
    for t, order in enumerate(["a", "ab", "ba", "ba", "ab"]):
        grads = {key: None if (t, key) == (3, "a") else normal([t, ord(key)], 2) for key in order}
        optimizer.update({key: together[key] for key in order}, dict(reversed(grads.items())))
        for key in order:
            if grads[key] is not None:
                own[key].update(apart[key], grads[key])
    np.testing.assert_equal(together, apart)


def test_gradients_may_be_the_weights():
    first, second = np.array([1.0, 2.0]), np.array([4.0, 8.0])
    SGD(0.5).update([first, second], [second, first])
    assert_array_equal([first, second], [[-1, -2], [3.5, 7]])


def test_columns_of_one_matrix_are_weights_of_their_own():
    matrix = np.zeros((2, 2), "float32")
    SGD(1).update(list(matrix.T), [[1, 2], [3, 4]])
    assert_array_equal(matrix, [[-1, -3], [-2, -4]])


def read_only(array):
    array.flags.writeable = False
    return array


def with_changed_indices():
    rows = mxops.RowSparse([1.0], [0], (2,))
    rows.indices.flags.writeable = True
    rows.indices[0] = 9
    return rows


@pytest.mark.parametrize(
    ("weight", "gradient", "error", "message"),
    [
        (np.ones(2), np.ones(3), ValueError, r"grads\['b'\].*\(3,\)"),
        (np.ones(2), 1.0, ValueError, r"grads\['b'\]"),
        (np.ones(2), np.ones(2, "float32"), TypeError, r"grads\['b'\].*float32"),
        (np.ones(2), "ones", TypeError, r"grads\['b'\]"),
        (np.ones(2), mxops.RowSparse([1.0], [2], (3,)), ValueError, r"grads\['b'\]"),
        (np.ones(2), with_changed_indices(), IndexError, "a row-sparse gradient.*9"),
        (np.ones(2, int), np.ones(2, int), TypeError, r"params\['b'\].*int"),
        (1.0, 1.0, TypeError, r"params\['b'\] must be a NumPy array"),
        (read_only(np.ones(2)), np.ones(2), ValueError, r"params\['b'\] is read-only"),
        (np.ones(3), np.ones(3), ValueError, r"params\['b'\].*earlier steps"),
        (np.ones(2, "float32"), np.ones(2, "float32"), ValueError, r"params\['b'\].*earlier steps"),
        ([np.ones(2)], [np.ones(2)], ValueError, r"params\['b'\] was a weight"),
        ("tied", np.ones(2), ValueError, r"params\['a'\] and params\['b'\] share memory"),
        (np.ones(2), "absent", ValueError, "grads must be a dict with the keys"),
    ],
)
def test_a_refusal_changes_nothing(weight, gradient, error, message):
    first, optimizer = np.ones(2), Adam()
    optimizer.update({"a": first, "b": np.ones(2)}, {"a": np.ones(2), "b": np.ones(2)})
    before = pickle.dumps((first, optimizer))
    params = {"a": first, "b": first[::-1] if isinstance(weight, str) else weight}
    grads = {"a": np.ones(2)} if str(gradient) == "absent" else {"a": np.ones(2), "b": gradient}
    with pytest.raises(error, match=f"^Adam: {message}"):
        optimizer.update(params, grads)
    assert pickle.dumps((first, optimizer)) == before


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        *((SGD, "learning_rate", value) for value in (-1, np.nan, np.inf, 1e39, None, 1j, [0.1])),
        (SGD, "momentum", 1),
        (SGD, "nesterov", "perhaps"),
        (Adam, "beta1", 1.0),
        (Adam, "beta2", -0.1),
        (AdamW, "epsilon", -1e-8),
        (AdamW, "weight_decay", np.nan),
    ],
)
def test_settings_are_checked_whenever_they_are_set(kind, name, value):
    message, optimizer = f"^{kind.__name__}: {name} must be", kind(0.1)
    with pytest.raises((TypeError, ValueError), match=message):
        kind(**{"learning_rate": 0.1, name: value})
    with pytest.raises((TypeError, ValueError), match=message):
        setattr(optimizer, name, value)
    assert repr(optimizer) == repr(kind(0.1))


def test_a_misspelt_setting_is_refused():
    with pytest.raises(AttributeError, match="no setting 'lr', only learning_rate"):
        Adam().lr = 0.1


def stepped(optimizer, params, *steps):
    for t in steps:
        optimizer.update(params, {"w": [np.cos(t * np.arange(1.0, 4.0))]})
    return optimizer, params


def after_two_steps(kind, settings):
    return stepped(kind(0.1, **settings), {"w": [np.ones(3)]}, 1, 2)


@every_case
def test_a_pickle_or_a_copy_goes_on_with_the_same_bits(kind, settings):
    optimizer, params = both = after_two_steps(kind, settings)
    twins = [pickle.loads(pickle.dumps(both, protocol)) for protocol in range(pickle.HIGHEST_PROTOCOL + 1)]
    twins += [copy.deepcopy(both), (copy.copy(optimizer), copy.deepcopy(params))]
    stepped(*both, 3)
    for twin in twins:
        np.testing.assert_equal(stepped(*twin, 3)[1], params)


def test_states_that_arrive_in_read_only_buffers_can_step():
    (optimizer, params), buffers = after_two_steps(Adam, {}), []
    content = pickle.dumps(optimizer, 5, buffer_callback=buffers.append)
    twin = pickle.loads(content, buffers=[bytes(buffer) for buffer in buffers])
    np.testing.assert_equal(stepped(twin, copy.deepcopy(params), 3)[1], stepped(optimizer, params, 3)[1])


def test_stored_pickles_go_on():
    """The file is `[after_two_steps(*case) for case in CASES]` from the first version with optimisers. It stays."""
    for stored, case in zip(pickle.loads(STORED.read_bytes()), CASES, strict=True):
        assert_allclose(stepped(*stored, 3)[1]["w"], stepped(*after_two_steps(*case), 3)[1]["w"], rtol=1e-14)


def test_pickles_name_only_the_public_classes():
    content = pickle.dumps([after_two_steps(*case) for case in CASES], 3)
    named = {text for code, text, _ in pickletools.genops(content) if code.name == "GLOBAL" and "mxops" in text}
    assert named == {f"mxops.optimizer {name}" for name in mxops.optimizer.__all__}
