"""Chooses the DDS domain and interface of a stack, as environment variables for its processes."""

import os
import socket
from collections.abc import Iterable
from dataclasses import dataclass

from bfm_bringup import middleware
from bfm_bringup.interfaces import LOOPBACK, interface_address
from bfm_core.errors import BfmError, InputError

ROBOT_DOMAIN = 0  # a G1's, which a simulation never joins
UNITREE_DOMAIN = 1  # that of unitree_mujoco, as it comes
USUAL_DOMAINS = range(42, 50)  # for a stack that people talk to
PRIVATE_DOMAINS = range(60, 102)  # for runs and tests
MAX_DOMAIN = 232


@dataclass
class Network:
    """The domain stays ours, on this machine, for as long as this object lives."""

    variables: dict[str, str]
    claim: socket.socket
    unitree_domain: int = 0  # if the robot is unitree_mujoco, on a domain of its own

    @property
    def domain(self) -> int:
        return int(self.variables["ROS_DOMAIN_ID"])


def chosen_domain() -> int | None:
    """The domain that the user's environment names, if it names one."""
    text = os.environ.get("ROS_DOMAIN_ID", "").strip()
    if text and not (text.isdecimal() and int(text) <= MAX_DOMAIN):
        raise InputError(f"ROS_DOMAIN_ID is {text!r}: set it to 0 to {MAX_DOMAIN}, or unset it")
    return int(text) if text else None


def loopback_variables(domain: int) -> dict[str, str]:
    return {"ROS_DOMAIN_ID": str(domain)} | middleware.local_variables()


def private_network() -> Network:
    """A loopback domain that no other stack is on."""
    return _claim(PRIVATE_DOMAINS)


def simulation_network(namespace: str = "") -> Network:
    """The user's domain, unless that is the robot's, or else the first usual one that is free."""
    chosen = chosen_domain()
    return _claim([chosen] if chosen else USUAL_DOMAINS, namespace)


def unitree_mujoco_network(namespace: str = "") -> Network:
    """The user's domain, which is never 0, is the simulator's. The stack takes a usual one."""
    theirs = chosen_domain() or UNITREE_DOMAIN
    ours = _claim([domain for domain in USUAL_DOMAINS if domain != theirs], namespace)
    bound = middleware.binding_variables(LOOPBACK, middleware.users_middleware(), hide_graph=False)
    return Network(ours.variables | bound, ours.claim, theirs)


def robot_variables(interface: str, fast_dds: bool = False) -> dict[str, str]:
    """The robot's domain, on the one interface that the user names."""
    domain = chosen_domain() or ROBOT_DOMAIN
    interface_address(interface)  # a wrong name is the first thing to report
    chosen = middleware.robot_middleware(interface, fast_dds)
    # The robot's Jetson runs Foxy or Humble.
    bound = middleware.binding_variables(interface, chosen, hide_graph=not middleware.is_humble())
    return loopback_variables(domain) | bound


def robot_network(interface: str, namespace: str = "", fast_dds: bool = False) -> Network:
    variables = robot_variables(interface, fast_dds)
    return Network(variables, _claim([int(variables["ROS_DOMAIN_ID"])], namespace).claim)


def _claim(domains: Iterable[int], namespace: str = "") -> Network:
    """Hold the first free domain. The kernel frees an abstract socket's name when we die."""
    domains = list(domains)
    claim = socket.socket(socket.AF_UNIX)
    for domain in domains:
        try:
            claim.bind(f"\0bfm/{domain}/{namespace.strip('/')}"[:100])
        except OSError:
            continue
        return Network(loopback_variables(domain), claim)
    claim.close()
    if len(domains) == 1:
        raise InputError(
            f"a stack is already running on ROS domain {domains[0]}: stop it, "
            "or set ROS_DOMAIN_ID to another number"
        )
    raise BfmError(f"ROS domains {domains[0]} to {domains[-1]} all hold a stack: stop one")
