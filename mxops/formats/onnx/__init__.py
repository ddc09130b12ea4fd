"""Writing a graph as ONNX. Importing a module here needs the `onnx` package."""
