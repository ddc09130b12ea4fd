"""Export the graphs of the benchmark's "models" group. Run it with a Python that has MXNet 1.9.1."""

import mxnet as mx

from benchmarks.groups.models import FACTORS, HEADS, ITEMS, MODELS, USERS, WIDTH


def attention() -> mx.sym.Symbol:
    """Multi-head self-attention on (batch, length, WIDTH), with a residual connection and layer normalisation."""
    x = mx.sym.Variable("x")

    def project(data: mx.sym.Symbol, name: str) -> mx.sym.Symbol:
        return mx.sym.FullyConnected(data, num_hidden=WIDTH, flatten=False, no_bias=True, name=name)

    def heads(name: str) -> mx.sym.Symbol:
        return project(x, name).reshape((0, 0, HEADS, -1)).swapaxes(1, 2).reshape((-3, 0, 0))

    scores = mx.sym.batch_dot(heads("query"), heads("key"), transpose_b=True) / (WIDTH // HEADS) ** 0.5
    mixed = mx.sym.batch_dot(mx.sym.softmax(scores), heads("value"))
    joined = mixed.reshape((-4, -1, HEADS, 0, 0)).swapaxes(1, 2).reshape((0, 0, -3))
    return mx.sym.LayerNorm(x + project(joined, "output"), name="norm")


def factorisation() -> mx.sym.Symbol:
    """A rating is the inner product of a user's and an item's factors."""
    users = mx.sym.Embedding(mx.sym.Variable("user"), input_dim=USERS, output_dim=FACTORS, name="users")
    items = mx.sym.Embedding(mx.sym.Variable("item"), input_dim=ITEMS, output_dim=FACTORS, name="items")
    return mx.sym.sum(users * items, axis=1)


if __name__ == "__main__":
    for build in (attention, factorisation):
        build().save(str(MODELS / f"{build.__name__}-symbol.json"))
