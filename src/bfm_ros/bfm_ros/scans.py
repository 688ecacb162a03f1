"""Gives a policy the newest height scan, without ever waiting for one. Needs no ROS."""

from bfm_core.arrays import Array
from bfm_core.elevation import HEIGHT_SCAN
from bfm_core.model.policy import Policy
from bfm_ros.control_path import Scan

HOLD_TIME = 2.0  # s; a robot that loses its scans on stairs has come to a stand by then
LARGEST = 1.0  # m


class ScanHold:
    """`given` are the heights that the policy was last given, or None for level ground."""

    def __init__(self) -> None:
        self.given: Array | None = None
        self._scan: Scan | None = None

    def put(self, scan: Scan) -> None:
        """One that no ground could give is ignored."""
        if abs(scan.heights).max() <= LARGEST:
            self._scan = scan if scan.heights.any() else None

    def age(self, now: float) -> float:
        """In s; 0 on level ground."""
        return now - self._scan.time if self._scan else 0.0

    def give(self, policy: Policy, now: float) -> None:
        scan = self._scan
        if (scan or self.given is not None) and HEIGHT_SCAN in policy.inputs:
            self.given = scan.heights if scan and abs(now - scan.time) < HOLD_TIME else None
            policy.set_input(HEIGHT_SCAN, self.given)
