"""This machine's network interfaces."""

import fcntl
import socket
import struct

from bfm_core.errors import InputError

LOOPBACK = "lo"
_GET_ADDRESS = 0x8915  # SIOCGIFADDR


def interface_address(interface: str) -> str:
    """Its IPv4 address. It is refused if it does not exist, or has none."""
    names = [name for _, name in socket.if_nameindex()]
    if interface not in names:
        problem = f"there is no network interface {interface!r}" if interface else "no interface"
        raise InputError(f"{problem}: name the one that leads to the robot ({', '.join(names)})")
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as unbound:
        try:
            answer = fcntl.ioctl(unbound, _GET_ADDRESS, struct.pack("256s", interface.encode()))
        except OSError:
            raise InputError(
                f"{interface} has no IPv4 address: plug in the robot's cable, and give it a "
                "static address in the robot's network (see docs/first-run.md)"
            ) from None
    return socket.inet_ntoa(answer[20:24])
