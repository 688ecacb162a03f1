"""`bfm doctor`: check the way to a robot, real or simulated, without moving it."""

import argparse
import ipaddress
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from bfm_cli.arguments import add_robot_arguments, seconds
from bfm_core.errors import BfmError, InputError

if TYPE_CHECKING:
    from bfm_tools.doctor import Diagnosis

FORMAT_VERSION = 1
GRAPH_TIME = 1.0  # s from the first state until the rest of the robot is discovered
ROBOT_NETWORK = ipaddress.ip_network("192.168.123.0/24")
NO_ROBOT = "switch the robot on, and check the cable, the interface and ROS_DOMAIN_ID (a G1 uses 0)"
NO_SIMULATOR = "start the stack with `bfm up`, or check a real robot with --interface NAME"


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("doctor", help="check the network, the robot and this computer")
    add_robot_arguments(parser)
    parser.add_argument("--model", default="", metavar="DIR", help="bundle (default: shipped)")
    parser.add_argument("--seconds", type=seconds, default=2.0, help="to listen (default: 2)")
    parser.add_argument("--json", action="store_true", help="print JSON in place of text")
    parser.set_defaults(run=doctor)


def doctor(args: argparse.Namespace) -> int:
    findings = []
    for finding in _examine(args):
        findings.append(finding)
        if not args.json:
            print(f"{'FAIL' if finding.remedy else 'ok':4}  {finding.check}: {finding.found}")
            if finding.remedy:
                print(f"      {finding.remedy}")
    if args.json:
        checks = [{**finding._asdict(), "ok": not finding.remedy} for finding in findings]
        print(json.dumps({"version": FORMAT_VERSION, "checks": checks}, indent=2))
    if failed := [finding.check for finding in findings if finding.remedy]:
        raise BfmError(f"these checks failed: {', '.join(failed)}")
    return 0


def _examine(args: argparse.Namespace) -> Iterator["Diagnosis"]:
    from bfm_bringup import interfaces, network, registry
    from bfm_core import Model
    from bfm_tools.doctor import Diagnosis, inference_time, judged

    model = Model.load(args.model or None)
    network.chosen_domain()  # a bad one is refused before anything is printed
    yield Diagnosis("model", f"{model.manifest.name} {model.hash[:12]} gives its known answers")
    yield inference_time(model)
    if not (args.robot == "g1" or args.interface):
        yield Diagnosis("interface", "that of the running stack, or else the loopback")
        yield from _listen(registry.client_variables(), model, args.seconds, NO_SIMULATOR)
        return
    check = "interface"
    try:
        address = ipaddress.ip_address(interfaces.interface_address(args.interface))
        right = address.is_loopback or address in ROBOT_NETWORK
        remedy = f"give it a static address in {ROBOT_NETWORK}, the robot's network"
        yield judged(check, f"{args.interface} has the address {address}", right, remedy)
        check = "RMW"
        variables = network.robot_variables(args.interface, args.fast_dds)
    except InputError as error:
        found, _, remedy = str(error).partition(": ")
        yield Diagnosis(check, found, remedy)
    else:
        yield from _listen(variables, model, args.seconds, NO_ROBOT)


def _listen(
    variables: dict[str, str], model: Any, duration: float, silence_remedy: str
) -> Iterator["Diagnosis"]:
    from rclpy.utilities import get_rmw_implementation_identifier

    from bfm_bringup import registry
    from bfm_bringup.client import DISCOVERY_TIME, Client
    from bfm_bringup.middleware import FAST_DDS
    from bfm_tools.doctor import Diagnosis, Listener

    with Client(variables, namespace=registry.usual_namespace()) as client:
        untested = variables.get("RMW_IMPLEMENTATION") == FAST_DDS
        note = ", which is untested on a robot" if untested else ""
        yield Diagnosis("RMW", get_rmw_implementation_identifier() + note)
        yield Diagnosis("domain", variables["ROS_DOMAIN_ID"])
        listener = Listener(client.node)
        if client.wait(lambda: listener.survey.states, DISCOVERY_TIME):
            client.wait(lambda: False, GRAPH_TIME)
            listener.restart()
            client.wait(lambda: False, duration)
        yield from listener.findings(model, silence_remedy)
