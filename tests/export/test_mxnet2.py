"""MXNet 2's exports in ONNX Runtime, against MXNet's own results."""

import pytest

from export.running import exported
from mxnet2_samples import expression_cases, model_cases


def run_exported(case, shapes, folder):
    dtypes = {name: array.dtype for name, array in case.inputs.items()}
    return exported(case.model, folder / "model.onnx", shapes, dtypes=dtypes)(case.inputs)


@pytest.mark.parametrize("case", model_cases(), ids=str)
def test_models_agree_with_a_free_batch_and_length(case, tmp_path):
    shape = case.inputs["data"].shape
    case.check(run_exported(case, {"data": (None, None) if len(shape) == 2 else (None, *shape[1:])}, tmp_path))


@pytest.mark.parametrize("case", expression_cases(), ids=str)
def test_expressions_agree(case, tmp_path):
    # Another input fixes the batch, or the result's rank depends on it.
    is_free = not any(name in case.label for name in ("pick", "sequence_mask", "np.squeeze"))
    shapes = {name: (None, *x.shape[1:]) if x.ndim == 3 and is_free else x.shape for name, x in case.inputs.items()}
    if case.label == "i ** 2":
        with pytest.raises(ValueError, match="_power_scalar on int32"):
            run_exported(case, shapes, tmp_path)
    else:
        case.check(run_exported(case, shapes, tmp_path))
