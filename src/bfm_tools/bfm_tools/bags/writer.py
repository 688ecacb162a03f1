"""Writes serialised messages as a rosbag2 folder in MCAP, with no rosbag2 installed."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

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

from bfm_core.errors import InputError
from bfm_tools.bags.types import message_types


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
    """`write`, `flush` and `close` raise OSError if the disk fails. Then call `abandon`."""

    def __init__(self, folder: Path) -> None:
        try:
            self._writer = Writer(folder, version=9, storage_plugin=StoragePlugin.MCAP)
            self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
            self._writer.open()
        except (WriterError, OSError) as error:
            raise InputError(f"cannot record to {folder}: {error} Name a new folder") from None

    def add_topic(self, topic: str, type_name: str, latched: bool) -> Connection:
        return self._writer.add_connection(
            topic,
            type_name,
            typestore=message_types(),
            offered_qos_profiles=[_offered_qos(latched)],
        )

    def write(self, topic: Connection, nanoseconds: int, message: bytes) -> None:
        self._writer.write(topic, nanoseconds, message)

    def flush(self) -> None:
        """From now on, what was written survives a crash of this process or of the machine."""
        storage: Any = self._writer.storage
        if storage.chunk.msgs:
            storage.close_chunk()
            storage.bio.flush()
            os.fdatasync(storage.bio.fileno())

    def abandon(self) -> None:
        """Leaves the bag as a crash would."""
        with suppress(OSError):
            self._writer.abort()

    def close(self) -> None:
        self._writer.close()
