"""`bfm test`: run the tests of a checkout."""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

from bfm_core.errors import InputError


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("test", help="run the tests; other arguments go to pytest")
    parser.add_argument("--isaaclab", action="store_true", help="add the tests of Isaac Lab")
    parser.set_defaults(run=test, passed_on=[])


def test(args: argparse.Namespace) -> int:
    checkout = Path(__file__).resolve().parents[4]
    if not (checkout / "tests").is_dir():
        raise InputError("the tests are not installed: run `./bfm test` in a checkout")
    os.chdir(checkout)
    flags = ["--isaaclab"] if args.isaaclab else []
    os.execv(sys.executable, [sys.executable, "-m", "pytest", *flags, *args.passed_on])
