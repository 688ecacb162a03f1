"""Relays between the stack's domain and that of unitree_mujoco, and plays the motion switcher."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass
from threading import Event, Thread

import rclpy
from rclpy.context import Context
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from unitree_api.msg import Request, Response
from unitree_hg.msg import LowCmd, LowState

from bfm_bridge import switcher
from bfm_bridge.protocol import ProtocolError
from bfm_core.errors import InputError
from bfm_ros import qos
from bfm_ros.mailbox import Mailbox
from bfm_ros.settings import read_settings, setting
from bfm_ros.spin import run_node
from bfm_sim.adapter import G1Adapter

LOOK_TIME = 0.2  # s
PRIORITY = 39  # below the control path's


@dataclass(frozen=True)
class Settings:
    domain: int = setting(1, "The DOMAIN_ID of unitree_mujoco; never 0, which is a real G1's")


class AdapterNode(Node):
    def __init__(self) -> None:
        super().__init__("adapter")
        domain = read_settings(self, Settings).domain
        if domain in (0, self.context.get_domain_id()):
            raise InputError("adapter: domain must be neither a real G1's, 0, nor the stack's")
        self._adapter, self._selected = G1Adapter(), ""
        self._states = self.create_publisher(LowState, "lowstate", qos.RELIABLE)
        self._responses = self.create_publisher(Response, switcher.RESPONSE_TOPIC, qos.RELIABLE)
        self.create_subscription(LowCmd, "lowcmd", self._on_lowcmd, qos.ANY_NEWEST, raw=True)
        self.create_subscription(Request, switcher.REQUEST_TOPIC, self._on_request, qos.ANY_RECENT)

        context = Context()
        arguments = ["--ros-args", "--disable-external-lib-logs"]
        no_signals = SignalHandlerOptions.NO
        rclpy.init(
            args=arguments, context=context, domain_id=domain, signal_handler_options=no_signals
        )
        self._far = Node(
            "bfm_adapter", context=context, enable_rosout=False, start_parameter_services=False
        )
        self._far_states = Mailbox(self._far, LowState, "lowstate")
        self._far_commands = self._far.create_publisher(LowCmd, "lowcmd", qos.NEWEST)
        self._closing = Event()
        self._refusal: InputError | None = None
        self._thread = Thread(target=self._relay, daemon=True)
        self._thread.start()
        self.create_timer(LOOK_TIME, self._raise_refusal)

    def destroy_node(self) -> None:
        self._closing.set()
        self._thread.join()
        self._far.destroy_node()
        self._far.context.shutdown()
        super().destroy_node()

    def _relay(self) -> None:
        try:
            while not self._closing.is_set():
                self._far_states.wait(LOOK_TIME)
                if message := self._far_states.take_bytes():
                    with suppress(ProtocolError):
                        state = self._adapter.state(message, time.monotonic())
                        self._send(self._adapter.command())
                        self._states.publish(state)
            self._send(self._adapter.last_command())
        except InputError as refusal:
            self._refusal = refusal

    def _send(self, command: bytes | None) -> None:
        if command:
            self._far_commands.publish(command)

    def _raise_refusal(self) -> None:
        if self._refusal:
            raise self._refusal

    def _on_lowcmd(self, message: bytes) -> None:
        with suppress(ProtocolError):
            self._adapter.follow(message)

    def _on_request(self, request: Request) -> None:
        call = request.header.identity.api_id
        names = {switcher.RELEASE: "", switcher.SELECT: switcher.USUAL_CONTROLLER}
        self._selected = names.get(call, self._selected)
        response = Response(data=json.dumps({"name": self._selected}))
        response.header.identity = request.header.identity
        self._responses.publish(response)


def main() -> int:
    return run_node(AdapterNode, priority=PRIORITY)
