"""Lets `say`, `exec` and the others find the stack that `up` started."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bfm_bringup.home import home_folder
from bfm_bringup.network import USUAL_DOMAINS, Network, chosen_domain, loopback_variables
from bfm_core.errors import InputError

FORMAT_VERSION = 1


def _record() -> Path:
    """Holds the running stack's variables. It counts only while its writer keeps it locked."""
    return home_folder() / "up.json"


@contextmanager
def registered(network: Network) -> Iterator[None]:
    """Make this the stack that other commands talk to. A further one needs its own domain."""
    _record().parent.mkdir(parents=True, exist_ok=True)
    with _record().open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if not chosen_domain():
                raise InputError(
                    "a stack is already up: stop it, or set ROS_DOMAIN_ID for a second one"
                ) from None
        else:
            file.truncate(0)
            json.dump({"version": FORMAT_VERSION, "variables": network.variables}, file)
            file.flush()
        yield


def client_variables() -> dict[str, str]:
    """The environment in which a process reaches the running stack."""
    chosen, running = chosen_domain(), running_variables()
    if running and (not chosen or running["ROS_DOMAIN_ID"] == str(chosen)):
        return running
    return loopback_variables(chosen or USUAL_DOMAINS[0])


def running_variables() -> dict[str, str] | None:
    try:
        with _record().open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return json.load(file)["variables"]
    except (OSError, ValueError):
        pass
    return None
