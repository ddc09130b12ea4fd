"""Exporting a model and running the file."""

import onnx
import onnxruntime

import mxops


def exported(model, path, shapes=None, **options):
    """A function from inputs by name to outputs, computed by ONNX Runtime from a file that passes the full check."""
    mxops.export_onnx(model, path, shapes, **options)
    onnx.checker.check_model(path, full_check=True)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(path, settings, providers=["CPUExecutionProvider"])
    return lambda inputs: session.run(None, inputs)
