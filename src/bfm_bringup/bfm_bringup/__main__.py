"""`python -m bfm_bringup`: the `bfm` command in this Python, with nothing set up."""

import sys

from bfm_cli.cli import main

sys.exit(main())
