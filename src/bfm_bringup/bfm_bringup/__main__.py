import sys

from bfm_bringup.cli import main

sys.exit(main())
