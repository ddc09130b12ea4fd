"""What the kernels share: arrays as bytes, the loop nest over blocks, and the staging of a block."""
