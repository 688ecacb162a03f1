"""Feeds a Survey from Unitree's topics, for the doctor and for shadow mode."""

import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from unitree_hg.msg import LowCmd, LowState

from bfm_bridge.survey import Survey
from bfm_ros import qos

REPORT_PERIOD = 5.0  # s


class Surveyor:
    def __init__(self, node: Node) -> None:
        self.survey = Survey()
        node.create_subscription(LowState, "lowstate", self._on_state, qos.ANY_EVERY, raw=True)
        node.create_subscription(LowCmd, "lowcmd", self._on_command, qos.ANY_NEWEST, raw=True)

    def _on_state(self, message: bytes) -> None:
        self.survey.on_state(message, time.monotonic())

    def _on_command(self, message: bytes) -> None:
        self.survey.on_command(message)


class ReportingSurveyor(Surveyor):
    """Keeps `diagnostics`, and so the bag, up to date with what it has found."""

    def __init__(self, node: Node) -> None:
        super().__init__(node)
        self._node = node
        self._diagnostics = node.create_publisher(DiagnosticArray, "diagnostics", qos.HISTORY)
        node.create_timer(REPORT_PERIOD, self._report)

    def summary(self) -> str:
        lines = (f"\n  {subject}: {found}" for subject, found in self._findings().items())
        return "what shadow mode found:" + ("".join(lines) or " no sound lowstate")

    def _findings(self) -> dict[str, str]:
        if self.survey.newest is None:
            return {}
        return {"state rate": f"{self.survey.rate:.0f} Hz"} | self.survey.findings()

    def _report(self) -> None:
        entry = DiagnosticStatus(
            name=f"{self._node.get_fully_qualified_name()}: survey",
            hardware_id="g1",
            values=[KeyValue(key=key, value=value) for key, value in self._findings().items()],
        )
        message = DiagnosticArray(status=[entry])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._diagnostics.publish(message)
