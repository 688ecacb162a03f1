"""`bfm say` and `bfm play`: give a running stack a sentence or a motion, and wait for the end."""

import argparse
from typing import Any

from bfm_cli.arguments import add_motion_arguments, add_namespace_argument


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("say", help="tell a running stack what to do")
    parser.add_argument("text", nargs="+", metavar="TEXT")
    add_namespace_argument(parser)
    parser.set_defaults(run=say)

    parser = commands.add_parser("play", help="play a motion file on a running stack")
    parser.add_argument("file", metavar="FILE")
    add_motion_arguments(parser)
    add_namespace_argument(parser)
    parser.set_defaults(run=play)


def say(args: argparse.Namespace) -> int:
    from bfm_bringup.registry import running_variables
    from bfm_cli.tasks import sentence_task

    return _perform(sentence_task(" ".join(args.text), check=not running_variables()), args)


def play(args: argparse.Namespace) -> int:
    from bfm_cli.tasks import motion_task

    return _perform(motion_task(args.file, args), args)


def _perform(task: Any, args: argparse.Namespace) -> int:
    from bfm_bringup.client import connect
    from bfm_ros.processes import StopSignals

    with connect(StopSignals().check, args.namespace) as client:
        print(task.perform(client))
    return 0
