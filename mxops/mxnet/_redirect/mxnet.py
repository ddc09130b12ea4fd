"""What `import mxnet` finds while this folder is on the path. It gives its place to the stand-in."""

import sys

import mxops.mxnet
from mxops.mxnet._parts.importing import Finder

if __name__ == "mxnet":
    sys.modules[__name__] = mxops.mxnet
    # First, or Python would load the stand-in's files a second time under the other name.
    sys.meta_path.insert(0, Finder(__name__, mxops.mxnet))
