"""The DDS settings that bind a process to one network interface, as environment variables."""

import os

from bfm_bringup.interfaces import LOOPBACK, interface_address
from bfm_core.errors import InputError
from bfm_core.folders import home_folder

CYCLONE, FAST_DDS = "rmw_cyclonedds_cpp", "rmw_fastrtps_cpp"
# Bytes of shared memory. The control path has none: when another program joins, Fast DDS's check of
# a port can block a publisher for a third of a second. The usual size holds less than one image.
USUAL_MEMORY, IMAGE_MEMORY = 2**19, 2**24
_RECEIVE_BUFFER = 2**22  # bytes, or what the kernel allows: a flood shares it with the states
_MAX_PROCESSES = 32  # on this machine and domain, that find each other without multicast
# Which node owns which endpoint. Every ROS process reads it, and its layout changed after Humble:
# Foxy and Humble misread Jazzy's, and can run out of memory.
_GRAPH_TOPIC = "ros_discovery_info"

_CYCLONE_DISCOVERY = (
    "<Discovery><ParticipantIndex>auto</ParticipantIndex>"
    f"<MaxAutoParticipantIndex>{_MAX_PROCESSES}</MaxAutoParticipantIndex>"
    '<Peers><Peer address="{address}"/></Peers></Discovery>'
)
# With multicast for more than discovery, a topic that has several readers here goes onto the cable.
_CYCLONE_INTERFACE = (
    '<General><Interfaces><NetworkInterface name="{interface}" multicast="true"/></Interfaces>'
    "<AllowMulticast>spdp</AllowMulticast></General>"
)
_CYCLONE_OWN_GRAPH = (
    f'<Partitioning><IgnoredPartitions><IgnoredPartition DCPSPartitionTopic="*.{_GRAPH_TOPIC}"/>'
    "</IgnoredPartitions></Partitioning>"
)

_FAST_DDS_PROFILE = """<?xml version="1.0" encoding="UTF-8"?>
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors><transport_descriptor>
    <transport_id>robot</transport_id><type>UDPv4</type>
    <receiveBufferSize>{buffer}</receiveBufferSize>
    <maxInitialPeersRange>{processes}</maxInitialPeersRange>
    <interfaceWhiteList><address>{address}</address></interfaceWhiteList>
  </transport_descriptor>{memory}</transport_descriptors>
  <participant profile_name="robot" is_default_profile="true"><rtps>
    <userTransports><transport_id>robot</transport_id>{memory_id}</userTransports>
    <useBuiltinTransports>false</useBuiltinTransports>
    <builtin>
      <metatrafficUnicastLocatorList><locator><udpv4/></locator></metatrafficUnicastLocatorList>
      {listening}
      <initialPeersList>
        <locator><udpv4><address>{address}</address></udpv4></locator>{multicast}
      </initialPeersList>
    </builtin>
  </rtps></participant>{graph}
</profiles>
"""
_SHARED_MEMORY = """<transport_descriptor>
    <transport_id>memory</transport_id><type>SHM</type><segment_size>{}</segment_size>
  </transport_descriptor>"""
_MULTICAST = "<locator><udpv4><address>239.255.0.1</address></udpv4></locator>"  # of discovery
_LISTENING = f"<metatrafficMulticastLocatorList>{_MULTICAST}</metatrafficMulticastLocatorList>"
_FAST_DDS_OWN_GRAPH = "".join(
    f"""
  <{kind} profile_name="{_GRAPH_TOPIC}"><propertiesPolicy><properties>
    <property><name>partitions</name><value>bfm</value></property>
  </properties></propertiesPolicy></{kind}>"""
    for kind in ("data_writer", "data_reader")
)
_AS_CONFIGURED = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT", "ROS_LOCALHOST_ONLY": ""}


def is_humble() -> bool:
    return os.environ.get("ROS_DISTRO") == "humble"


def users_middleware() -> str:
    return os.environ.get("RMW_IMPLEMENTATION") or FAST_DDS


def local_variables() -> dict[str, str]:
    """What keeps discovery on this machine."""
    variables = {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
    }
    if is_humble():  # which knows no range; and the user's own URI may name the robot's interface
        discovery = _CYCLONE_DISCOVERY.format(address=interface_address(LOOPBACK))
        variables |= {"ROS_LOCALHOST_ONLY": "1", "CYCLONEDDS_URI": _cyclone_uri(discovery)}
    return variables


def on_loopback(variables: dict[str, str], memory: int = USUAL_MEMORY) -> dict[str, str]:
    """A local stack's variables, for a process with so many bytes of shared memory.

    Told only to discover on localhost, Fast DDS would still listen on every interface.
    """
    is_local = variables.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
    if is_local and users_middleware() == FAST_DDS and _is_installed(FAST_DDS):
        return variables | _fast_dds_variables(LOOPBACK, f"lo-{memory}", memory=memory)
    return variables


def robot_middleware(interface: str, fast_dds: bool) -> str:
    """Cyclone DDS, as Unitree's. A rehearsal on the loopback does without it if it must."""
    if not fast_dds and _is_installed(CYCLONE):
        return CYCLONE
    if fast_dds or interface == LOOPBACK:
        return FAST_DDS
    raise InputError(
        f"a real robot needs {CYCLONE}, which the ROS wheels lack: use a native ROS 2 Humble or "
        "Jazzy with `sudo apt install ros-$ROS_DISTRO-rmw-cyclonedds-cpp`. Or add --fast-dds, "
        "which is untested on a robot"
    )


def binding_variables(interface: str, middleware: str, hide_graph: bool) -> dict[str, str]:
    """Discovers by multicast and on this machine, and sends each topic only to its readers."""
    if middleware != CYCLONE:
        name = f"{interface}-{'robot' if hide_graph else 'open'}"
        return _fast_dds_variables(interface, name, multicast=True, hide_graph=hide_graph)
    settings = (_CYCLONE_INTERFACE + _CYCLONE_DISCOVERY).format(
        interface=interface, address=interface_address(interface)
    )
    uri = _cyclone_uri(settings + (_CYCLONE_OWN_GRAPH if hide_graph else ""))
    return _AS_CONFIGURED | {"RMW_IMPLEMENTATION": CYCLONE, "CYCLONEDDS_URI": uri}


def _is_installed(middleware: str) -> bool:
    from ament_index_python.resources import has_resource

    return bool(has_resource("rmw_typesupport", middleware))


def _cyclone_uri(settings: str) -> str:
    return f"<CycloneDDS><Domain>{settings}</Domain></CycloneDDS>"


def _fast_dds_variables(
    interface: str, name: str, memory: int = 0, multicast: bool = False, hide_graph: bool = False
) -> dict[str, str]:
    path = home_folder() / f"fast-dds-{name}.xml"
    profile = _FAST_DDS_PROFILE.format(
        address=interface_address(interface),
        buffer=_RECEIVE_BUFFER,
        processes=_MAX_PROCESSES,
        multicast=_MULTICAST if multicast else "",
        listening=_LISTENING if multicast else "",
        memory=_SHARED_MEMORY.format(memory) if memory else "",
        memory_id="<transport_id>memory</transport_id>" if memory else "",
        graph=_FAST_DDS_OWN_GRAPH if hide_graph else "",
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists() or path.read_text() != profile:
            draft = path.with_suffix(f".{os.getpid()}")  # another stack may be reading the file
            draft.write_text(profile)
            draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}. Set BFM_HOME") from None
    own = {"RMW_IMPLEMENTATION": FAST_DDS, "FASTRTPS_DEFAULT_PROFILES_FILE": str(path)}
    return _AS_CONFIGURED | own
