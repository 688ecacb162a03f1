"""Lets `say`, `exec` and the others find the stack that `up` started."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bfm_bringup.network import USUAL_DOMAINS, Network, chosen_domain, loopback_variables
from bfm_core.errors import InputError
from bfm_core.folders import home_folder

FORMAT_VERSION = 1


def _record() -> Path:
    """Holds the running stack's variables. It counts only while its writer keeps it locked."""
    return home_folder() / "up.json"


@contextmanager
def registered(network: Network, namespace: str = "") -> Iterator[None]:
    """Make this the stack that commands talk to. A further one needs a domain or a namespace."""
    _record().parent.mkdir(parents=True, exist_ok=True)
    with _record().open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if not (chosen_domain() or namespace):
                raise InputError(
                    "a stack is already up: stop it, or give a second one a --namespace or a "
                    "ROS_DOMAIN_ID"
                ) from None
        else:
            file.truncate(0)
            record: dict[str, Any] = {"variables": network.variables, "namespace": namespace}
            record["unitree_domain"] = network.unitree_domain
            json.dump({"version": FORMAT_VERSION, **record}, file)
            file.flush()
        yield


def client_variables() -> dict[str, str]:
    """The environment in which a process reaches the running stack."""
    chosen, running = chosen_domain(), running_variables()
    if running and (
        not chosen or chosen in (int(running["ROS_DOMAIN_ID"]), _running().get("unitree_domain"))
    ):
        return running
    return loopback_variables(chosen or USUAL_DOMAINS[0])


def running_variables() -> dict[str, str] | None:
    return _running().get("variables")


def usual_namespace() -> str:
    """That of the stack which `client_variables` reaches, if we know it."""
    running = _running()
    return running.get("namespace", "") if running.get("variables") == client_variables() else ""


def _running() -> dict[str, Any]:
    try:
        with _record().open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return json.load(file)
    except (OSError, ValueError):
        pass
    return {}
