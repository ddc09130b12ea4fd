"""The `frozen` group: whole models, frozen, beside the runtimes that take their ONNX export."""
