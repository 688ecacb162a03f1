"""Writes serialised messages as a rosbag2 folder in MCAP, with no rosbag2 installed."""

from pathlib import Path

from ament_index_python.packages import get_package_share_path
from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer, WriterError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from bfm_core.errors import InputError

OWN_PACKAGES = ("bfm_interfaces", "unitree_hg")  # those that rosbags has no definitions of


def _offered_qos(latched: bool) -> Qos:
    """What `ros2 bag play` publishes with, so that late readers still get a latched topic."""
    durability = QosDurability.TRANSIENT_LOCAL if latched else QosDurability.VOLATILE
    unset = QosTime(0, 0)
    return Qos(
        history=QosHistory.KEEP_LAST,
        depth=10,
        reliability=QosReliability.RELIABLE,
        durability=durability,
        deadline=unset,
        lifespan=unset,
        liveliness=QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=unset,
        avoid_ros_namespace_conventions=False,
    )


class BagWriter:
    def __init__(self, folder: Path) -> None:
        self._types = get_typestore(Stores.ROS2_JAZZY)
        definitions: dict = {}
        for package in OWN_PACKAGES:
            for file in (get_package_share_path(package) / "msg").glob("*.msg"):
                definitions |= get_types_from_msg(file.read_text(), f"{package}/msg/{file.stem}")
        self._types.register(definitions)
        try:
            self._writer = Writer(folder, version=9, storage_plugin=StoragePlugin.MCAP)
            self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
            self._writer.open()
        except (WriterError, OSError) as error:
            raise InputError(f"cannot record to {folder}: {error} Name a new folder") from None

    def add_topic(self, topic: str, type_name: str, latched: bool) -> Connection:
        return self._writer.add_connection(
            topic, type_name, typestore=self._types, offered_qos_profiles=[_offered_qos(latched)]
        )

    def write(self, topic: Connection, nanoseconds: int, message: bytes) -> None:
        self._writer.write(topic, nanoseconds, message)

    def close(self) -> None:
        self._writer.close()
