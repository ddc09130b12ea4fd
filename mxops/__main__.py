"""`python -m mxops`."""

import sys

from mxops.cli import main

if __name__ == "__main__":
    sys.exit(main())
