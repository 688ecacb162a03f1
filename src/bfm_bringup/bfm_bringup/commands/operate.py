"""`bfm arm`, `stop`, `estop` and `reset`: each calls the service of its name."""

import argparse
from typing import Any

SERVICES = {
    "arm": "let the model take over the robot",
    "stop": "cancel whatever is running; the robot keeps balancing",
    "estop": "damp every motor, so that the robot sinks to the floor, until reset",
    "reset": "clear an emergency stop or a fault",
}


def add_parser(commands: Any) -> None:
    for name, summary in SERVICES.items():
        parser = commands.add_parser(name, help=summary, description=summary)
        parser.set_defaults(run=call, service=name)


def call(args: argparse.Namespace) -> int:
    from bfm_bringup.client import connect

    with connect() as client:
        print(client.call(args.service))
    return 0
