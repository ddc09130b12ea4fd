"""The folder that `python -m mxops.mxnet` puts on the path. Nothing imports it as a package."""
