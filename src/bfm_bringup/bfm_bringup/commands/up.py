"""`bfm up`: keep the stack running until Ctrl-C."""

import argparse
import sys
import time
from pathlib import Path
from typing import Any

from bfm_bringup.arguments import add_stack_arguments, checked_stack_arguments
from bfm_core.errors import BfmError, InputError


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("up", help="keep the stack running, for say, play and ROS")
    parser.add_argument("--robot", choices=("sim", "g1"), default="sim", help="default: sim")
    parser.add_argument("--interface", default="", metavar="NAME", help="the one that reaches a G1")
    parser.add_argument("--record", default="", metavar="DIR", help="record a bag in a new folder")
    parser.add_argument(
        "--lockstep", action="store_true", help="make the simulator wait for every command"
    )
    add_stack_arguments(parser)
    parser.set_defaults(run=up)


def up(args: argparse.Namespace) -> int:
    from bfm_bringup import network, registry
    from bfm_bringup.client import Client
    from bfm_bringup.nodes import StackOptions
    from bfm_bringup.supervisor import Stack
    from bfm_interfaces.action import Instruct
    from bfm_ros.processes import StopSignals

    simulated = args.robot == "sim"
    if args.interface and simulated:
        raise InputError("the simulator stays on this machine: --interface goes with --robot g1")
    if args.lockstep and not simulated:
        raise InputError("a real robot cannot wait: --lockstep goes with --robot sim")
    if args.record and Path(args.record).exists():
        raise InputError(f"{args.record} exists already: name a new folder for the bag")
    shared = checked_stack_arguments(args)
    options = StackOptions(args.robot, record=args.record, lockstep=args.lockstep, **shared)
    reach = network.simulation_network() if simulated else network.robot_network(args.interface)

    def check() -> None:
        signals.check()
        stack.check()

    signals = StopSignals()
    with reach.claim, registry.registered(reach), Stack(options, reach.variables) as stack:
        print(f"starting the stack on ROS domain {reach.domain}; Ctrl-C stops it", flush=True)
        if simulated:
            with Client(reach.variables, check) as client:
                client.wait_until_standing()
                client.action(Instruct, "instruct")
            print('the robot stands ready: try `bfm say "walk forward one metre"`', flush=True)
        else:
            print("reading the robot's state only: bfm does not take over a real G1", flush=True)
        _watch(stack, signals)
    return 0


def _watch(stack: Any, signals: Any) -> None:
    """A node's death is reported, and the others go on: they are what keeps the robot safe."""
    ended: set[str] = set()
    while not signals.received:
        for name in set(stack.ended()) - ended:
            ended.add(name)
            print(f"bfm: the {name} node has ended; restart the stack", file=sys.stderr)
        if "sim" in ended or len(ended) == len(stack.processes):
            raise BfmError("the stack has ended")
        time.sleep(0.1)
