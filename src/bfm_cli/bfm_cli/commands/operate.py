"""The operator's commands: `arm`, `disarm`, `stop`, `rest`, `estop` and `reset`."""

import argparse
from typing import Any

from bfm_cli.arguments import add_namespace_argument

SEQUENCES = {
    "arm": "let the model take over the robot; on a real one, step by step",
    "disarm": "end balancing in the gantry, and hand the robot back to its built-in controller",
}
SERVICES = {
    "stop": "cancel whatever is running; the robot keeps balancing",
    "rest": "lower the robot to the ground under control, then damp it until reset",
    "estop": "damp every motor, so that the robot sinks to the floor, until reset",
    "reset": "clear an emergency stop or a fault",
}


def add_parser(commands: Any) -> None:
    for name, summary in SEQUENCES.items():
        parser = commands.add_parser(name, help=summary, description=summary)
        parser.add_argument("--yes", action="store_true", help="confirm the next step, and only it")
        add_namespace_argument(parser)
        parser.set_defaults(run=guide, sequence=name)
    for name, summary in SERVICES.items():
        parser = commands.add_parser(name, help=summary, description=summary)
        add_namespace_argument(parser)
        parser.set_defaults(run=call, service=name)


def guide(args: argparse.Namespace) -> int:
    from bfm_bringup.client import connect
    from bfm_cli.hardware import Operator

    with connect(namespace=args.namespace) as client:
        getattr(Operator(client, args.yes), args.sequence)()
    return 0


def call(args: argparse.Namespace) -> int:
    from bfm_bringup.client import connect

    with connect(namespace=args.namespace) as client:
        print(client.call(args.service))
    return 0
