"""Seeded random models, made of what the passes and the planner rewrite and of what lies between."""

import math

import numpy as np

from frozen.nets import Net

_WIDTHS = [1, 2, 3, 4, 8, 8, 12, 16, 16, 17, 24, 32, 48, 70]
_MOST_ITEMS = 600_000
_ACTIVATIONS = [
    *[("Activation", {"act_type": kind}) for kind in ("relu", "relu", "sigmoid", "tanh", "softrelu", "softsign")],
    *[("LeakyReLU", {"act_type": kind}) for kind in ("leaky", "elu", "selu", "gelu", "rrelu")],
    *[(name, {"scalar": -1.5}) for name in ("_plus_scalar", "_minus_scalar", "_mul_scalar", "_div_scalar")],
    *[(name, {"scalar": 0.25}) for name in ("_rminus_scalar", "_maximum_scalar", "_minimum_scalar")],
    *[(name, {}) for name in ("relu", "abs", "negative", "hard_sigmoid", "_copy", "BlockGrad", "Dropout")],
    ("clip", {"a_min": -0.5, "a_max": 2}),
]


class RandomNet(Net):
    """Each move makes a value from one of the latest. All are continuous, so that a rounding stays small."""

    def __init__(self, seed, dtype="float32", sides=(1, 2, 3, 5, 8, 9, 14, 23)):
        super().__init__(seed, dtype)
        extents = [self.pick(sides) for _ in range(self.pick([0, 1, 2, 2, 2, 2, 2, 2]))]
        self.values = [self.relaid_input(self.pick([1, 1, 2, 3]), self.pick(_WIDTHS), *extents)]
        moves = [move for move, share in _MOVES.items() for _ in range(share)]
        for _ in range(self.rng.integers(2, 20)):
            try:
                made = self.pick(moves)(self, self.values[-self.pick([1] * 8 + [2, 3]) % len(self.values)])
            except (ValueError, TypeError):  # the shapes do not suit the move
                continue
            if made.array.size <= _MOST_ITEMS and made.array.ndim and 1e-2 < np.abs(made.array).max(initial=0) < 1e3:
                self.values.append(made)
        self.outputs = [self.values[-1], *(self.pick(self.values) for _ in range(self.pick([0, 0, 1, 3])))]

    def weight(self, *shape, scale=1.0):
        if math.prod(shape) > _MOST_ITEMS:
            raise ValueError("too large")
        return super().weight(*shape, scale=scale)

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def flip(self):
        return self.pick([False, True])

    def each(self, count, choices):
        return tuple(self.pick(choices) for _ in range(count))

    def axis_of(self, x):
        return self.pick([1, 1, -1, int(self.rng.integers(x.array.ndim))]) % x.array.ndim

    def relaid_input(self, *shape):
        x = self.rng.standard_normal(shape).astype(self.dtype)
        last = np.moveaxis(np.moveaxis(x, 1, -1).copy(), -1, 1) if x.ndim > 1 else x
        return self.given(self.pick([x, x, x, last, x[::-1], last[::-1], np.repeat(x, 2, -1)[..., 1::2]]))

    def layout(self, x):
        if not 3 <= x.array.ndim <= 5:
            raise ValueError("not an image")
        axes = "DHW"[5 - x.array.ndim :]
        return self.pick([f"NC{axes}"] * 4 + [f"N{axes}C"])

    def convolution(self, x):
        layout, rank = self.layout(x), x.array.ndim - 2
        channels = x.shape[layout.index("C")]
        groups = self.pick([1, 1, 1, channels, self.pick([n for n in range(1, channels + 1) if channels % n == 0])])
        filters = self.pick([channels, self.pick(_WIDTHS) if groups == 1 else groups * self.pick([1, 2, 5, 16])])
        side = self.pick([1, 1, 3, 3, 3, None])
        dilate = self.each(rank, [1, 1, 1, 1, 2, 5])
        attrs = {"kernel": (side,) * rank, "pad": tuple((side or 0) // 2 * n for n in dilate), "dilate": dilate}
        if side is None:
            choices = {"kernel": [1, 2, 3, 3, 5], "pad": [0, 1, 3], "stride": [1, 1, 2, 3], "dilate": [1, 1, 2]}
            attrs = {name: self.each(rank, values) for name, values in choices.items()}
        if filters * x.array.size > 4 * channels * _MOST_ITEMS:
            raise ValueError("too large")
        return self.convolve(x, filters, groups=groups, bias=self.flip(), layout=layout, **attrs)

    def deconvolution(self, x):
        layout, rank = self.layout(x), x.array.ndim - 2
        channels = x.shape[layout.index("C")]
        groups = self.pick([1, 1, channels, 2])
        filters = self.pick([channels, groups * self.pick([1, 3, 17])])
        choices = {"kernel": [1, 2, 3, 4, 6], "pad": [0, 1, 1, 4], "stride": [1, 2, 2, 3], "adj": [0, 0, 1]}
        attrs = {name: self.each(rank, values) for name, values in choices.items()}
        if filters * x.array.size * 2**rank > channels * _MOST_ITEMS:
            raise ValueError("too large")
        return self.deconvolve(x, filters, groups=groups, bias=self.flip(), layout=layout, **attrs)

    def padded(self, x):
        widths = [n for width in self.each(x.array.ndim - 2, [0, 1, 2]) for n in (width, self.pick([width] * 5 + [1]))]
        attrs = {"mode": self.pick(["constant"] * 3 + ["edge"]), "constant_value": self.pick([0, 0, 0, 1])}
        return self.convolution(self("Pad", x, pad_width=(0, 0, 0, 0, *widths), **attrs))

    def pooling(self, x):
        if self.rng.random() < 0.15:
            return self("_contrib_AdaptiveAvgPooling2D", x, output_size=self.each(2, [1, 2, 3, 4]))
        choices = {"kernel": [1, 2, 3, 3], "pad": [0, 0, 1], "stride": [1, 2, 2, 3]}
        return self(
            "Pooling",
            x,
            layout=self.layout(x),
            pool_type=self.pick(["max", "max", "avg", "avg", "sum"]),
            pooling_convention=self.pick(["valid", "full"]),
            count_include_pad=self.flip(),
            global_pool=self.rng.random() < 0.15,
            **{name: self.each(x.array.ndim - 2, values) for name, values in choices.items()},
        )

    def dense_layer(self, x):
        return self.dense(x, self.pick(_WIDTHS), x.array.size < 20_000 and self.flip(), self.flip())

    def norm(self, x):
        return self.normalize(x, self.axis_of(x) - self.pick([0, 0, x.array.ndim]), fix_gamma=self.flip())

    def activation(self, x):
        if x.array.ndim > 1 and self.rng.random() < 0.15:
            return self("LeakyReLU", x, self.weight(self.pick([1, x.shape[1], x.shape[1]])), act_type="prelu")
        name, attrs = self.pick(_ACTIVATIONS)
        return self(name, x, **attrs)

    def broadcast(self, x):
        axis = self.axis_of(x)
        by_channel = [n if at == axis else 1 for at, n in enumerate(x.shape)]
        some = [self.pick([n, 1]) if n > 1 else self.pick([1, 3]) for n in x.shape]
        shape = self.pick([by_channel, by_channel[axis:], some, (1,), (2, *by_channel)])
        other = self.pick([self.weight, self.weight, self.relaid_input])(*shape)
        name = self.pick(["broadcast_add", "broadcast_add", "broadcast_mul", "broadcast_sub"])
        return self(name, *self.pick([(x, other), (other, x)]))

    def residual(self, x):
        other = self.pick([value for value in self.values if value.shape == x.shape])
        if x.array.ndim == 4 and self.flip():
            x = self.convolve(x, x.shape[1], *self.pick([[(1, 1)], [(1, 1), x.shape[1]]]))
            x = self.activation(x) if self.flip() else x
        name = self.pick(["elemwise_add"] * 3 + ["broadcast_add", "_npi_add", "elemwise_mul", "add_n"])
        return self(name, *self.pick([(x, other), (other, x)]))

    def concatenation(self, x):
        axis = self.axis_of(x)
        others = [v for v in self.values if v.array.ndim == x.array.ndim]
        others = [v for v in others if np.array_equal(np.delete(v.shape, axis), np.delete(x.shape, axis))]
        pieces = [x, *self.each(self.pick([0, 1, 1, 2]), others)]
        pieces = [self.pick([self.activation, self.norm])(v) if self.flip() else v for v in pieces]
        return self("Concat", *pieces[:: self.pick([1, -1])], dim=axis - self.pick([0, x.array.ndim]))

    def view(self, x):
        axis, rank = self.axis_of(x), x.array.ndim
        begin = int(self.rng.integers(x.shape[axis]))
        name, attrs = self.pick(
            [
                ("slice_axis", {"axis": axis, "begin": begin, "end": None}),
                ("slice_axis", {"axis": axis, "begin": 0, "end": begin + 1}),
                ("slice", {"begin": (None,) * rank, "end": (None,) * rank, "step": self.each(rank, [1, 1, 2, -1])}),
                ("SliceChannel", {"axis": axis, "num_outputs": 2}),
                ("transpose", {"axes": tuple(self.rng.permutation(rank).tolist())}),
                ("transpose", {"axes": self.pick([(0, 2, 3, 1), (0, 3, 1, 2)])}),
                ("SwapAxis", {"dim1": axis, "dim2": rank - 1}),
                (
                    "Reshape",
                    {"shape": self.pick([(0, 0, -1), (0, -1, 1, 1), (-3, -2), (0, -4, 2, -1, -2), (0, -3, -2)])},
                ),
                ("Flatten", {}),
                ("expand_dims", {"axis": self.pick([0, axis, rank])}),
                ("reverse", {"axis": axis}),
                ("broadcast_axis", {"axis": axis, "size": 3}),
            ]
        )
        return self.pick(self.all(name, x, **attrs))

    def other(self, x):
        axis = self.axis_of(x)
        name, attrs = self.pick(
            [
                ("softmax", {"axis": axis}),
                ("mean", {"axis": axis, "keepdims": self.flip()}),
                ("max", {"axis": axis, "keepdims": True}),
                ("UpSampling", {"scale": 2, "sample_type": "nearest"}),
                ("LRN", {"nsize": 3}),
                ("depth_to_space", {"block_size": 2}),
                ("tile", {"reps": (2,)}),
                ("sort", {"axis": axis}),
            ]
        )
        return self(name, x, **attrs)

    def attention(self, x):
        x = self("Reshape", x, shape=(0, 0, -1))
        if x.shape[1] > 200:
            raise ValueError("too large")
        heads, width = self.pick([1, 2, 3]), self.pick([1, 5, 16, 20])
        if is_interleaved := self.flip():
            values = self.dense(self("SwapAxis", x, dim1=0, dim2=1), 3 * heads * width, False)
            scores = self("_contrib_interleaved_matmul_selfatt_qk", values, heads=heads)
        else:
            keys, values = self.dense(x, width, False), self.pick([x, self.dense(x, heads * width, False)])
            scores = self("batch_dot", self.dense(x, width, False), keys, transpose_b=True)
        scores = (
            self(self.pick(["_mul_scalar", "_div_scalar"]), scores, scalar=self.pick([-0.8, 1.3]))
            if self.flip()
            else scores
        )
        lengths = [self.given(self.rng.integers(0, x.shape[1] + 2, scores.shape[:2], np.int32))] * self.flip()
        weights = self("softmax", scores, *lengths, use_length=bool(lengths), temperature=self.pick([None, 2, -3]))
        if is_interleaved:
            return self("_contrib_interleaved_matmul_selfatt_valatt", values, weights, heads=heads)
        return self("batch_dot", weights, values)

    def recurrence(self, x):
        mode, x = self.pick(["lstm", "lstm", "gru", "rnn_tanh", "rnn_relu"]), self("Reshape", x, shape=(0, 0, -1))
        attrs = {name: self.flip() for name in ("bidirectional", "state_outputs", "use_sequence_length")}
        attrs |= {"projection_size": self.pick([3, 17])} if mode == "lstm" and self.flip() else {}
        return self.pick(self.recur(x, mode, self.pick(_WIDTHS), self.pick([1, 2]), **attrs))


_MOVES = {
    RandomNet.convolution: 10,
    RandomNet.deconvolution: 3,
    RandomNet.padded: 1,
    RandomNet.pooling: 3,
    RandomNet.dense_layer: 1,
    RandomNet.norm: 3,
    RandomNet.activation: 5,
    RandomNet.broadcast: 3,
    RandomNet.residual: 4,
    RandomNet.concatenation: 4,
    RandomNet.view: 4,
    RandomNet.other: 1,
    RandomNet.attention: 1,
    RandomNet.recurrence: 1,
}
