"""`bfm test`: run the tests of a checkout."""

import argparse
import os
import sys
from typing import Any

from bfm_core.errors import InputError
from bfm_core.folders import share_folder

# tests/conftest.py makes the groups, and puts them in order.
IN_PARALLEL = ("-n", "logical", "--maxprocesses=4", "--dist=loadgroup", "--no-loadscope-reorder")


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("test", help="run the tests; other arguments go to pytest")
    parser.add_argument("--isaaclab", action="store_true", help="add the tests of Isaac Lab")
    parser.set_defaults(run=test, passed_on=[])


def test(args: argparse.Namespace) -> int:
    checkout = share_folder()
    if not (checkout / "tests").is_dir():
        raise InputError("the tests are not installed: run `./bfm test` in a checkout")
    os.chdir(checkout)
    flags = ["--isaaclab"] if args.isaaclab else []
    if not any(os.path.exists(word.partition("::")[0]) for word in args.passed_on):
        flags += IN_PARALLEL
    os.execv(sys.executable, [sys.executable, "-m", "pytest", *flags, *args.passed_on])
