"""The entry point of `python -m spikebench`."""

import sys

from spikebench.cli import main

sys.exit(main())
