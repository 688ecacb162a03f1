"""`bfm exec`: run any command in bfm's environment, within reach of a running stack."""

import argparse
import os
from typing import Any

from bfm_core.errors import InputError


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("exec", help="run a command where it can reach a running stack")
    parser.add_argument("rest", nargs=argparse.REMAINDER, metavar="COMMAND")
    parser.set_defaults(run=execute)


def execute(args: argparse.Namespace) -> int:
    from bfm_bringup.registry import client_variables

    command = args.rest[1:] if args.rest[:1] == ["--"] else args.rest
    if not command:
        raise InputError("name a command, as in `bfm exec python my_node.py`")
    try:
        os.execvpe(command[0], command, os.environ | client_variables())
    except (OSError, ValueError) as error:
        raise InputError(f"cannot run {command[0]!r}: {error}") from None
