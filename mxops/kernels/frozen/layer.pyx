"""Gives plans the enum of layer.pxd."""
