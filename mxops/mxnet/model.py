"""`mx.model`: checkpoints and FeedForward."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from mxops.formats.files import FilePath
from mxops.mxnet import metric
from mxops.mxnet._parts import unserved
from mxops.mxnet._parts.arrays import NDArray, as_ndarray
from mxops.mxnet._parts.checkpoints import load_checkpoint, load_params, save_checkpoint
from mxops.mxnet._parts.operators import Computed
from mxops.mxnet._parts.prediction import Arrays, Predictor
from mxops.mxnet.io import DataBatch, NDArrayIter
from mxops.mxnet.symbol import Symbol

__all__ = ["FeedForward", "load_checkpoint", "load_params", "save_checkpoint"]
__getattr__ = unserved.lookup("mxnet.model")


class FeedForward(unserved.Partial):
    """A graph with its weights, which predicts NumPy arrays. Settings for training are passed over."""

    _mxnet_name = "model.FeedForward"

    def __init__(
        self,
        symbol: Symbol,
        ctx: object = None,
        *,
        numpy_batch_size: int = 128,
        arg_params: Arrays | None = None,
        aux_params: Arrays | None = None,
        begin_epoch: int = 0,
        **_training: object,
    ) -> None:
        self.symbol, self.arg_params, self.aux_params = symbol, arg_params, aux_params
        self.ctx, self.numpy_batch_size, self.begin_epoch = ctx, numpy_batch_size, begin_epoch
        self._predictor = Predictor(symbol._graph)

    @staticmethod
    def load(prefix: FilePath, epoch: int, ctx: object = None, **arguments: Computed) -> FeedForward:
        """The model of a checkpoint."""
        symbol, arg_params, aux_params = load_checkpoint(prefix, epoch)
        return FeedForward(symbol, ctx, arg_params=arg_params, aux_params=aux_params, begin_epoch=epoch, **arguments)

    def save(self, prefix: FilePath, epoch: int | None = None) -> None:
        """Write a checkpoint."""
        epoch = self.begin_epoch if epoch is None else epoch
        save_checkpoint(prefix, epoch, self.symbol, self.arg_params or {}, self.aux_params or {})

    def _run(self, X: Computed, num_batch: int | None, reset: bool) -> Iterator[tuple[DataBatch, list[NDArray]]]:
        if isinstance(X, np.ndarray | NDArray):
            X = NDArrayIter(X, np.zeros(len(X)), max(1, min(len(X), self.numpy_batch_size)))
        if reset:
            X.reset()
        if self._predictor.graph is not self.symbol._graph:
            self._predictor = Predictor(self.symbol._graph)
        dtypes = {entry[0]: getattr(entry, "dtype", np.float32) for entry in X.provide_data}
        weights = {**(self.arg_params or {}), **(self.aux_params or {})}
        for batch in itertools.islice(X, num_batch):
            inputs = {name: as_ndarray(array, dtypes[name]) for name, array in zip(dtypes, batch.data, strict=True)}
            yield batch, self._predictor(inputs, weights)

    def predict(
        self, X: Computed, num_batch: int | None = None, return_data: bool = False, reset: bool = True
    ) -> Computed:
        """The output for an array or an iterator, or a list of several. `return_data` adds data and labels."""
        rows = []
        for batch, outputs in self._run(X, num_batch, reset):
            # Without padding nothing is cut, since an output's first axis need not be the batch.
            end = len(batch.data[0]) - batch.pad if batch.pad else None
            groups = (outputs, batch.data, batch.label or ()) if return_data else (outputs,)
            rows.append([[array._data[:end] for array in group] for group in groups])
        if not rows:
            raise ValueError("FeedForward: there are no rows to predict")
        merged = [[np.concatenate(parts) for parts in zip(*group, strict=True)] for group in zip(*rows, strict=True)]
        results = [group[0] if len(group) == 1 else group for group in merged]
        return tuple(results) if return_data else results[0]

    def score(
        self, X: Computed, eval_metric: Computed = "acc", num_batch: int | None = None, *, reset: bool = True
    ) -> float:
        """A metric's score over an iterator. As in MXNet, the padding counts too."""
        scorer = metric.create(eval_metric)
        for batch, outputs in self._run(X, num_batch, reset):
            scorer.update(batch.label or [], outputs)
        return scorer.get()[1]
