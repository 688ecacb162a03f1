"""Finds out whose prompts are still wanted: by their renewals, or else by DDS's list of clients."""

import os
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from rclpy.node import Node
from unique_identifier_msgs.msg import UUID

from bfm_ros import qos
from bfm_ros.goals import lease_topic
from bfm_ros.mailbox import Mailbox

DISCOVERY_TIME = 0.5  # s by which a goal may overtake the news of its client
_FAST_DDS = b"\x01\x0f"  # its vendor number, with which each of its identifiers begins
_ID = slice(4, 20)  # of a serialised UUID


class Leases:
    def __init__(self, node: Node, action_name: str) -> None:
        self._node = node
        self._renewals = Mailbox(node, UUID, lease_topic(action_name), qos.ANY_RECENT)
        self._lease = node.resolve_topic_name(lease_topic(action_name))
        self._feedback = node.resolve_topic_name(f"{action_name}/_action/feedback")
        self._processes: dict[bytes, Path | None] = {}  # of each client
        self._self_renewing: deque[bytes] = deque(maxlen=32)
        self._goal_id, self._discovered_by = b"", 0.0

    def renewals(self) -> list[bytes]:
        """The goals whose clients have spoken since the last call."""
        renewed = [message[_ID] for message in self._renewals.drain()]
        self._self_renewing.extend(set(renewed).difference(self._self_renewing))
        return renewed

    def has_plain_client_of(self, goal_id: bytes) -> bool:
        """Whether a client that renews no leases may own it. ROS does not say whose a goal is."""
        if goal_id in self._self_renewing:
            return False
        if goal_id != self._goal_id:
            self._goal_id, self._discovered_by = goal_id, time.monotonic() + DISCOVERY_TIME
        if self.find_plain_clients():
            self._discovered_by = 0.0
            return True
        return time.monotonic() < self._discovered_by

    def find_plain_clients(self) -> bool:
        """Whether any lives. One must be found alive, for its death to be noticed at once."""
        renewing = set(map(_participant, self._node.get_publishers_info_by_topic(self._lease)))
        clients = set(map(_participant, self._node.get_subscriptions_info_by_topic(self._feedback)))
        self._processes = {
            client: self._processes[client] if client in self._processes else _process_of(client)
            for client in clients - renewing
        }
        return any(process is None or _is_alive(process) for process in self._processes.values())


def _participant(endpoint: Any) -> bytes:
    return bytes(endpoint.endpoint_gid[:12])


def _process_of(participant: bytes) -> Path | None:
    """DDS takes 10 to 20 s to miss a killed process. Fast DDS tells the low half of its number."""
    if not participant.startswith(_FAST_DDS):
        return None
    low = int.from_bytes(participant[4:6], "little")
    found = [name for name in os.listdir("/proc") if name.isdecimal() and int(name) % 2**16 == low]
    with suppress(OSError):
        # The client may be on another machine, and the number that of anything here.
        if len(found) == 1 and b"librmw_fastrtps" in Path("/proc", found[0], "maps").read_bytes():
            return Path("/proc", found[0])
    return None


def _is_alive(process: Path) -> bool:
    try:
        return (process / "stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False
