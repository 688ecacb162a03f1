"""This machine's network interfaces, and the DDS settings that bind a process to one of them."""

import fcntl
import os
import socket
import struct

from bfm_core.errors import InputError
from bfm_core.folders import home_folder

LOOPBACK = "lo"
CYCLONE, FAST_DDS = "rmw_cyclonedds_cpp", "rmw_fastrtps_cpp"
# Bytes of shared memory. The control path has none: when another program joins, Fast DDS's check of
# a port can block a publisher for a third of a second. The usual size holds less than one image.
USUAL_MEMORY, IMAGE_MEMORY = 2**19, 2**24
_GET_ADDRESS = 0x8915  # SIOCGIFADDR
_RECEIVE_BUFFER = 2**22  # bytes, or what the kernel allows: a flood shares it with the states

_FAST_DDS_PROFILE = """<?xml version="1.0" encoding="UTF-8"?>
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors><transport_descriptor>
    <transport_id>robot</transport_id><type>UDPv4</type>
    <receiveBufferSize>{buffer}</receiveBufferSize>
    <maxInitialPeersRange>32</maxInitialPeersRange>
    <interfaceWhiteList><address>{address}</address></interfaceWhiteList>
  </transport_descriptor>{memory}</transport_descriptors>
  <participant profile_name="robot" is_default_profile="true"><rtps>
    <userTransports><transport_id>robot</transport_id>{memory_id}</userTransports>
    <useBuiltinTransports>false</useBuiltinTransports>{peers}
  </rtps></participant>
</profiles>
"""
_SHARED_MEMORY = """<transport_descriptor>
    <transport_id>memory</transport_id><type>SHM</type><segment_size>{}</segment_size>
  </transport_descriptor>"""
# The loopback has no multicast to discover by. Naming a unicast locator turns listening to it off.
_LOOPBACK_PEERS = """
    <builtin>
      <metatrafficUnicastLocatorList><locator><udpv4/></locator></metatrafficUnicastLocatorList>
      <initialPeersList>
        <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
      </initialPeersList>
    </builtin>"""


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


def binding_variables(interface: str, fast_dds: bool) -> dict[str, str]:
    """What to lay over the loopback's variables to reach a robot on this interface alone."""
    address = interface_address(interface)
    if fast_dds:
        return _fast_dds_variables(interface, address)
    return {} if interface == LOOPBACK else cyclone_variables(interface)


def on_loopback(variables: dict[str, str], memory: int = USUAL_MEMORY) -> dict[str, str]:
    """A local stack's variables, for a process with so many bytes of shared memory.

    Told only to discover on localhost, Fast DDS would still listen on every interface.
    """
    if not _is_local_fast_dds(variables):
        return variables
    return variables | _fast_dds_variables(LOOPBACK, interface_address(LOOPBACK), memory)


def _is_local_fast_dds(variables: dict[str, str]) -> bool:
    from ament_index_python.resources import has_resource

    chosen = (os.environ | variables).get("RMW_IMPLEMENTATION") or FAST_DDS
    local = variables.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
    return bool(local and chosen == FAST_DDS and has_resource("rmw_typesupport", FAST_DDS))


def cyclone_variables(interface: str) -> dict[str, str]:
    from ament_index_python.resources import has_resource

    if not has_resource("packages", CYCLONE):
        raise InputError(
            f"a real robot needs {CYCLONE}, which the ROS wheels lack: use a native ROS 2 Jazzy "
            "with `sudo apt install ros-jazzy-rmw-cyclonedds-cpp`. Or add --fast-dds, which is "
            "untested on a robot"
        )
    only = f'<Interfaces><NetworkInterface name="{interface}"/></Interfaces>'
    return {
        "RMW_IMPLEMENTATION": CYCLONE,
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
        "CYCLONEDDS_URI": f"<CycloneDDS><Domain><General>{only}</General></Domain></CycloneDDS>",
    }


def _fast_dds_variables(interface: str, address: str, memory: int = 0) -> dict[str, str]:
    path = home_folder() / f"fast-dds-{interface}-{memory}.xml"
    profile = _FAST_DDS_PROFILE.format(
        address=address,
        buffer=_RECEIVE_BUFFER,
        peers=_LOOPBACK_PEERS if interface == LOOPBACK else "",
        memory=_SHARED_MEMORY.format(memory) if memory else "",
        memory_id="<transport_id>memory</transport_id>" if memory else "",
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists() or path.read_text() != profile:
            draft = path.with_suffix(f".{os.getpid()}")  # another stack may be reading the file
            draft.write_text(profile)
            draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}. Set BFM_HOME") from None
    return {
        "RMW_IMPLEMENTATION": FAST_DDS,
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",  # or ROS would override the profile
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(path),
    }
