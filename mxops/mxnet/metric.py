"""`mx.metric`: the usual scores of classifiers and regressions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mxops.base.errors import brief, listed
from mxops.base.types import Array
from mxops.mxnet._parts import unserved
from mxops.mxnet._parts.arrays import NDArray

__all__ = ["MAE", "MSE", "RMSE", "Accuracy", "CrossEntropy", "EvalMetric", "TopKAccuracy", "create"]
__getattr__ = unserved.lookup("mxnet.metric")


class EvalMetric:
    """A running mean. A subclass's `update` adds to `sum_metric` and `num_inst`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.reset()

    def __str__(self) -> str:
        return f"EvalMetric: {dict(self.get_name_value())}"

    def reset(self) -> None:
        """Forget all batches."""
        self.sum_metric, self.num_inst = 0.0, 0

    def _terms(self, label: Array, pred: Array) -> Array:
        """What one output of one batch adds to the mean."""
        raise NotImplementedError(f"{type(self).__name__} must define update")

    def update(self, labels: NDArray | Sequence[NDArray], preds: NDArray | Sequence[NDArray]) -> None:
        """Count a batch."""
        labels, preds = ([arrays] if isinstance(arrays, NDArray) else arrays for arrays in (labels, preds))
        if len(labels) != len(preds):
            raise ValueError(f"{self.name}: there are {len(labels)} labels for {len(preds)} outputs")
        for label, pred in zip(labels, preds, strict=True):
            terms = self._terms(np.asarray(label), np.asarray(pred))
            self.sum_metric += float(terms.sum(dtype=np.float64))
            self.num_inst += terms.size

    def get(self) -> tuple[str, float]:
        """The name and the score."""
        return self.name, self.sum_metric / self.num_inst if self.num_inst else float("nan")

    def get_name_value(self) -> list[tuple[str, float]]:
        """The name and the score, in a list."""
        return [self.get()]


def _classes(label: Array, count: int) -> Array:
    if label.size != count:
        raise ValueError(f"there are {label.size} labels for {count} predictions")
    return label.astype(np.intp).reshape(-1, 1)


class Accuracy(EvalMetric):
    """How often the likeliest class is the label."""

    def __init__(self, axis: int = 1, name: str = "accuracy") -> None:
        super().__init__(name)
        self.axis = axis

    def _terms(self, label: Array, pred: Array) -> Array:
        chosen = pred if pred.shape == label.shape else pred.argmax(self.axis)
        return np.asarray(_classes(chosen, chosen.size) == _classes(label, chosen.size))


class TopKAccuracy(EvalMetric):
    """How often the label is among the likeliest classes."""

    def __init__(self, top_k: int = 1, name: str = "top_k_accuracy") -> None:
        super().__init__(f"{name}_{top_k}")
        self.top_k = top_k

    def _terms(self, label: Array, pred: Array) -> Array:
        return np.asarray((pred.argsort(1)[:, -self.top_k :] == _classes(label, len(pred))).any(1))


class CrossEntropy(EvalMetric):
    """The mean negative logarithm of the label's probability."""

    def __init__(self, eps: float = 1e-12, name: str = "cross-entropy") -> None:
        super().__init__(name)
        self.eps = eps

    def _terms(self, label: Array, pred: Array) -> Array:
        return np.asarray(-np.log(np.take_along_axis(pred, _classes(label, len(pred)), 1) + self.eps))


def _errors(label: Array, pred: Array) -> Array:
    """A vector counts as a column."""
    return np.asarray((label[:, None] if label.ndim == 1 else label) - (pred[:, None] if pred.ndim == 1 else pred))


class MAE(EvalMetric):
    """The mean over batches of the mean absolute error."""

    def __init__(self, name: str = "mae") -> None:
        super().__init__(name)

    def _terms(self, label: Array, pred: Array) -> Array:
        return np.asarray(np.abs(_errors(label, pred)).mean())


class MSE(EvalMetric):
    """The mean over batches of the mean squared error."""

    def __init__(self, name: str = "mse") -> None:
        super().__init__(name)

    def _terms(self, label: Array, pred: Array) -> Array:
        return np.asarray(np.square(_errors(label, pred)).mean())


class RMSE(MSE):
    """The mean over batches of the root of the mean squared error."""

    def __init__(self, name: str = "rmse") -> None:
        super().__init__(name)

    def _terms(self, label: Array, pred: Array) -> Array:
        return np.asarray(np.sqrt(super()._terms(label, pred)))


_BY_NAME: dict[str, type[EvalMetric]] = {
    **dict.fromkeys(["acc", "accuracy"], Accuracy),
    **dict.fromkeys(["top_k_acc", "top_k_accuracy"], TopKAccuracy),
    **dict.fromkeys(["ce", "crossentropy"], CrossEntropy),
    "mae": MAE,
    "mse": MSE,
    "rmse": RMSE,
}


def create(metric: str | EvalMetric, **parameters: str) -> EvalMetric:
    """The metric of that name."""
    if isinstance(metric, EvalMetric):
        return metric
    if not isinstance(metric, str) or metric.lower() not in _BY_NAME:
        raise ValueError(f"mxops.mxnet does not serve the metric {brief(metric)}: use one of {listed(_BY_NAME)}")
    return _BY_NAME[metric.lower()](**parameters)
