"""Sets up what a command needs in an environment of bfm's own, then runs the command there.

This package runs on whatever python3 the machine has: standard library only, and old syntax.
"""

from __future__ import annotations

import os
import sys

from bfm_cli.launcher.environment import Environment
from bfm_cli.launcher.setting_up import needed_groups, set_up
from bfm_core.errors import BfmError
from bfm_core.folders import IN_WHEEL, main_arguments


def main() -> int:
    arguments = sys.argv[1:]
    groups = needed_groups(arguments)
    # With the wheel, pip has installed the base group, and there are no tests to set up for.
    if IN_WHEEL.is_dir() and (groups == ["base"] or "test" in groups):
        from bfm_cli import cli

        return cli.main()
    try:
        environment = Environment.of_wheel() if IN_WHEEL.is_dir() else Environment.of_checkout()
        set_up(environment, groups)
    except (BfmError, OSError) as error:
        print(f"bfm: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nbfm: set-up interrupted; run the command again to finish it", file=sys.stderr)
        return 130
    python = str(environment.python)
    command = [python, *main_arguments("bfm_cli.cli", environment.has_oldest_python), *arguments]
    os.execve(python, command, environment.variables())
