"""Export the samples in tests/data/mxnet2/ with their results. Run it under mxnet==2.0.0b1: see docs/conformance.md."""

import gzip
import json
import tempfile
from pathlib import Path

import numpy
from mxnet import gluon, np, npx
from mxnet.gluon import nn, rnn

DATA = Path(__file__).resolve().parents[1] / "tests" / "data" / "mxnet2"
RANDOM = numpy.random.RandomState(0)


def draw(*shape):
    return (RANDOM.permutation(numpy.prod(shape)).reshape(shape) / numpy.prod(shape) * 4 - 1.97).astype("float32")


# The variables of the expressions below. The first axis of those with three is a batch.
ARRAYS = {
    "x": draw(2, 3, 4),
    "y": draw(4) + 0.413,
    "w": draw(4, 5),
    "p": draw(2, 3, 4) / 5 + 0.5,
    "h": draw(4).astype("float16"),
    "d": draw(4).astype("float64"),
    "i": RANDOM.randint(-9, 9, (2, 3, 4)).astype("int32"),
    "j": numpy.int64([1, 3, 2, 4]),
    "k": numpy.int64([1, 0]),
    "u": RANDOM.randint(0, 255, (2, 3, 4)).astype("uint8"),
    "b": draw(2, 3, 4) > 0,
    "n": numpy.float32([numpy.nan, numpy.inf, -numpy.inf, 1]),
}

# Each line is a `forward`'s expressions, with semicolons between them.
EXPRESSIONS = """
x + y; x - y; x * y; x / y; x % y; x // y; p ** y; np.hypot(x, y); np.maximum(x, y); np.minimum(x, y)
x + 2; x - 2; 2 - x; x * 0.3; x / 3; 3 / y; x % 0.7; 2 % y; x ** 2; 2 ** x; x // 0.7; 2 // y
x + i; i + j; u + i; h + x; h * i; d + x; b + b; b * x; b + i; i % j; i // j; j / j; x / j; x.sum() * y
i + 2; i * 2.5; i * 2.0; i / 2; 2 / j; u * 2; u / 255; b * 2; b * 2.5; 1 - b; i ** 2; i % 4; i // 4; h * 3
np.maximum(x, 0); np.minimum(1, x); np.maximum(i, 0.5); np.clip(x, 0, 1); np.clip(x, None, 1)
x > y; x >= y; x < y; x <= y; i == j; i != j; i < x; x > 0; x >= 1; i < 0.5; i <= 2; i == 2; i != 2; u > 100
~b; b & (x > 0); b | (x > 0); b ^ (x > 0); np.logical_not(i)
np.logical_and(i, j); np.logical_or(b, x > 0); np.logical_xor(i, j)
np.logical_and(i, 1); np.logical_or(i, 0); np.logical_xor(i, 1)
-x; abs(x); np.square(i); np.sign(x); np.reciprocal(y); np.floor(x); np.ceil(x); np.trunc(x); np.fix(x)
np.rint(x); np.round(j / 2); np.around(x, 1); np.isnan(n); np.isinf(n); np.isfinite(n); np.nan_to_num(n)
np.exp(y); np.expm1(y); np.log(p); np.log2(p); np.log10(p); np.log1p(p); np.sqrt(p); np.cbrt(y)
np.sin(y); np.cos(y); np.tan(y); np.arcsin(p); np.arccos(p); np.arctan(y); np.degrees(y); np.radians(y)
np.sinh(y); np.cosh(y); np.tanh(y); np.arcsinh(y); np.arccosh(p + 1); np.arctanh(p)
np.exp(i); np.sqrt(j); np.sqrt(u)
np.where(b, x, y); np.where(b, x, 0); np.where(b, 1, x); np.where(b, 1, 0); np.where(y > 0, x, -1e18)
np.where(y > 0, w[:, :4], w[:, 1:]); np.where(b, i, 3); np.where(b, b, ~b)
x.sum(); x.sum(axis=1, keepdims=True); x.sum(axis=()); x.sum(dtype="float64"); i.sum(); u.sum(); b.sum()
x.mean(axis=(0, -1)); b.mean(); i.mean(); d.mean(); h.mean(); np.average(x, axis=1); np.prod(p, axis=1)
x.max(); x.min(axis=1); y.max(axis=0); x.std(); x.var(axis=1, ddof=1); x.std(axis=-1, keepdims=True)
x.argmax(); x.argmax(1); np.argmin(x, -1); y.argmin(0); b.all(); b.any(axis=1); np.all(i, axis=-1)
np.cumsum(x); np.cumsum(i, 1); np.cumsum(b, 1); np.sort(x); np.argsort(x); np.sort(x, axis=None)
np.linalg.norm(x); np.linalg.norm(x, axis=-1, keepdims=True); np.linalg.norm(x, ord=1, axis=1)
np.linalg.norm(x, axis=(1, 2)); np.linalg.norm(x, ord=3, axis=1)
x.T; x.transpose(0, 2, 1); x.swapaxes(0, 1); np.moveaxis(x, 0, -1); np.flip(x); np.flip(x, 1)
x.reshape(-1, 4); x.flatten(); x.sum().reshape(1, 1); np.expand_dims(x, 1); np.squeeze(x[:1]); y[:1].squeeze(0)
npx.reshape(x, (-2, -5)); npx.reshape(x, (-2, -2, -6, 2, -1)); npx.reshape(x, (-1, -2), reverse=True)
npx.reshape(x[:, :1], (-2, -3, -6, -1, 2)); npx.reshape(x[:, :1], (-4, -3, -2), reverse=True)
np.roll(x, 1, 1); np.roll(x, 2); np.roll(x, (-1, 9), (1, 2)); np.tile(x, (2, 1)); np.repeat(x, 2, 1); np.repeat(y, 2)
np.broadcast_to(y, (2, 3, 4)); np.broadcast_to(x[:, :1], (-2, 3, 4)); np.tril(x); np.triu(x, 1); np.tril(y)
np.pad(x, ((0, 0), (1, 1), (2, 0))); np.pad(w, ((1, 1), (2, 0)), mode="reflect"); np.pad(y, ((1, 2),), mode="edge")
np.diagonal(x, 0, 1, 2); x.astype("int32"); i.astype("bool"); b.astype("float32"); x.copy()
x[0]; x[-1]; x[:, 0]; x[:, -1]; x[:, -1, :]; x[:, 1:]; x[:, ::-1]; x[0, 1, 2]; x[::-1]; x[:, :, 1:3]; x[:, :1][:, -1]
x[k, k]; x[k - 1, k]; np.take(x, k, axis=1); np.take(x, k); np.take(x, j, axis=1, mode="wrap")
np.concatenate([x, p], 1); np.concatenate([x, y], axis=None); np.concatenate([b, ~b], -1); np.stack([x, p], -1)
np.vstack([y, y]); np.hstack([x, p]); np.hstack([y, y]); np.dstack([w, w]); np.column_stack([y, w])
np.split(x, 2, -1)[1]; np.split(x, [1, 3], 2)[2]; np.array_split(x, 3, 2)[1]; np.hsplit(x, 3)[1]; np.dsplit(x, 2)[1]
x @ w; y @ w; x @ y; x @ p.swapaxes(1, 2); w.T @ p.swapaxes(1, 2); y @ x.swapaxes(1, 2)
np.expand_dims(x, 1) @ np.stack([w, -w]); np.dot(x, w); np.dot(y, y); np.dot(x, p.swapaxes(1, 2)); np.dot(y.sum(), w)
np.tensordot(x, w, 1); np.tensordot(x, p, ([0, 2], [0, 2])); np.outer(y, y); np.inner(x, y)
np.einsum("bij,bkj->bik", x, p); np.einsum("bij,jk,j->kb", x, w, y); np.einsum("...j,...j", x, p)
np.einsum("bij,jk", x, w); np.einsum("bij->jb", x); npx.batch_dot(x, p, transpose_b=True)
y + np.zeros((2, 4)); j + np.ones((2, 4), dtype="int32"); y + np.full((4,), 1.5); j + np.full((4,), 3)
y + np.arange(4); y + np.eye(4); y + np.linspace(0, 1, 4); y + np.linspace(0.5, 1, 4)
np.zeros_like(x); np.ones_like(i); np.full_like(x, 2, dtype="int32"); npx.arange_like(x, axis=1)
npx.relu(x); npx.sigmoid(x); npx.softmax(x); npx.activation(x, "mish"); npx.activation(x, "log_sigmoid")
npx.masked_softmax(x, b); npx.masked_log_softmax(x, b); npx.masked_softmax(x, x[:, :1] > 1, axis=1, temperature=2)
npx.one_hot(k, 3); npx.pick(x[:, 0], k); npx.topk(x, k=2); npx.sequence_mask(x, k, use_sequence_length=True, axis=1)
"""
LINES = [each.strip() for line in EXPRESSIONS.strip().splitlines() for each in line.split(";")]


class Expressions(gluon.HybridBlock):
    def forward(self, *arrays):
        return [eval(line, globals(), dict(zip(ARRAYS, arrays, strict=True))) for line in LINES]


class Convolutional(gluon.HybridBlock):
    def __init__(self):
        super().__init__()
        self.stem, self.branch, self.gate = nn.HybridSequential(), nn.HybridSequential(), nn.Dense(4)
        self.stem.add(nn.Conv2D(4, 3, padding=1), nn.BatchNorm(), nn.PReLU(), nn.MaxPool2D())
        self.branch.add(nn.Conv2DTranspose(4, 3, padding=1), nn.GroupNorm(2), nn.SiLU())
        self.head = nn.HybridSequential()
        self.head.add(nn.PixelShuffle2D(2), nn.AvgPool2D(), nn.Flatten(), nn.Dropout(0.5), nn.Dense(3))

    def forward(self, images):
        features = self.stem(images.transpose(0, 3, 1, 2) / 255 - 0.5)
        gate = npx.sigmoid(self.gate(features.mean(axis=(2, 3))))
        return npx.softmax(self.head(features + self.branch(features) * gate.reshape(-1, 4, 1, 1)))


class Recurrent(gluon.HybridBlock):
    def __init__(self):
        super().__init__()
        self.embedding, self.lstm = nn.Embedding(9, 3), rnn.LSTM(2, bidirectional=True, layout="NTC")
        self.cell, self.dense = rnn.LSTMCell(4, input_size=4), nn.Dense(2)

    def forward(self, tokens):
        steps = self.embedding(tokens)
        blank = np.zeros_like(steps[:, 0, :2])
        steps, _ = self.lstm(steps, [np.stack([blank, blank])] * 2)
        state, _ = self.cell(steps[:, 0], [steps[:, -1], steps[:, 1]])
        return self.dense(np.concatenate([state, steps.max(axis=1)], axis=-1))


class Attention(gluon.HybridBlock):
    def __init__(self):
        super().__init__()
        self.embedding, self.norm = nn.Embedding(9, 4), nn.LayerNorm()
        self.projection, self.dense = nn.Dense(12, flatten=False), nn.Dense(4, flatten=False)

    def forward(self, tokens):
        steps = self.embedding(tokens)
        heads = npx.reshape(self.projection(steps), (-2, -2, 6, -1)).transpose(0, 2, 1, 3)
        query, key, value = np.split(heads, 3, axis=1)
        mask = np.expand_dims(np.expand_dims(tokens != 0, 1), 1)
        weights = npx.masked_softmax(query @ key.swapaxes(2, 3) / 2**0.5, mask)
        mixed = npx.reshape(np.einsum("bhqk,bhkd->bqhd", weights, value), (-2, -2, -5))
        return self.norm(steps + npx.leaky_relu(self.dense(mixed), act_type="gelu"))[:, 0]


def export(name, net, *batches, labels=()):
    """The first batch is traced. Results are recorded for them all."""
    batches = [[np.array(array, dtype=array.dtype) for array in batch] for batch in batches]
    net.initialize()
    net(*batches[0])
    for parameter in net.collect_params().values():
        parameter.set_data(np.array(abs(draw(*parameter.shape)) if "var" in parameter.name else draw(*parameter.shape)))
    records = []
    for batch in batches:
        outputs = net(*batch)
        groups = batch, outputs if isinstance(outputs, list) else [outputs]
        records.append([[[str(each.dtype), each.asnumpy().tolist()] for each in group] for group in groups])
    net.hybridize()
    net._build_cache(*batches[0])  # traces without a run, since MXNet cannot infer the shapes of all that it exports
    with tempfile.TemporaryDirectory() as folder:
        symbol, params = net.export(f"{folder}/model")
        sample = {"symbol": Path(symbol).read_text(), "labels": labels, "batches": records}
        if params:
            (DATA / f"{name}-0000.params").write_bytes(Path(params).read_bytes())
    (DATA / f"{name}.json.gz").write_bytes(gzip.compress(json.dumps(sample).encode(), mtime=0))


def main():
    npx.set_np()
    DATA.mkdir(exist_ok=True)
    images = [[RANDOM.randint(0, 256, (count, 6, 6, 3)).astype("uint8")] for count in (2, 3)]
    tokens = [[RANDOM.randint(0, 9, shape).astype("int32")] for shape in ((2, 5), (3, 7))]
    export("convolutional", Convolutional(), *images)
    export("recurrent", Recurrent(), *tokens)
    export("attention", Attention(), *tokens)
    export("expressions", Expressions(), list(ARRAYS.values()), labels=LINES)


if __name__ == "__main__":
    main()
